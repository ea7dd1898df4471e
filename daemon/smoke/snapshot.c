#include "daemon/smoke/snapshot.h"

#include "daemon/smoke/boundaries/walls.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A cell's walls are stored as one byte: its six FACE_LINKED bits, and these.
enum { STORED_AIR = 64, STORED_VENT = 128 };

struct copier {
    struct air *air;
    struct archive *archive;
    struct error *error;
    float *padded; // room on the host for one array
};

// The archive's array, to fill or to read. NULL on failure.
static void *stored_array(struct archive *archive, const char *name, enum archive_type type, size_t count) {
    return archive_is_reading(archive) ? (void *)archive_get(archive, name, type, count)
                                       : archive_add(archive, name, type, count);
}

// Writes or reads an array with one value for each cell, and one more layer along `face_axis` unless that is
// negative.
static bool copy_field(const struct copier *copier, const char *name, float *field, int face_axis) {
    const struct smoke_grid *grid = &copier->air->grid;
    struct device *device = copier->air->device;
    const bool reading = archive_is_reading(copier->archive);
    const size_t bytes = grid_values(grid) * sizeof(float);
    int32_t counts[3];
    for (int axis = 0; axis < 3; axis++)
        counts[axis] = grid->cells[axis] + (axis == face_axis);
    float *stored =
        stored_array(copier->archive, name, ARCHIVE_F32, (size_t)counts[0] * counts[1] * counts[2]);
    if (!stored)
        return false;
    device_download(device, copier->padded, field - grid_lead(grid), bytes);
    if (!device_wait(device, copier->error))
        return false;
    for (int32_t z = 0; z < counts[2]; z++)
        for (int32_t y = 0; y < counts[1]; y++, stored += counts[0]) {
            float *row = copier->padded + grid_lead(grid) + grid_index(grid, (int32_t[]){0, y, z});
            memcpy(reading ? row : stored, reading ? stored : row, counts[0] * sizeof(float));
        }
    if (reading)
        device_upload(device, field - grid_lead(grid), copier->padded, bytes);
    return true;
}

static bool copy_fields(struct air *air, struct archive *archive, struct error *error) {
    const bool has_settled = archive_includes(archive, "settled_pressure", air->settled_pressure != NULL);
    const bool has_pigments = archive_includes(archive, channel_names[CHANNEL_CYAN], air_has_pigments(air));
    const bool has_fuel =
        archive_includes(archive, channel_names[CHANNEL_FUEL], air->channels.of[CHANNEL_FUEL] != NULL);
    if ((has_settled && !air_allocate_cloth(air)) || (has_pigments && !air_allocate_pigments(air)) ||
        (has_fuel && !air_allocate_fuel(air)))
        return FAIL_OUT_OF_MEMORY(error);
    const struct copier copier = {air, archive, error, malloc(grid_values(&air->grid) * sizeof(float))};
    if (!copier.padded)
        return FAIL_OUT_OF_MEMORY(error);
    bool copied = copy_field(&copier, "velocity_x", air->velocity.along[0], 0) &&
                  copy_field(&copier, "velocity_y", air->velocity.along[1], 1) &&
                  copy_field(&copier, "velocity_z", air->velocity.along[2], 2) &&
                  copy_field(&copier, "pressure", air->pressure, -1) &&
                  (!has_settled || copy_field(&copier, "settled_pressure", air->settled_pressure, -1));
    for (int channel = 0; channel < PLAIN_CHANNELS; channel++)
        copied = copied && copy_field(&copier, channel_names[channel], air->channels.of[channel], -1);
    for (int channel = FIRST_PIGMENT; has_pigments && channel < CHANNEL_COUNT; channel++)
        copied = copied && copy_field(&copier, channel_names[channel], air->channels.of[channel], -1);
    copied =
        copied &&
        (!has_fuel || (copy_field(&copier, channel_names[CHANNEL_FUEL], air->channels.of[CHANNEL_FUEL], -1) &&
                       copy_field(&copier, "flame", air->flame, -1) &&
                       archive_copy(archive, "fuel_ledger", ARCHIVE_F64, &air->ledger.fuel, 3)));
    free(copier.padded);
    return copied;
}

// Copies between the subcells' layout and the stored one, a plain fine grid with x fastest. `means` and
// `subcells` are copies on the host. The means are not stored, since after a step they equal the channel on
// the air's cells.
static void copy_subcells(const struct air *air, const float *means, float *subcells, float *stored,
                          bool reading) {
    const struct fine_layout *layout = &air->detail.layout;
    const int32_t detail = layout->detail, *cells = air->grid.cells;
    for (int32_t z = 0; z < cells[2] * detail; z++)
        for (int32_t y = 0; y < cells[1] * detail; y++) {
            const int32_t row[3] = {0, y / detail, z / detail};
            const float *mean = means + grid_index(&air->grid, row);
            float *first = subcells + grid_index(&layout->grid, row) +
                           (size_t)(y % detail + z % detail * detail) * detail * layout->row;
            for (int32_t x = 0; x < cells[0]; x++)
                for (int32_t i = 0; i < detail; i++, stored++)
                    if (reading)
                        first[i * layout->row + x] = *stored;
                    else
                        *stored = mean[x] != 0 ? first[i * layout->row + x] : 0;
        }
}

