// MacCormack advection of velocity: trace back, trace the result forward again, and correct the first
// result by half of what the round trip lost.
#pragma once

#include "kernels/smoke/grid.h"

// Where a trace ends: the lowest of the eight samples around that point, and the way across them.
struct trace_end {
    ints offset;
    lanes3 fraction;
};

struct cube {
    lanes corner[8];
};

// Splits a move along one axis into whole cells and a fraction. Clamping also disposes of NaN.
INLINE ints split_move(const struct smoke_grid *grid, struct item item, int axis, lanes move,
                       lanes *fraction) {
    const lanes start = to_lanes(coordinate_of(item, axis)), cells = splat((float)grid->cells[axis]);
    if (grid->periodic[axis])
        move = clamp(move, splat(-1e6f), splat(1e6f));
    else
        move = clamp(move, -1.0f - start, cells - start);
    lanes whole = round_down(move);
    *fraction = move - whole;
    if (grid->periodic[axis])
        whole = whole - cells * round_down((start + whole + 0.5f) / cells);
    return to_ints(whole) * stride_of(grid, axis);
}

INLINE struct trace_end trace_by(const struct smoke_grid *grid, struct item item, lanes3 move) {
    struct trace_end end;
    end.offset = split_move(grid, item, 0, move.x, &end.fraction.x) +
                 split_move(grid, item, 1, move.y, &end.fraction.y) +
                 split_move(grid, item, 2, move.z, &end.fraction.z);
    return end;
}

INLINE lanes load_corner(const float *lowest, const struct smoke_grid *grid, int corner) {
    return load(lowest + (corner & 1) + (corner >> 1 & 1) * grid->stride[1] +
                (corner >> 2) * grid->stride[2]);
}

// Neighbouring lanes nearly always move by the same whole cells, however fast the air is. So in place
// of a gather, this does eight plain loads for each distinct offset among the `wanted` lanes.
INLINE struct cube load_cube(const float *field, const struct smoke_grid *grid, ints offset, mask wanted) {
    struct cube cube;
    int32_t shared = first_where(wanted, offset);
    UNROLLED for (int k = 0; k < 8; k++) cube.corner[k] = load_corner(field + shared, grid, k);
    for (wanted = wanted & (offset != shared); any(wanted); wanted = wanted & (offset != shared)) {
        shared = first_where(wanted, offset);
        UNROLLED for (int k = 0; k < 8; k++) cube.corner[k] =
            choose(offset == shared, load_corner(field + shared, grid, k), cube.corner[k]);
    }
    return cube;
}

INLINE lanes interpolate_square(const lanes *corner, lanes3 fraction) {
    return mix(mix(corner[0], corner[1], fraction.x), mix(corner[2], corner[3], fraction.x), fraction.y);
}

INLINE lanes sample_at(const float *field, const struct smoke_grid *grid, struct trace_end end, mask wanted) {
    const struct cube cube = load_cube(field, grid, end.offset, wanted);
    return mix(interpolate_square(cube.corner, end.fraction),
               interpolate_square(cube.corner + 4, end.fraction), end.fraction.z);
}

INLINE lanes clamp_to_cube(lanes value, const struct cube *cube) {
    lanes low = cube->corner[0], high = low;
    UNROLLED for (int k = 1; k < 8; k++) {
        low = minimum(low, cube->corner[k]);
        high = maximum(high, cube->corner[k]);
    }
    return clamp(value, low, high);
}

struct advection {
    struct smoke_grid grid;
    const int32_t *flags;
    struct components velocity;
    struct components traced; // the first result
    float cells_per_speed;    // the step over the cell size
};

// How many cells the air moves along `axis` in a step, on the face that holds `component`.
INLINE lanes move_along(const struct advection *flow, int32_t cell, int component, int axis) {
    const float *at = flow->velocity.along[axis] + cell;
    if (axis == component)
        return load(at) * flow->cells_per_speed;
    const int32_t across = stride_of(&flow->grid, component), next = stride_of(&flow->grid, axis);
    return ((load(at) + load(at + next)) + (load(at - across) + load(at - across + next))) *
           (0.25f * flow->cells_per_speed);
}

INLINE lanes3 move_of_face(const struct advection *flow, int32_t cell, int component) {
    return vector(move_along(flow, cell, component, 0), move_along(flow, cell, component, 1),
                  move_along(flow, cell, component, 2));
}

INLINE void trace_component(const struct advection *flow, struct item item, int component) {
    const int32_t cell = cell_at(&flow->grid, item);
    const float *velocity = flow->velocity.along[component] + cell;
    const mask open = has_flag(load_ints(flow->flags + cell), FACE_OPEN(component, 0));
    lanes traced = load(velocity);
    if (any(open)) {
        const lanes3 back = subtract(zero3(), move_of_face(flow, cell, component));
        traced =
            choose(open, sample_at(velocity, &flow->grid, trace_by(&flow->grid, item, back), open), traced);
    }
    store(flow->traced.along[component] + cell, traced);
}

struct smoke_trace_args {
    struct advection flow;
};

KERNEL(smoke_trace) {
    trace_component(&args->flow, item, 0);
    trace_component(&args->flow, item, 1);
    trace_component(&args->flow, item, 2);
}

// Closed faces come to rest here; those that move are given their velocity afterwards.
INLINE lanes corrected_component(const struct advection *flow, struct item item, int component) {
    const struct smoke_grid *grid = &flow->grid;
    const int32_t cell = cell_at(grid, item);
    const mask open = has_flag(load_ints(flow->flags + cell), FACE_OPEN(component, 0));
    if (!any(open))
        return splat(0);
    const float *velocity = flow->velocity.along[component] + cell;
    const float *traced = flow->traced.along[component] + cell;
    const lanes3 move = move_of_face(flow, cell, component);
    const lanes returned = sample_at(traced, grid, trace_by(grid, item, move), open);
    const lanes corrected = load(traced) + 0.5f * (load(velocity) - returned);
    const struct cube source =
        load_cube(velocity, grid, trace_by(grid, item, subtract(zero3(), move)).offset, open);
    return only_where(open, clamp_to_cube(corrected, &source));
}

struct smoke_correct_args {
    struct advection flow;
    struct components result;
};

KERNEL(smoke_correct) {
    const int32_t cell = cell_at(&args->flow.grid, item);
    store(args->result.along[0] + cell, corrected_component(&args->flow, item, 0));
    store(args->result.along[1] + cell, corrected_component(&args->flow, item, 1));
    store(args->result.along[2] + cell, corrected_component(&args->flow, item, 2));
}
