#include "daemon/smoke/sources/emitters.h"

#include "daemon/geometry/pose.h"
#include "daemon/smoke/boundaries/voxeliser.h"
#include "kernels/list.h"

#include <string.h>

enum { RUN_NS = 20 };

#define FAIR_COUNT 0.1 // centres measure a shape well enough if they miss its volume by this share at most

struct gathering {
    struct emitters *emitters;
    const struct smoke_grid *grid;
    const int32_t *flags;
    double cells;
};

static void gather_air(void *context, int32_t first_cell, int32_t count) {
    struct gathering *gathering = context;
    for (int32_t cell = first_cell, end = first_cell + count; cell < end; cell++) {
        const int32_t start = cell;
        while (cell < end && gathering->flags[cell] & CELL_AIR)
            cell++;
        if (cell > start)
            DEVICE_LIST_ADD(&gathering->emitters->runs, (struct cell_run){start, cell - start, .amount = 1});
        gathering->cells += cell - start;
    }
}

static void find_point_on(const struct grid_shape *mesh, coords at) {
    const uint32_t *corners = mesh->triangles[0];
    const coords *vertices = mesh->vertices;
    for (int axis = 0; axis < 3; axis++)
        at[axis] = (vertices[corners[0]][axis] + vertices[corners[1]][axis] + vertices[corners[2]][axis]) / 3;
}

// For a shape that holds no centre of air.
static void settle_slight(struct samples *samples, const struct grid_shape *shape, double volume) {
    const bool is_shell = grid_shape_is_shell(shape);
    coords low, high, middle, size;
    grid_shape_bounds(shape, low, high);
    coords_subtract(high, low, size);
    for (int axis = 0; axis < 3; axis++)
        middle[axis] = (low[axis] + high[axis]) / 2;
    if (volume >= 1) {
        samples_put_within(samples, *shape);
        if (samples_settle(samples, false) > 0)
            return;
    }
    const bool is_long = fmax(size[0], fmax(size[1], size[2])) > 2;
    if (is_shell || volume >= 1 || is_long) {
        samples_put_along(samples, *shape);
        samples_settle(samples, true);
        if (samples->cells.count > 0)
            return;
    }
    if (is_long && shape->triangle_count > 0) // its middle may be far from it, as a ring's is
        find_point_on(shape, middle);
    samples_put_one(samples, middle, is_shell ? 1 : fmin(volume, 1));
    samples_settle(samples, true);
}

static struct emitter_runs list_settled(struct emitters *emitters, float most_share) {
    const uint32_t first = emitters->runs.count;
    for (uint32_t k = 0; k < emitters->samples.cells.count; k++) {
        struct cell_run cell = emitters->samples.cells.items[k];
        cell.amount = fminf(cell.amount, most_share);
        DEVICE_LIST_ADD(&emitters->runs, cell);
    }
    return (struct emitter_runs){first, emitters->runs.count - first};
}

static bool is_fair_count(double cells, double volume) {
    return fabs(cells - volume) <= FAIR_COUNT * volume;
}

// A shape a few cells wide holds many centres or few as it moves, so its smoke goes by what it covers.
static void refine_sources(struct gathering *gathering, const struct grid_shape *shape,
                           struct emitter_cells *placed) {
    samples_put_within(&gathering->emitters->samples, *shape);
    const double covered = samples_settle(&gathering->emitters->samples, false);
    if (covered > 0 && !is_fair_count(gathering->cells, covered))
        placed->sources = list_settled(gathering->emitters, INFINITY);
}