static bool copy_fine_channel(const struct air *air, enum channel channel, float *means, float *subcells,
                              struct archive *archive, struct error *error) {
    const struct smoke_grid *grid = &air->grid, *fine_grid = &air->detail.layout.grid;
    const struct fine_channel fine = air->detail.of[channel];
    char name[32];
    snprintf(name, sizeof name, "fine_%s", channel_names[channel]);
    float *stored = stored_array(archive, name, ARCHIVE_F32,
                                 (size_t)grid->cells[0] * grid->cells[1] * grid->cells[2] *
                                     detail_subcells(&air->detail));
    if (!stored)
        return false;
    device_download(air->device, means, air->channels.of[channel] - grid_lead(grid),
                    grid_values(grid) * sizeof(float));
    device_download(air->device, subcells, fine.subcells - grid_lead(fine_grid),
                    grid_values(fine_grid) * sizeof(float));
    if (!device_wait(air->device, error))
        return false;
    copy_subcells(air, means + grid_lead(grid), subcells + grid_lead(fine_grid), stored,
                  archive_is_reading(archive));
    if (archive_is_reading(archive)) {
        device_upload(air->device, fine.means - grid_lead(grid), means, grid_values(grid) * sizeof(float));
        device_upload(air->device, fine.subcells - grid_lead(fine_grid), subcells,
                      grid_values(fine_grid) * sizeof(float));
    }
    return true;
}

static bool copy_detail(const struct air *air, struct archive *archive, struct error *error) {
    if (!air_has_detail(air))
        return true;
    float *means = malloc(grid_values(&air->grid) * sizeof(float)),
          *subcells = malloc(grid_values(&air->detail.layout.grid) * sizeof(float));
    bool copied = (means && subcells) || FAIL_OUT_OF_MEMORY(error);
    EACH_FINE_CHANNEL (channel, &air->detail)
        copied = copied && copy_fine_channel(air, channel, means, subcells, archive, error);
    free(means);
    free(subcells);
    return copied;
}

static uint8_t stored_cell(int32_t flags) {
    return (uint8_t)((flags & ALL_LINKED) | (flags & CELL_AIR ? STORED_AIR : 0) |
                     (vents_of(flags) ? STORED_VENT : 0));
}

// Rebuilds enough of a cell's flags to publish the velocity, and to give the next step the last one's walls.
// Neither needs to know which face is the outflow, so the first face stands for any.
static int32_t restored_cell(uint8_t stored) {
    const int32_t links = stored & ALL_LINKED;
    return links | (links ^ (stored & STORED_VENT ? 1 : 0)) << OPEN_SHIFT |
           (stored & STORED_AIR ? CELL_AIR : 0);
}

static bool copy_walls(struct air *air, const struct obstacles *obstacles, struct archive *archive) {
    const struct smoke_grid *grid = &air->grid;
    uint8_t *stored = stored_array(archive, "walls", ARCHIVE_BYTES,
                                   (size_t)grid->cells[0] * grid->cells[1] * grid->cells[2]);
    for (int32_t z = 0; stored && z < grid->cells[2]; z++)
        for (int32_t y = 0; y < grid->cells[1]; y++)
            for (int32_t x = 0; x < grid->cells[0]; x++, stored++) {
                int32_t *cell = obstacles->flags + grid_index(grid, (int32_t[]){x, y, z});
                if (archive_is_reading(archive))
                    *cell = restored_cell(*stored);
                else
                    *stored = stored_cell(*cell);
            }
    if (stored && archive_is_reading(archive))
        walls_upload(air, obstacles->flags, obstacles->uploaded);
    return stored != NULL;
}

static bool copy_figures(struct air *air, struct archive *archive) {
    struct ledger *ledger = &air->ledger;
    const bool has_age = archive_includes(archive, "turbulence_age", air->turbulence_age > 0);
    return (!has_age || ARCHIVE_COPY(archive, "turbulence_age", &air->turbulence_age, 1)) &&
           ARCHIVE_COPY(archive, "steps", &air->steps, 1) && ARCHIVE_COPY(archive, "wind", air->wind, 3) &&
           ARCHIVE_COPY(archive, "emitted", &ledger->emitted, 1) &&
           ARCHIVE_COPY(archive, "vented", &ledger->vented, 1) &&
           ARCHIVE_COPY(archive, "sucked", &ledger->sucked, 1) &&
           ARCHIVE_COPY(archive, "decayed", &ledger->decayed, 1) &&
           ARCHIVE_COPY(archive, "present", &ledger->present, 1);
}

// The values that choose the next step's substeps. If a snapshot lacks them, its pressure is taken as that of
// a whole step, and the next step is not divided for the air's vorticity.
static bool copy_substep_state(struct air *air, const struct scene *scene, struct archive *archive) {
    if (!archive_includes(archive, "pressure_seconds", true)) {
        air->pressure_seconds = scene_smoke_period(scene) / scene->rate;
        return true;
    }
    return ARCHIVE_COPY(archive, "pressure_seconds", &air->pressure_seconds, 1) &&
           ARCHIVE_COPY(archive, "fastest", &air->fastest, 1) &&
           ARCHIVE_COPY(archive, "sheared_speed", &air->sheared_speed, 1);
}

bool smoke_archive(struct smoke *smoke, const struct scene *scene, struct archive *archive,
                   struct error *error) {
    archive_enter(archive, "smoke");
    return copy_figures(&smoke->air, archive) && copy_substep_state(&smoke->air, scene, archive) &&
           copy_fields(&smoke->air, archive, error) && copy_walls(&smoke->air, &smoke->obstacles, archive) &&
           copy_detail(&smoke->air, archive, error) && follower_archive(&smoke->follower, scene, archive) &&
           tracked_shapes_archive(&smoke->tracked, scene, archive, error) &&
           emitter_means_archive(&smoke->emitter_means, scene, archive, error);
}
