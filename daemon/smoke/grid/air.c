#include "daemon/smoke/grid/air.h"

#include <assert.h>
#include <string.h>

const char *const channel_names[CHANNEL_COUNT] = {
    [CHANNEL_SMOKE] = "density", [CHANNEL_HEAT] = "temperature", [CHANNEL_FUEL] = "fuel",
    [CHANNEL_CYAN] = "cyan",     [CHANNEL_MAGENTA] = "magenta",  [CHANNEL_YELLOW] = "yellow"};

static size_t lay_out(struct air *air, const struct smoke_def *def, void *block) {
    struct arena arena = {block, 0};
    air->grid = grid_of(def);
    for (int axis = 0; axis < 3; axis++)
        air->velocity.along[axis] = grid_take(&air->grid, &arena);
    air->channels.count = air->spares.count = PLAIN_CHANNELS;
    for (int channel = 0; channel < PLAIN_CHANNELS; channel++)
        air->channels.of[channel] = grid_take(&air->grid, &arena);
    air->pressure = grid_take(&air->grid, &arena);
    for (air->scratch.count = 0; air->scratch.count < SCRATCH_ARRAYS; air->scratch.count++)
        air->scratch.unowned[air->scratch.count] = grid_take(&air->grid, &arena);
    air->flags = grid_take(&air->grid, &arena);
    air->totals = arena_take(&arena, TOTAL_SLOTS);
    air->records = arena_take(&arena, (1 + MAX_AIR_SUBSTEPS) * sizeof *air->records / sizeof(float));
    sums_lay_out(&air->sums, &air->grid, &arena);
    multigrid_lay_out(&air->multigrid, &air->grid, &arena);
    return arena.bytes;
}

size_t air_footprint(const struct smoke_def *def) {
    struct air measured;
    return lay_out(&measured, def, NULL);
}

bool air_create(struct air *air, struct device *device, const struct smoke_def *def) {
    assert(grid_fits(def->cells) && detail_fits(def));
    *air = (struct air){
        .device = device, .def = *def, .substeps = 1, .sums.device = device, .multigrid.device = device};
    air->memory = device_allocate(device, air_footprint(def));
    lay_out(air, def, air->memory);
    return air->memory && detail_allocate(&air->detail, device, def, CHANNEL_SMOKE);
}

// Zeroed, and addressed from cell (0, 0, 0). NULL when memory runs out.
static void *allocate_array(const struct air *air) {
    float *values = device_allocate(air->device, grid_values(&air->grid) * sizeof(float));
    return values ? values + grid_lead(&air->grid) : NULL;
}

static void release_array(const struct air *air, void *array) {
    if (array)
        device_release(air->device, (float *)array - grid_lead(&air->grid));
}

bool air_allocate_cloth(struct air *air) {
    if (!air->settled_pressure)
        air->settled_pressure = allocate_array(air);
    return air->settled_pressure != NULL;
}

bool air_allocate_apertures(struct air *air) {
    if (!air->apertures)
        air->apertures = allocate_array(air);
    return air->apertures != NULL;
}

size_t air_channel_footprint(const struct smoke_def *def) {
    const struct smoke_grid grid = grid_of(def);
    return grid_values(&grid) * sizeof(float);
}

// Transport needs a spare for each channel, so there are both or neither.
static bool allocate_channel(struct air *air, enum channel channel) {
    if (air->channels.of[channel])
        return true;
    float *spare = allocate_array(air);
    if (!spare || !(air->channels.of[channel] = allocate_array(air))) {
        release_array(air, spare);
        return false;
    }
    air->spares.of[channel] = spare;
    if (air->channels.count <= (int32_t)channel)
        air->channels.count = air->spares.count = (int32_t)channel + 1;
    return true;
}

bool air_allocate_fuel(struct air *air) {
    if (!air->flame)
        air->flame = allocate_array(air);
    if (!air->fuel_debts)
        air->fuel_debts = allocate_array(air);
    return air->flame && air->fuel_debts && allocate_channel(air, CHANNEL_FUEL);
}

bool air_allocate_pigments(struct air *air) {
    for (int channel = FIRST_PIGMENT; channel < CHANNEL_COUNT; channel++)
        if (!allocate_channel(air, channel) ||
            !detail_allocate(&air->detail, air->device, &air->def, channel))
            return false;
    return true;
}

static void release_channel(struct air *air, enum channel channel) {
    release_array(air, air->channels.of[channel]);
    release_array(air, air->spares.of[channel]);
    air->channels.of[channel] = air->spares.of[channel] = NULL;
    detail_release(&air->detail, air->device, channel);
    while (air->channels.count > PLAIN_CHANNELS && !air->channels.of[air->channels.count - 1])
        air->spares.count = --air->channels.count;
}

void air_release_cloth(struct air *air) {
    release_array(air, air->settled_pressure);
    air->settled_pressure = NULL;
}

void air_release_fuel(struct air *air) {
    release_channel(air, CHANNEL_FUEL);
    release_array(air, air->flame);
    release_array(air, air->fuel_debts);
    air->flame = air->fuel_debts = NULL;
}

void air_release_pigments(struct air *air) {
    for (int channel = FIRST_PIGMENT; channel < CHANNEL_COUNT; channel++)
        release_channel(air, channel);
}

void air_destroy(struct air *air) {
    air_release_pigments(air);
    air_release_fuel(air);
    detail_release(&air->detail, air->device, CHANNEL_SMOKE);
    air_release_cloth(air);
    release_array(air, air->apertures);
    device_release(air->device, air->memory);
}

bool air_configure(struct air *air, const struct smoke_def *def, double seconds) {
    bool changed = false;
    for (int face = 0; face < 6; face++)
        changed |= !air_face_is(air, face / 2, face % 2, def->boundary[face / 2][face % 2].type);
    air->grid = grid_of(def);
    air->def = *def;
    detail_configure(&air->detail, &air->grid);
    air->step_seconds = seconds;
    air->pressure_residual = air->cfl = 0;
    air->pressure_iterations = air->transport_substeps = 0;
    memset(air->is_capped, 0, sizeof air->is_capped);
    return changed;
}

void air_begin_records(struct air *air) {
    const struct transport_plan last = {.maxima[FASTEST_LOSS] = (float)air->fastest,
                                        .coarse.is_reversed = air->steps % 2};
    device_upload(air->device, &air->records->plan, &last, sizeof last);
    air->record = air->records + 1;
}

bool air_has_face(const struct air *air, enum boundary_type type) {
    for (int face = 0; face < 6; face++)
        if (air_face_is(air, face / 2, face % 2, type))
            return true;
    return false;
}

struct range air_faces(const struct air *air, float item_ns) {
    int32_t faces[3];
    for (int axis = 0; axis < 3; axis++)
        faces[axis] = air->grid.cells[axis] + air_face_is(air, axis, 1, BOUNDARY_OUTFLOW);
    return (struct range){round_to_lanes(faces[0]), faces[1], faces[2], item_ns};
}