static struct emitter_cells gather_cells(struct gathering *gathering, const struct grid_shape *shape,
                                         bool emits) {
    struct emitters *emitters = gathering->emitters;
    const double volume = grid_shape_volume(shape);
    struct emitter_cells placed = {.runs.first = emitters->runs.count};
    if (volume >= 1)
        voxelise_solid(gathering->grid, shape, &emitters->scratch, gather_air, gathering);
    placed.runs.count = emitters->runs.count - placed.runs.first;
    placed.sources = placed.runs;
    placed.is_whole = gathering->cells > 0;
    if (placed.is_whole && emits && isfinite(volume) && !is_fair_count(gathering->cells, volume))
        refine_sources(gathering, shape, &placed);
    if (placed.is_whole || isinf(volume))
        return placed;
    const bool is_shell = grid_shape_is_shell(shape);
    settle_slight(&emitters->samples, shape, volume);
    placed.runs = list_settled(emitters, 1);
    placed.sources = is_shell ? placed.runs : list_settled(emitters, INFINITY);
    placed.is_whole = is_shell;
    gathering->cells = placed.runs.count;
    return placed;
}

static bool misses_grid(const struct grid_shape *shape, const struct smoke_grid *grid) {
    coords low, high;
    grid_shape_bounds(shape, low, high);
    for (int axis = 0; axis < 3 && !shape->is_cavity; axis++)
        if (high[axis] < -GRID_RIM || low[axis] > grid->cells[axis] - 1 + GRID_RIM)
            return true;
    return false;
}

static void place_emitter(struct emitters *emitters, const struct scene *scene, const struct emitter_def *def,
                          struct gathering gathering) {
    if (!device_list_reserve(&emitters->vertices, def->shape.mesh.positions.rows, sizeof(coords)))
        return;
    const struct pose pose = pose_in_world(scene, &def->placement);
    struct grid_shape shape = grid_shape_place(&scene->smoke, &def->shape, &pose, emitters->vertices.items);
    if (!grid_shape_cover(&shape, &def->shape, &emitters->facets))
        return;
    struct emitter_cells placed = gather_cells(&gathering, &shape, def->density != 0);
    memcpy(placed.name, def->name, NAME_SIZE);
    placed.is_outside = placed.runs.count == 0 && misses_grid(&shape, gathering.grid);
    placed.sinks.first = emitters->sinks.count;
    const double face_area = scene->smoke.cell_size * scene->smoke.cell_size;
    for (uint32_t k = 0; def->suction > 0 && k < placed.runs.count; k++) {
        struct cell_run sink = emitters->runs.items[placed.runs.first + k];
        sink.amount = (float)(def->suction / (gathering.cells * face_area));
        DEVICE_LIST_ADD(&emitters->sinks, sink);
    }
    placed.sinks.count = emitters->sinks.count - placed.sinks.first;
    DEVICE_LIST_ADD(&emitters->placed, placed);
}

bool emitters_place(struct emitters *emitters, const struct scene *scene, const struct air *air,
                    const int32_t *flags) {
    emitters->placed.count = emitters->runs.count = emitters->sinks.count = 0;
    emitters->samples.visibility.grid = &air->grid;
    emitters->samples.visibility.flags = flags;
    for (uint32_t k = 0; k < scene->emitter_count; k++)
        place_emitter(emitters, scene, &scene->emitters[k],
                      (struct gathering){emitters, &air->grid, flags, 0});
    return emitters->placed.count == scene->emitter_count && !emitters->scratch.failed &&
           !samples_failed(&emitters->samples) && DEVICE_LIST_UPLOAD(&emitters->runs, air->device) &&
           DEVICE_LIST_UPLOAD(&emitters->sinks, air->device);
}

static struct cell_run *on_device(const struct device_list *runs, struct emitter_runs part) {
    return part.count ? (struct cell_run *)runs->on_device + part.first : NULL;
}

static void hold(const struct emitters *emitters, uint32_t index, const struct air *air,
                 struct smoke_hold_args args) {
    const struct emitter_runs part = emitters->placed.items[index].runs;
    args.runs = on_device(&emitters->runs.list, part);
    args.flags = air->flags;
    device_queue(air->device, KERNEL_ID_smoke_hold, device_list_range(part.count, RUN_NS), &args,
                 sizeof args);
}

