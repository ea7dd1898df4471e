#include "daemon/smoke/sources/emitters.h"

#include "kernels/list.h"

enum { RUN_NS = 20 };

#define TICKS_PER_SECOND 60 // see struct held_cells
// See smoke_hold_faces. With more, a thin emitter would overshoot as it starts.
#define PRESSURE_COMPENSATION 0.5f

static struct cell_run *runs_of(const struct trails *trails, uint32_t index, enum trail_list list) {
    const struct trail_part part = trails->placed.items[index].parts[list];
    return part.count ? (struct cell_run *)trails->lists[list].list.on_device + part.first : NULL;
}

static struct range range_of(const struct trails *trails, uint32_t index, enum trail_list list) {
    return device_list_range(trails->placed.items[index].parts[list].count, RUN_NS);
}

double emitters_held_speed(const struct trails *trails, const struct scene *scene) {
    double fastest = 0;
    for (uint32_t index = 0; index < scene->emitter_count; index++) {
        const struct emitter_def *def = &scene->emitters[index];
        for (int axis = 0; axis < 3 && def->holds_velocity && trails->placed.items[index].is_whole; axis++)
            fastest = fmax(fastest, fabs(trails->placed.items[index].velocity[axis] - scene->air.wind[axis]));
    }
    return fastest;
}

static struct held_cells held_by(const struct trails *trails, uint32_t index, double seconds) {
    return (struct held_cells){runs_of(trails, index, TRAIL_HELD), (float)(seconds * TICKS_PER_SECOND)};
}

static void hold_temperature(const struct trails *trails, const struct scene *scene, uint32_t index,
                             const struct air *air, double seconds, const struct transport_plan *plan) {
    const struct emitter_def *def = &scene->emitters[index];
    if (def->holds_temperature)
        DEVICE_RUN(air->device, smoke_hold, range_of(trails, index, TRAIL_HELD),
                   held_by(trails, index, seconds), air->channels.of[CHANNEL_HEAT], (float)def->temperature,
                   plan);
}

void emitters_hold_whole(const struct trails *trails, const struct scene *scene, const struct air *air) {
    for (uint32_t index = 0; index < scene->emitter_count; index++)
        if (trails->placed.items[index].is_whole)
            hold_temperature(trails, scene, index, air, air->step_seconds, NULL);
}

void emitters_emit(const struct trails *trails, const struct scene *scene, const struct air *air) {
    const double seconds = air_substep_seconds(air);
    const struct transport_plan *plan = &air->record->plan;
    for (uint32_t index = 0; index < scene->emitter_count; index++) {
        hold_temperature(trails, scene, index, air, seconds, plan);
        DEVICE_RUN(air->device, smoke_emit, range_of(trails, index, TRAIL_SOURCES),
                   runs_of(trails, index, TRAIL_SOURCES), air->channels.of[CHANNEL_SMOKE],
                   (float)(scene->emitters[index].density * seconds), plan, true);
        if (scene->emitters[index].fuel > 0)
            DEVICE_RUN(air->device, smoke_emit, range_of(trails, index, TRAIL_SOURCES),
                       runs_of(trails, index, TRAIL_SOURCES), air->channels.of[CHANNEL_FUEL],
                       (float)(scene->emitters[index].fuel * seconds), plan, false);
        EACH_PIGMENT (channel, &air->channels)
            DEVICE_RUN(air->device, smoke_emit, range_of(trails, index, TRAIL_SOURCES),
                       runs_of(trails, index, TRAIL_SOURCES), air->channels.of[channel],
                       (float)(scene->emitters[index].density * seconds *
                               (1 - scene->emitters[index].color[channel - CHANNEL_CYAN])),
                       plan, false);
    }
}

// Neighbouring runs share faces, so low and high faces take a pass each.
void emitters_hold_velocity(const struct trails *trails, const struct scene *scene, const struct air *air) {
    for (uint32_t index = 0; index < scene->emitter_count; index++) {
        const double *velocity = trails->placed.items[index].velocity;
        for (int side = 0; scene->emitters[index].holds_velocity && side < 2; side++)
            DEVICE_RUN(air->device, smoke_hold_faces, range_of(trails, index, TRAIL_HELD),
                       held_by(trails, index, air_substep_seconds(air)), air->grid, air->flags, air->velocity,
                       {(float)velocity[0], (float)velocity[1], (float)velocity[2]}, side, air->pressure,
                       PRESSURE_COMPENSATION * air_pressure_scale(air));
    }
}

void emitters_draw_air(const struct trails *trails, const struct air *air, float *b) {
    for (uint32_t index = 0; index < trails->placed.count; index++)
        DEVICE_RUN(air->device, smoke_draw, range_of(trails, index, TRAIL_SINKS),
                   runs_of(trails, index, TRAIL_SINKS), b);
}

void emitters_drain(const struct trails *trails, const struct air *air, const struct transport *transport) {
    for (uint32_t index = 0; index < trails->placed.count; index++)
        DEVICE_RUN(air->device, smoke_drain, range_of(trails, index, TRAIL_SINKS),
                   {runs_of(trails, index, TRAIL_SINKS), air->flags, air->channels, transport->debts,
                    &air->record->plan});
}

void emitters_download_tallies(struct trails *trails, const struct air *air) {
    DEVICE_LIST_DOWNLOAD(&trails->lists[TRAIL_SOURCES], air->device);
    DEVICE_LIST_DOWNLOAD(&trails->lists[TRAIL_SINKS], air->device);
}

static double sum_tallies(const cell_runs *runs) {
    double sum = 0;
    for (uint32_t k = 0; k < runs->count; k++)
        sum += runs->items[k].tally;
    return sum;
}

void emitters_account(const struct trails *trails, const struct scene *scene, struct air *air) {
    air->ledger.emitted += sum_tallies(&trails->lists[TRAIL_SOURCES]) * air_cell_volume(air);
    for (uint32_t index = 0; index < scene->emitter_count; index++) {
        const struct trail_part part = trails->placed.items[index].parts[TRAIL_SOURCES];
        for (uint32_t k = part.first; k < part.first + part.count; k++) {
            const struct cell_run *run = &trails->lists[TRAIL_SOURCES].items[k];
            air->ledger.fuel.emitted += scene->emitters[index].fuel * air->step_seconds * run->amount *
                                        run->count * air_cell_volume(air);
        }
    }
    air->ledger.sucked += sum_tallies(&trails->lists[TRAIL_SINKS]) * air_cell_volume(air);
}
