#include "daemon/smoke/grid/grid.h"

#include "kernels/list.h"

#include <assert.h>
#include <math.h>

// Spare values at each end of an array. A vector may start a little before the first ghost, and multigrid
// restriction reads up to two vectors past a row.
enum { SLACK = 4 * MAX_LANES };

void *arena_take(struct arena *arena, size_t count) {
    void *array = arena->block ? arena->block + arena->bytes : NULL;
    // An odd number of cache lines, so that arrays of one size do not share cache sets.
    arena->bytes += ((count + MAX_LANES - 1) / MAX_LANES | 1) * MAX_LANES * sizeof(float);
    return array;
}

bool grid_fits(const uint32_t cells[3]) {
    const double margin = 2 * GHOST_CELLS;
    return (cells[0] + margin + MAX_LANES) * (cells[1] + margin) * (cells[2] + margin) < 1 << 30;
}

struct smoke_grid grid_make(const int32_t cells[3]) {
    const int32_t row = round_to_lanes(cells[0] + 2 * GHOST_CELLS);
    return (struct smoke_grid){.cells = {cells[0], cells[1], cells[2]},
                               .stride = {1, row, row * (cells[1] + 2 * GHOST_CELLS)}};
}

struct smoke_grid grid_of(const struct smoke_def *def) {
    struct smoke_grid grid =
        grid_make((int32_t[]){(int32_t)def->cells[0], (int32_t)def->cells[1], (int32_t)def->cells[2]});
    for (int axis = 0; axis < 3; axis++)
        grid.periodic[axis] = def->boundary[axis][0].type == BOUNDARY_PERIODIC;
    return grid;
}

size_t grid_values(const struct smoke_grid *grid) {
    return (size_t)grid->stride[2] * (grid->cells[2] + 2 * GHOST_CELLS) + 2 * (size_t)SLACK;
}

size_t grid_lead(const struct smoke_grid *grid) {
    return SLACK + (size_t)GHOST_CELLS * (grid->stride[1] + grid->stride[2]);
}

void *grid_take(const struct smoke_grid *grid, struct arena *arena) {
    float *values = arena_take(arena, grid_values(grid));
    return values ? values + grid_lead(grid) : NULL;
}

struct range grid_cells(const struct smoke_grid *grid, float item_ns) {
    return (struct range){round_to_lanes(grid->cells[0]), grid->cells[1], grid->cells[2], item_ns};
}

struct range grid_lines(const struct smoke_grid *grid, int axis, float item_ns) {
    return (struct range){grid->cells[first_across(axis)], grid->cells[second_across(axis)], 1, item_ns};
}

void grid_wrap_along(const struct smoke_grid *grid, struct device *device, float *field, int axis) {
    struct range lines = grid_lines(grid, axis, axis == 0 ? 3 : 0.3f);
    lines.x = round_to_lanes(lines.x);
    if (grid->periodic[axis])
        DEVICE_RUN(device, smoke_wrap, lines, .grid = *grid, .field = field, .axis = axis);
}

// x comes last, since the ghosts before a row are the padding of the row before, which the others copy.
void grid_wrap(const struct smoke_grid *grid, struct device *device, float *field) {
    for (int axis = 2; axis >= 0; axis--)
        grid_wrap_along(grid, device, field, axis);
}

void grid_wrap_for_sweep(const struct smoke_grid *grid, struct device *device, float *field, int sweep) {
    if (sweep != 1)
        grid_wrap_along(grid, device, field, 2);
    grid_wrap_along(grid, device, field, sweep == 1 ? 1 : 0);
}

void grid_shift_array(const struct smoke_grid *grid, struct device *device, struct grid_shift shift,
                      const float *from, float *to, int face_axis, float ambient) {
    assert(from != to);
    struct smoke_shift_args args = {*grid, shift, from, to, .ambient = ambient};
    for (int axis = 0; axis < 3; axis++)
        args.ends[axis] = grid->cells[axis] + (axis == face_axis);
    const struct range range = {round_to_lanes(args.ends[0]), args.ends[1], args.ends[2], 0.3f};
    device_queue(device, KERNEL_ID_smoke_shift, range, &args, sizeof args);
}

double grid_overrelaxation(const struct smoke_grid *grid, double jacobi_rate) {
    const double best = 2 / (1 + sqrt(1 - jacobi_rate * jacobi_rate));
    // On a periodic axis with an odd number of cells, two neighbours have the same colour, and the sweep
    // diverges for factors from 4/3 on.
    for (int axis = 0; axis < 3; axis++)
        if (grid->periodic[axis] && grid->cells[axis] % 2 == 1 && grid->cells[axis] > 1)
            return fmin(best, 1.3);
    return fmin(best, 1.99);
}
