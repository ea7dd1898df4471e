// MacCormack advection of velocity: trace back, trace the result forward again, and correct the first
// result by half of what the round trip lost.
#pragma once

#include "kernels/smoke/grid/grid.h"

// The eight samples around a point. Bit k of an index says whether it is the far one along axis k, as
// seen from where the move began; `fraction` is the way from the near ones to the far ones.
struct cube {
    lanes corner[8];
    lanes3 fraction;
};

#define SHORT_MOVE 0.999f // cells; such a move ends among the neighbours, which are never beyond the ghosts

INLINE lanes longest_part(lanes3 move) {
    return maximum(magnitude(move.x), maximum(magnitude(move.y), magnitude(move.z)));
}

INLINE lanes toward(const float *near, int32_t stride, mask backward) {
    return choose(backward, load(near - stride), load(near + stride));
}

INLINE lanes3 fraction_of_short(lanes3 move) {
    return vector(magnitude(move.x), magnitude(move.y), magnitude(move.z));
}

// After a short move, plain loads and choices find the corners.
INLINE struct cube cube_nearby(const float *field, const struct smoke_grid *grid, lanes3 move) {
    const mask back_x = move.x < 0.0f, back_y = move.y < 0.0f, back_z = move.z < 0.0f;
    const int32_t row = grid->stride[1], layer = grid->stride[2];
    lanes layers[2][3][3]; // near and far along z, and then by y and x
    UNROLLED_FOR (int y = 0; y < 3; y++)
        UNROLLED_FOR (int x = 0; x < 3; x++) {
            layers[0][y][x] = load(field + (y - 1) * row + x - 1);
            layers[1][y][x] = toward(field + (y - 1) * row + x - 1, layer, back_z);
        }
    struct cube cube;
    UNROLLED_FOR (int z = 0; z < 2; z++) {
        lanes far_row[3];
        UNROLLED_FOR (int x = 0; x < 3; x++)
            far_row[x] = choose(back_y, layers[z][0][x], layers[z][2][x]);
        cube.corner[4 * z] = layers[z][1][1];
        cube.corner[4 * z + 1] = choose(back_x, layers[z][1][0], layers[z][1][2]);
        cube.corner[4 * z + 2] = far_row[1];
        cube.corner[4 * z + 3] = choose(back_x, far_row[0], far_row[2]);
    }
    cube.fraction = fraction_of_short(move);
    return cube;
}

// The same in under half the loads, where all lanes move towards one `row` and one `layer`.
INLINE struct cube cube_abreast(const float *field, int32_t row, int32_t layer, lanes3 move) {
    struct cube cube;
    UNROLLED_FOR (int k = 0; k < 4; k++) {
        const float *edge = field + k % 2 * row + k / 2 * layer;
        cube.corner[2 * k] = load(edge);
        cube.corner[2 * k + 1] = toward(edge, 1, move.x < 0.0f);
    }
    cube.fraction = fraction_of_short(move);
    return cube;
}

// Adds the offsets of the near and far samples along one axis. Clamping also disposes of NaN.
INLINE lanes split_move(const struct smoke_grid *grid, struct item item, int axis, lanes move, ints *near,
                        ints *far) {
    const lanes start = to_lanes(coordinate_of(item, axis)), cells = splat((float)grid->cells[axis]);
    if (grid->periodic[axis])
        move = clamp(move, splat(-1e6f), splat(1e6f));
    else
        move = clamp(move, -SHORT_MOVE - start, maximum(cells - start, splat(SHORT_MOVE)));
    lanes whole = to_lanes(to_ints(move));
    const lanes fraction = magnitude(move - whole);
    if (grid->periodic[axis])
        whole = whole - cells * round_down((start + whole + 0.5f) / cells);
    *near = *near + to_ints(whole) * stride_of(grid, axis);
    *far = choose_ints(move < 0.0f, splat_int(-stride_of(grid, axis)), splat_int(stride_of(grid, axis)));
    return fraction;
}

// The same after any move. Neighbouring lanes mostly move by the same whole cells, so in place of a
// gather this does plain loads for each distinct offset among the `wanted` lanes.
INLINE struct cube cube_anywhere(const float *field, const struct smoke_grid *grid, struct item item,
                                 lanes3 move, mask wanted) {
    struct cube cube = {{splat(0)}, zero3()};
    ints near = splat_int(0), far[3];
    cube.fraction.x = split_move(grid, item, 0, move.x, &near, &far[0]);
    cube.fraction.y = split_move(grid, item, 1, move.y, &near, &far[1]);
    cube.fraction.z = split_move(grid, item, 2, move.z, &near, &far[2]);
    do {
        const int32_t offset = first_where(wanted, near), row = first_where(wanted, far[1]),
                      layer = first_where(wanted, far[2]);
        const mask alike = (near == offset) & (far[1] == row) & (far[2] == layer);
        UNROLLED_FOR (int k = 0; k < 4; k++) {
            const float *edge = field + offset + k % 2 * row + k / 2 * layer;
            cube.corner[2 * k] = choose(alike, load(edge), cube.corner[2 * k]);
            cube.corner[2 * k + 1] = choose(alike, toward(edge, 1, far[0] < 0), cube.corner[2 * k + 1]);
        }
        wanted = wanted & invert(alike);
    } while (any(wanted));
    return cube;
}