static void hold_temperature(const struct emitters *emitters, const struct scene *scene, uint32_t index,
                             const struct air *air) {
    const struct emitter_def *def = &scene->emitters[index];
    if (def->holds_temperature)
        hold(emitters, index, air,
             (struct smoke_hold_args){
                 .field = air->heat, .value = (float)def->temperature, .needed_flag = CELL_AIR});
}

void emitters_emit(const struct emitters *emitters, const struct scene *scene, const struct air *air) {
    for (uint32_t index = 0; index < scene->emitter_count; index++) {
        const struct emitter_runs part = emitters->placed.items[index].sources;
        const float added = (float)(scene->emitters[index].density * air->seconds);
        hold_temperature(emitters, scene, index, air);
        if (added != 0)
            DEVICE_RUN(air->device, smoke_emit, device_list_range(part.count, RUN_NS),
                       on_device(&emitters->runs.list, part), air->density, added);
    }
}

// Neighbouring runs share faces, so low and high faces take a pass each.
void emitters_hold_velocity(const struct emitters *emitters, const struct scene *scene,
                            const struct air *air) {
    for (uint32_t index = 0; index < scene->emitter_count; index++)
        for (int face = 0; scene->emitters[index].holds_velocity && face < 6; face++) {
            const int axis = face / 2, side = face % 2;
            hold(emitters, index, air,
                 (struct smoke_hold_args){.field = air->velocity.along[axis],
                                          .value = (float)scene->emitters[index].velocity[axis],
                                          .needed_flag = FACE_OPEN(axis, side),
                                          .offset = side * air->grid.stride[axis]});
        }
}

void emitters_draw_air(const struct emitters *emitters, const struct air *air, float *b) {
    for (uint32_t index = 0; index < emitters->placed.count; index++) {
        const struct emitter_runs part = emitters->placed.items[index].sinks;
        DEVICE_RUN(air->device, smoke_draw, device_list_range(part.count, RUN_NS),
                   on_device(&emitters->sinks.list, part), b);
    }
}

void emitters_drain(const struct emitters *emitters, const struct air *air, float cells_per_speed) {
    for (uint32_t index = 0; index < emitters->placed.count; index++) {
        const struct emitter_runs part = emitters->placed.items[index].sinks;
        DEVICE_RUN(air->device, smoke_drain, device_list_range(part.count, RUN_NS),
                   on_device(&emitters->sinks.list, part), air->flags, air->density, air->heat,
                   cells_per_speed);
    }
}

void emitters_finish(struct emitters *emitters, const struct scene *scene, const struct air *air) {
    for (uint32_t index = 0; index < scene->emitter_count; index++)
        if (emitters->placed.items[index].is_whole)
            hold_temperature(emitters, scene, index, air);
    DEVICE_LIST_DOWNLOAD(&emitters->runs, air->device);
    DEVICE_LIST_DOWNLOAD(&emitters->sinks, air->device);
}

static double sum_tallies(const struct cell_run *runs, uint32_t count) {
    double sum = 0;
    for (uint32_t k = 0; k < count; k++)
        sum += runs[k].tally;
    return sum;
}

void emitters_account(const struct emitters *emitters, struct air *air) {
    air->ledger.emitted += sum_tallies(emitters->runs.items, emitters->runs.count) * air_cell_volume(air);
    air->ledger.sucked += sum_tallies(emitters->sinks.items, emitters->sinks.count) * air_cell_volume(air);
}

void emitters_free(struct emitters *emitters, struct device *device) {
    device_list_free(&emitters->placed.list, device);
    device_list_free(&emitters->runs.list, device);
    device_list_free(&emitters->sinks.list, device);
    device_list_free(&emitters->vertices, device);
    device_list_free(&emitters->scratch, device);
    samples_free(&emitters->samples);
    facets_free(&emitters->facets);
}
