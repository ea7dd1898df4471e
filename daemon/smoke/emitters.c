#include "daemon/smoke/emitters.h"

#include "daemon/geometry/pose.h"
#include "daemon/smoke/lattice.h"
#include "kernels/list.h"

enum { RUN_NS = 20, NEAREST_REACH = 2 /* cells */ };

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
            BATCH_ADD(&gathering->emitters->runs, (struct cell_run){.first = start, .count = cell - start});
        gathering->cells += cell - start;
    }
}

// A tool's tip often lies just inside the tool or its work, so the search goes a little further.
static void gather_nearest(struct gathering *gathering, const coords at) {
    coords low, high;
    for (int axis = 0; axis < 3; axis++) {
        if (!(at[axis] > -0.501 && at[axis] < gathering->grid->cells[axis] - 0.499))
            return;
        low[axis] = at[axis] - NEAREST_REACH;
        high[axis] = at[axis] + NEAREST_REACH;
    }
    const struct span span = lattice_span(gathering->grid, low, high);
    double least = INFINITY;
    int32_t nearest = -1;
    for (int32_t z = span.first[2]; z < span.end[2]; z++)
        for (int32_t y = span.first[1]; y < span.end[1]; y++)
            for (int32_t x = span.first[0]; x < span.end[0]; x++) {
                const int32_t cell = grid_index(gathering->grid, (int32_t[]){x, y, z});
                const coords offset = {x - at[0], y - at[1], z - at[2]};
                if (gathering->flags[cell] & CELL_AIR && coords_dot(offset, offset) < least) {
                    least = coords_dot(offset, offset);
                    nearest = cell;
                }
            }
    if (nearest >= 0)
        gather_air(gathering, nearest, 1);
}

// For a shape that slips between the centres. Gives the volume in cells that its own is spread over.
static double gather_thin(struct gathering *gathering, struct outline outline) {
    if (outline.is_mesh) {
        lattice_skin(gathering->grid, &outline, &gathering->emitters->scratch, gather_air, gathering);
        return gathering->cells;
    }
    struct primitive *shape = &outline.primitive;
    if (shape->radius > 0)
        shape->radius = fmaxf(shape->radius, (float)M_SQRT1_2);
    for (int axis = 0; shape->radius == 0 && axis < 3; axis++)
        shape->half_size[axis] = fmaxf(shape->half_size[axis], 0.5f);
    lattice_fill(gathering->grid, &outline, &gathering->emitters->scratch, gather_air, gathering);
    return outline_volume(&outline);
}

static void find_point_on(const struct outline *mesh, coords at) {
    const uint32_t *corners = mesh->triangles[0];
    const coords *vertices = mesh->vertices;
    for (int axis = 0; axis < 3; axis++)
        at[axis] = (vertices[corners[0]][axis] + vertices[corners[1]][axis] + vertices[corners[2]][axis]) / 3;
}

// Gives the share of each cell that the emitter fills.
static double gather_cells(struct gathering *gathering, const struct outline *outline) {
    const bool is_shell = outline->is_mesh && outline->closure == CLOSURE_OPEN;
    const double volume = outline_volume(outline);
    coords low, high, middle, size;
    outline_bounds(outline, low, high);
    coords_subtract(high, low, size);
    for (int axis = 0; axis < 3; axis++)
        middle[axis] = (low[axis] + high[axis]) / 2;

    if (volume >= 1)
        lattice_fill(gathering->grid, outline, &gathering->emitters->scratch, gather_air, gathering);
    if (gathering->cells > 0 || isinf(volume))
        return 1;
    const bool is_long = fmax(size[0], fmax(size[1], size[2])) > 2;
    if (is_shell || volume >= 1 || is_long) {
        const double spread_over = gather_thin(gathering, *outline);
        if (gathering->cells > 0)
            return is_shell ? 1 : fmin(volume / spread_over, 1);
    }
    if (is_long && outline->triangle_count > 0) // its middle may be far from it, as a ring's is
        find_point_on(outline, middle);
    gather_nearest(gathering, middle);
    return is_shell ? 1 : fmin(volume, 1);
}