INLINE lanes interpolate_square(const lanes *corner, lanes3 fraction) {
    return mix(mix(corner[0], corner[1], fraction.x), mix(corner[2], corner[3], fraction.x), fraction.y);
}

INLINE lanes interpolate_cube(struct cube cube) {
    return mix(interpolate_square(cube.corner, cube.fraction),
               interpolate_square(cube.corner + 4, cube.fraction), cube.fraction.z);
}

INLINE bool is_mixed(mask holds, mask among) {
    return any(among & holds) && any(among & invert(holds));
}

// The value that lies `move` cells from `field`. Lanes that are not `wanted` get anything.
INLINE lanes sample_at(const float *field, const struct smoke_grid *grid, struct item item, lanes3 move,
                       mask wanted) {
    if (any(wanted & invert(longest_part(move) < SHORT_MOVE)))
        return interpolate_cube(cube_anywhere(field, grid, item, move, wanted));
    const mask back_y = move.y < 0.0f, back_z = move.z < 0.0f;
    if (is_mixed(back_y, wanted) || is_mixed(back_z, wanted))
        return interpolate_cube(cube_nearby(field, grid, move));
    const int32_t row = any(wanted & back_y) ? -grid->stride[1] : grid->stride[1];
    const int32_t layer = any(wanted & back_z) ? -grid->stride[2] : grid->stride[2];
    return interpolate_cube(cube_abreast(field, row, layer, move));
}

struct advection {
    struct smoke_grid grid;
    const int32_t *flags;
    struct vector_field velocity;
    struct vector_field traced; // the first result
    float cells_per_speed;      // the step over the cell size
};

// How many cells the air moves along `axis`, on the face that holds `component`.
INLINE lanes move_along(const struct advection *flow, int32_t cell, int component, int axis,
                        float cells_per_speed) {
    const float *at = flow->velocity.along[axis] + cell;
    if (axis == component)
        return load(at) * cells_per_speed;
    const int32_t across = stride_of(&flow->grid, component), next = stride_of(&flow->grid, axis);
    return ((load(at) + load(at + next)) + (load(at - across) + load(at - across + next))) *
           (0.25f * cells_per_speed);
}

INLINE lanes3 move_of_face(const struct advection *flow, int32_t cell, int component, float cells_per_speed) {
    return vector(move_along(flow, cell, component, 0, cells_per_speed),
                  move_along(flow, cell, component, 1, cells_per_speed),
                  move_along(flow, cell, component, 2, cells_per_speed));
}

INLINE void trace_component(const struct advection *flow, struct item item, int component) {
    const int32_t cell = cell_at(&flow->grid, item);
    const float *velocity = flow->velocity.along[component] + cell;
    const mask open = has_flag(load_ints(flow->flags + cell), FACE_OPEN(component, 0));
    lanes traced = load(velocity);
    if (any(open)) {
        const lanes3 back = move_of_face(flow, cell, component, -flow->cells_per_speed);
        traced = choose(open, sample_at(velocity, &flow->grid, item, back, open), traced);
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

// The correction may make no new extreme: it stays within the first result around the face, and within
// `nearby`.
INLINE lanes limit_correction(lanes corrected, const float *traced, const struct smoke_grid *grid,
                              lanes nearby) {
    lanes low = minimum(nearby, load(traced)), high = maximum(nearby, load(traced));
    UNROLLED_FOR (int axis = 0; axis < 3; axis++) {
        const lanes before = load(traced - stride_of(grid, axis)),
                    after = load(traced + stride_of(grid, axis));
        low = minimum(low, minimum(before, after));
        high = maximum(high, maximum(before, after));
    }
    return clamp(corrected, low, high);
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
    const lanes3 move = move_of_face(flow, cell, component, flow->cells_per_speed);
    const lanes corrected =
        load(traced) + 0.5f * (load(velocity) - sample_at(traced, grid, item, move, open));
    const lanes nearby = choose(longest_part(move) < SHORT_MOVE, load(velocity), load(traced));
    return only_where(open, limit_correction(corrected, traced, grid, nearby));
}

struct smoke_correct_args {
    struct advection flow;
    struct vector_field result;
};

KERNEL(smoke_correct) {
    const int32_t cell = cell_at(&args->flow.grid, item);
    store(args->result.along[0] + cell, corrected_component(&args->flow, item, 0));
    store(args->result.along[1] + cell, corrected_component(&args->flow, item, 1));
    store(args->result.along[2] + cell, corrected_component(&args->flow, item, 2));
}
