#include "daemon/smoke/spots.h"

#include <stdlib.h>

enum { FEW_CELLS = 125, MOST_CELLS = 512 }; // that a shape spans, for 8³ and for 4³ samples in each

void spots_put_one(struct spots *spots, const coords at, double share) {
    spots->points.count = 0;
    BATCH_ADD(&spots->points, (struct spot){{at[0], at[1], at[2]}, share});
}

static void put_at_crossing(void *context, const struct crossing *crossing) {
    struct spots *spots = context;
    BATCH_ADD(&spots->points, (struct spot){{crossing->at[0], crossing->at[1], crossing->at[2]}, 1});
}

struct projection {
    struct spots *spots;
    const struct outline *onto;
};

static void put_nearest_to_run(void *context, int32_t first_cell, int32_t count) {
    const struct projection *projection = context;
    for (int32_t cell = first_cell; cell < first_cell + count; cell++) {
        struct spot spot = {.share = 1};
        for (int axis = 0; axis < 3; axis++)
            spot.at[axis] = grid_coordinate(projection->spots->sight.grid, cell, axis);
        coords normal;
        const double distance = fmax(outline_distance(projection->onto, spot.at, normal), 0);
        for (int axis = 0; axis < 3; axis++)
            spot.at[axis] -= distance * normal[axis];
        BATCH_ADD(&projection->spots->points, spot);
    }
}

static bool is_within_grid(const struct smoke_grid *grid, const struct outline *outline) {
    coords low, high;
    outline_bounds(outline, low, high);
    for (int axis = 0; axis < 3; axis++)
        if (low[axis] < -LATTICE_RIM || high[axis] > grid->cells[axis] - 1 + LATTICE_RIM)
            return false;
    return true;
}

// Widens it until it cannot slip between the centres.
static struct outline widened(struct outline outline) {
    struct primitive *shape = &outline.primitive;
    if (shape->radius > 0)
        shape->radius = fmaxf(shape->radius, (float)M_SQRT1_2);
    for (int axis = 0; shape->radius == 0 && axis < 3; axis++)
        shape->half_size[axis] = fmaxf(shape->half_size[axis], 0.5f);
    return outline;
}

void spots_put_along(struct spots *spots, struct outline outline) {
    const struct smoke_grid *grid = spots->sight.grid;
    const struct outline wide = widened(outline);
    spots->points.count = 0;
    if (outline.is_mesh)
        lattice_cross(grid, &outline, 3, put_at_crossing, spots);
    else
        lattice_fill(grid, &wide, NULL, put_nearest_to_run, &(struct projection){spots, &outline});
    if (outline_is_shell(&outline))
        return;
    const bool has_all = outline.is_mesh || is_within_grid(grid, &outline);
    const double share = outline_volume(&outline) / (has_all ? spots->points.count : outline_volume(&wide));
    for (uint32_t k = 0; k < spots->points.count; k++)
        spots->points.items[k].share = share;
}

// A finer lattice over a span of cells. Until the end, each cell's spot holds sums over its samples.
struct sampling {
    struct smoke_grid fine;
    int32_t per_cell; // along each axis
    struct spot *spots;
};

static void add_samples(void *context, int32_t first, int32_t count) {
    const struct sampling *sampling = context;
    const int32_t *cells = sampling->fine.cells, per_cell = sampling->per_cell;
    const int32_t start = first % cells[0], y = first / cells[0] % cells[1], z = first / cells[0] / cells[1];
    const int32_t row = (z / per_cell * (cells[1] / per_cell) + y / per_cell) * (cells[0] / per_cell);
    for (int32_t x = start, end; x < start + count; x = end) {
        struct spot *spot = sampling->spots + row + x / per_cell;
        end = x - x % per_cell + per_cell;
        end = end < start + count ? end : start + count;
        spot->at[0] += (end - x) * (x + end - 1) / 2.0;
        spot->at[1] += (end - x) * y;
        spot->at[2] += (end - x) * z;
        spot->share += end - x;
    }
}

static void magnify_point(coords at, const coords origin, double factor) {
    for (int axis = 0; axis < 3; axis++)
        at[axis] = (at[axis] - origin[axis]) * factor;
}

static void magnify(struct outline *outline, const coords origin, double factor) {
    magnify_point(outline->pose.position, origin, factor);
    for (uint32_t vertex = 0; vertex < outline->vertex_count; vertex++)
        magnify_point(outline->vertices[vertex], origin, factor);
    outline->primitive.radius *= (float)factor;
    for (int axis = 0; axis < 3; axis++)
        outline->primitive.half_size[axis] *= (float)factor;
}