static void place_emitter(struct emitters *emitters, const struct scene *scene, const struct emitter_def *def,
                          struct gathering gathering) {
    if (!batch_reserve(&emitters->vertices, def->shape.mesh.positions.rows, sizeof(coords)))
        return;
    const struct pose pose = pose_in_world(scene, &def->placement);
    struct outline outline = outline_place(&scene->smoke, &def->shape, &pose, emitters->vertices.items);
    if (!outline_cover(&outline, &def->shape, &emitters->facets))
        return;
    struct emitter_cells placed = {.runs.first = emitters->runs.count, .sinks.first = emitters->sinks.count};
    const double share = gather_cells(&gathering, &outline),
                 face_area = scene->smoke.cell_size * scene->smoke.cell_size;
    for (uint32_t k = placed.runs.first; k < emitters->runs.count; k++) {
        struct cell_run sink = emitters->runs.items[k];
        sink.amount = (float)(def->suction / (gathering.cells * face_area));
        if (def->suction > 0)
            BATCH_ADD(&emitters->sinks, sink);
        emitters->runs.items[k].amount = (float)share;
    }
    placed.runs.count = emitters->runs.count - placed.runs.first;
    placed.sinks.count = emitters->sinks.count - placed.sinks.first;
    placed.is_whole = share == 1;
    BATCH_ADD(&emitters->placed, placed);
}

bool emitters_place(struct emitters *emitters, const struct scene *scene, const struct air *air,
                    const int32_t *flags) {
    emitters->placed.count = emitters->runs.count = emitters->sinks.count = 0;
    for (uint32_t k = 0; k < scene->emitter_count; k++)
        place_emitter(emitters, scene, &scene->emitters[k],
                      (struct gathering){emitters, &air->grid, flags, 0});
    return emitters->placed.count == scene->emitter_count && !emitters->scratch.failed &&
           BATCH_UPLOAD(&emitters->runs, air->device) && BATCH_UPLOAD(&emitters->sinks, air->device);
}

static struct cell_run *on_device(const struct batch *runs, struct emitter_runs part) {
    return part.count ? (struct cell_run *)runs->on_device + part.first : NULL;
}

static void hold(const struct emitters *emitters, uint32_t index, const struct air *air,
                 struct smoke_hold_args args) {
    const struct emitter_runs part = emitters->placed.items[index].runs;
    args.runs = on_device(&emitters->runs.batch, part);
    args.flags = air->flags;
    device_queue(air->device, KERNEL_ID_smoke_hold, batch_range(part.count, RUN_NS), &args, sizeof args);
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
        const struct emitter_runs part = emitters->placed.items[index].runs;
        const float added = (float)(scene->emitters[index].density * air->seconds);
        hold_temperature(emitters, scene, index, air);
        if (added != 0)
            DEVICE_RUN(air->device, smoke_emit, batch_range(part.count, RUN_NS),
                       on_device(&emitters->runs.batch, part), air->density, added);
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
        DEVICE_RUN(air->device, smoke_draw, batch_range(part.count, RUN_NS),
                   on_device(&emitters->sinks.batch, part), b);
    }
}

void emitters_drain(const struct emitters *emitters, const struct air *air, float cells_per_speed) {
    for (uint32_t index = 0; index < emitters->placed.count; index++) {
        const struct emitter_runs part = emitters->placed.items[index].sinks;
        DEVICE_RUN(air->device, smoke_drain, batch_range(part.count, RUN_NS),
                   on_device(&emitters->sinks.batch, part), air->flags, air->density, air->heat,
                   cells_per_speed);
    }
}

void emitters_finish(struct emitters *emitters, const struct scene *scene, const struct air *air) {
    for (uint32_t index = 0; index < scene->emitter_count; index++)
        if (emitters->placed.items[index].is_whole)
            hold_temperature(emitters, scene, index, air);
    BATCH_DOWNLOAD(&emitters->runs, air->device);
    BATCH_DOWNLOAD(&emitters->sinks, air->device);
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
    batch_free(&emitters->placed.batch, device);
    batch_free(&emitters->runs.batch, device);
    batch_free(&emitters->sinks.batch, device);
    batch_free(&emitters->vertices, device);
    batch_free(&emitters->scratch, device);
    facets_free(&emitters->facets);
}
