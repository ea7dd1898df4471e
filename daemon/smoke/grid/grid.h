// The layout of arrays over a grid, and the ranges that kernels sweep them with.
#pragma once

#include "daemon/backend/device.h"
#include "kernels/smoke/grid/shift.h"
#include "proto/scene.h"

// Cuts one block of memory into arrays. With no block it only measures, and gives NULL.
struct arena {
    unsigned char *block;
    size_t bytes;
};

// Room for four-byte values, aligned to a cache line.
void *arena_take(struct arena *arena, size_t count);

// Whether an int32_t can index an array over so many cells; nothing else here works if it cannot.
bool grid_fits(const uint32_t cells[3]);

struct smoke_grid grid_make(const int32_t cells[3]);
struct smoke_grid grid_of(const struct smoke_def *def);

// The values in an array, and how many of them come before cell (0, 0, 0).
size_t grid_values(const struct smoke_grid *grid);
size_t grid_lead(const struct smoke_grid *grid);

// An array of four-byte values, addressed from cell (0, 0, 0).
void *grid_take(const struct smoke_grid *grid, struct arena *arena);

// Ranges with an item for each cell, and for each line of cells along an axis. `item_ns` is as in struct
// range.
struct range grid_cells(const struct smoke_grid *grid, float item_ns);
struct range grid_lines(const struct smoke_grid *grid, int axis, float item_ns);

// These fill the ghosts of periodic axes. On other axes, kernels use no ghosts but the velocity's.
void grid_wrap_along(const struct smoke_grid *grid, struct device *device, float *field, int axis);
void grid_wrap(const struct smoke_grid *grid, struct device *device, float *field);

// Wraps along whichever axis sweep 0, 1 or 2 of transport may take, since only the device knows their order.
void grid_wrap_for_sweep(const struct smoke_grid *grid, struct device *device, float *field, int sweep);

// Copies an array, shifted as in smoke_shift. `face_axis` is the axis of a velocity component, or -1 for
// values at the centres.
void grid_shift_array(const struct smoke_grid *grid, struct device *device, struct grid_shift shift,
                      const float *from, float *to, int face_axis, float ambient);

// The optimal over-relaxation factor for red-black sweeps, given the spectral radius of Jacobi's method.
double grid_overrelaxation(const struct smoke_grid *grid, double jacobi_rate);

static inline int32_t round_to_lanes(int32_t count) {
    return (count + MAX_LANES - 1) / MAX_LANES * MAX_LANES;
}

static inline int32_t grid_index(const struct smoke_grid *grid, const int32_t at[3]) {
    return at[0] + at[1] * grid->stride[1] + at[2] * grid->stride[2];
}

static inline int32_t grid_coordinate(const struct smoke_grid *grid, int32_t cell, int axis) {
    return (axis < 2 ? cell % grid->stride[axis + 1] : cell) / grid->stride[axis];
}

// The cell beyond a face of `cell`: across the grid if the axis is periodic, and otherwise maybe a ghost.
static inline int32_t grid_beyond(const struct smoke_grid *grid, int32_t cell, int axis, int side) {
    const int32_t step = step_across(grid, axis, side), last = grid->cells[axis] - 1;
    if (grid->periodic[axis] && grid_coordinate(grid, cell, axis) == (side ? last : 0))
        return cell - last * step;
    return cell + step;
}

// How far a grid that follows something has moved in one step.
struct grid_move {
    bool is_any;
    double cells[3];
    struct grid_shift shift; // the same move, clamped or wrapped for shifting arrays
};