// The cells that a shape covers in part take up what the samples have missed of its volume.
static void match_volume(struct spots *spots, double volume) {
    double partial = 0;
    for (uint32_t k = 0; k < spots->points.count; k++)
        if (spots->points.items[k].share < 1)
            partial += spots->points.items[k].share;
        else
            volume -= 1;
    for (uint32_t k = 0; volume > 0 && k < spots->points.count; k++)
        if (spots->points.items[k].share < 1)
            spots->points.items[k].share = fmin(spots->points.items[k].share * volume / partial, 1);
}

void spots_put_within(struct spots *spots, struct outline outline) {
    const struct smoke_grid *grid = spots->sight.grid;
    const bool is_exact = is_within_grid(grid, &outline) && outline.closure != CLOSURE_MIXED;
    const double volume = outline_volume(&outline);
    coords low, high, origin;
    outline_bounds(&outline, low, high);
    const struct span span = lattice_span(grid, (coords){low[0] - 0.5, low[1] - 0.5, low[2] - 0.5},
                                          (coords){high[0] + 0.5, high[1] + 0.5, high[2] + 0.5});
    const size_t count = lattice_span_cells(&span);
    spots->points.count = 0;
    if (count == 0 || count > MOST_CELLS || !batch_reserve(&spots->points.batch, count, sizeof(struct spot)))
        return;
    const int32_t per_cell = count > FEW_CELLS ? 4 : 8;
    struct sampling sampling = {.per_cell = per_cell, .spots = spots->points.items};
    for (int32_t axis = 0, stride = 1; axis < 3; stride *= sampling.fine.cells[axis++]) {
        sampling.fine.cells[axis] = (span.end[axis] - span.first[axis]) * per_cell;
        sampling.fine.stride[axis] = stride;
        origin[axis] = span.first[axis] - 0.5 + 0.5 / per_cell;
    }
    for (size_t k = 0; k < count; k++)
        sampling.spots[k] = (struct spot){0};
    magnify(&outline, origin, per_cell);
    lattice_fill(&sampling.fine, &outline, &spots->scratch, add_samples, &sampling);
    // Back again, since a mesh's vertices are the caller's.
    magnify(&outline, (coords){-origin[0] * per_cell, -origin[1] * per_cell, -origin[2] * per_cell},
            1.0 / per_cell);
    for (size_t k = 0; k < count; k++) {
        struct spot spot = sampling.spots[k];
        if (spot.share == 0)
            continue;
        for (int axis = 0; axis < 3; axis++)
            spot.at[axis] = origin[axis] + spot.at[axis] / spot.share / per_cell;
        spot.share /= per_cell * per_cell * per_cell;
        spots->points.items[spots->points.count++] = spot;
    }
    if (is_exact)
        match_volume(spots, volume);
}

double spots_settle(struct spots *spots, bool unearths) {
    const struct spot *points = spots->points.items;
    const uint32_t count = spots->points.count;
    spots->cells.count = 0;
    if (!cell_map_clear(&spots->places, count) ||
        !batch_reserve(&spots->cells.batch, count, sizeof(struct cell_run)))
        return 0;
    EMPTY_BOX(low, high);
    for (uint32_t k = 0; k < count; k++)
        coords_enclose(points[k].at, low, high);
    sight_focus(&spots->sight, low, high, count);
    double sum = 0;
    for (uint32_t k = 0; k < count; k++) {
        const struct sighting found = sight_find(&spots->sight, points[k].at, count == 1 ? 2 : 1);
        if (found.cell < 0 || (found.is_buried && !unearths))
            continue;
        int32_t *place = cell_map_at(&spots->places, (uint32_t)found.cell);
        if (*place < 0) {
            *place = (int32_t)spots->cells.count++;
            spots->cells.items[*place] = (struct cell_run){.first = found.cell, .count = 1};
        }
        spots->cells.items[*place].amount += (float)points[k].share;
        sum += points[k].share;
    }
    return sum;
}

bool spots_failed(const struct spots *spots) {
    return spots->sight.surfaces.batch.failed || spots->sight.screens.batch.failed ||
           spots->points.batch.failed || spots->cells.batch.failed || spots->places.slots.batch.failed ||
           spots->scratch.failed;
}

void spots_free(struct spots *spots) {
    sight_free(&spots->sight);
    free(spots->points.items);
    free(spots->cells.items);
    free(spots->places.slots.items);
    free(spots->scratch.items);
}
