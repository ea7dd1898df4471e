// Boundary conditions: fills the ghost cells beyond the grid's six faces. These kernels take one axis at a
// time, with an item for each line of cells along that axis.
#pragma once

#include "kernels/smoke/grid/grid.h"

// The two axes across `axis`, in the order x, y, z. Lines are numbered along these.
INLINE int first_across(int axis) {
    return axis == 0 ? 1 : 0;
}

INLINE int second_across(int axis) {
    return axis == 2 ? 1 : 2;
}

INLINE int32_t line_at(const struct smoke_grid *grid, int axis, int32_t first, int32_t second) {
    return first * grid->stride[first_across(axis)] + second * grid->stride[second_across(axis)];
}

// The LANES lines of one call. Lines along y or z lie side by side in memory. Lines along x lie a row apart,
// so they are gathered, and only `count` of them exist.
struct line_bundle {
    int axis;
    int32_t first, count, row;
};

INLINE struct line_bundle lines_at(const struct smoke_grid *grid, int axis, int32_t first, int32_t second,
                                   int32_t end) {
    const struct line_bundle lines = {axis, line_at(grid, axis, first, second), end - first, grid->stride[1]};
    return lines;
}

INLINE ints lanes_within(int32_t first, int32_t low, int32_t high) {
    const ints lane = counting_from(first);
    return choose_ints(lane < low, splat_int(low), choose_ints(lane > high, splat_int(high), lane));
}

INLINE lanes lines_load(struct line_bundle lines, const float *field, int32_t offset) {
    const float *at = field + lines.first + offset;
    return lines.axis == 0 ? gather(at, lanes_within(0, 0, lines.count - 1) * lines.row) : load(at);
}

INLINE void lines_store(struct line_bundle lines, float *field, int32_t offset, lanes value) {
    float *at = field + lines.first + offset;
    if (lines.axis != 0)
        store(at, value);
    else
        EACH_LANE (lane)
            if (lane < lines.count)
                at[lane * lines.row] = LANE(value, lane);
}

// Periodic boundary: copies the two cells at each end of the lines to the ghosts beyond the other end.
INLINE void wrap_line_bundle(struct line_bundle lines, const struct smoke_grid *grid, float *field) {
    const int32_t stride = stride_of(grid, lines.axis), last = (grid->cells[lines.axis] - 1) * stride;
    const int32_t second = last > 0 ? stride : 0;
    lines_store(lines, field, -stride, lines_load(lines, field, last));
    lines_store(lines, field, -2 * stride, lines_load(lines, field, last - second));
    lines_store(lines, field, last + stride, lines_load(lines, field, 0));
    lines_store(lines, field, last + 2 * stride, lines_load(lines, field, second));
}

struct smoke_wrap_args {
    struct smoke_grid grid;
    float *field;
    int32_t axis;
};

INLINE void wrap_lines(const struct smoke_wrap_args *args, struct item item, int axis) {
    const int32_t end = args->grid.cells[first_across(axis)];
    if (axis != 0 || item.x < end)
        wrap_line_bundle(lines_at(&args->grid, axis, item.x, item.y, end), &args->grid, args->field);
}

KERNEL(smoke_wrap) {
    WITH_CONSTANT_AXIS(wrap_lines, args, item, args->axis);
}

// The velocity boundary condition of one face of the grid.
struct face_rule {
    float velocity[3]; // the wall's, or that of the air outside
    bool is_open;      // air passes freely, and brings `velocity` with it where it enters
    bool grips;        // no slip: the tangential velocity is the wall's too
};

// Applies the velocity boundary conditions along one axis. The passes go in the order y, z, x. Each also
// covers the ghosts that earlier passes filled, and the grid's last faces, so that edges and corners are
// filled too.
struct smoke_bound_args {
    struct smoke_grid grid;
    struct vector_field velocity;
    struct face_rule rules[2];
    int32_t axis;
    int32_t first[2], end; // the lines of item (0, 0), and where the first of those two coordinates ends
};

// The normal velocity at the lines' boundary face. A line outside the grid reads the nearest line inside,
// since its own ghosts may be stale.
INLINE lanes velocity_through(const struct smoke_bound_args *args, struct item item, int axis, int32_t face) {
    const struct smoke_grid *grid = &args->grid;
    const int across = first_across(axis), other = second_across(axis);
    const ints first = lanes_within(args->first[0] + item.x, 0, grid->cells[across] - 1);
    const ints second = lanes_within(args->first[1] + item.y, 0, grid->cells[other] - 1);
    return gather(args->velocity.along[axis] + face + LANE(second, 0) * grid->stride[other],
                  first * stride_of(grid, across));
}

INLINE void bound_side(const struct smoke_bound_args *args, struct item item, struct line_bundle lines,
                       int side) {
    const struct face_rule *rule = &args->rules[side];
    const int32_t stride = stride_of(&args->grid, lines.axis), outward = side ? stride : -stride;
    const int32_t inner = side * (args->grid.cells[lines.axis] - 1) * stride, face = inner + side * stride;
    const lanes leaving =
        rule->is_open ? velocity_through(args, item, lines.axis, face) * (side ? 1.0f : -1.0f) : splat(0);
    UNROLLED_FOR (int component = 0; component < 3; component++) {
        float *values = args->velocity.along[component];
        const bool is_normal = component == lines.axis;
        lanes value = splat(rule->velocity[component]);
        if (rule->is_open || !(is_normal || rule->grips))
            value = choose(leaving < 0.0f, value, lines_load(lines, values, is_normal ? face : inner));
        if (!is_normal || !rule->is_open)
            lines_store(lines, values, is_normal ? face : inner + outward, value);
        if (is_normal || side)
            lines_store(lines, values, side ? inner + 2 * outward : outward, value);
    }
}

INLINE void bound_lines(const struct smoke_bound_args *args, struct item item, int axis) {
    const struct line_bundle lines =
        lines_at(&args->grid, axis, args->first[0] + item.x, args->first[1] + item.y, args->end);
    if (axis == 0 && lines.count <= 0)
        return;
    if (args->grid.periodic[axis]) {
        UNROLLED_FOR (int component = 0; component < 3; component++)
            wrap_line_bundle(lines, &args->grid, args->velocity.along[component]);
    } else {
        bound_side(args, item, lines, 0);
        bound_side(args, item, lines, 1);
    }
}

KERNEL(smoke_bound) {
    WITH_CONSTANT_AXIS(bound_lines, args, item, args->axis);
}

struct smoke_ram_args {
    struct smoke_grid grid;
    const int32_t *flags; // this and `velocity` point at the first cell face of one side of the grid
    float *velocity;
    int32_t axis;
    float wind; // along the axis, into the grid
    float cells_per_speed;
};

// Ram pressure: wind of speed w presses on slower air, of speed u, at an open face. Of the momentum flux ½(w²
// − u²), advection brings only u·(w − u). This adds the remaining ½(w − u)², semi-implicitly. Without it, air
// that had stopped would never start again.
KERNEL(smoke_ram) {
    const int32_t face = line_at(&args->grid, args->axis, item.x, item.y);
    const float lag = args->wind - args->velocity[face];
    if (!(args->flags[face] & FACE_OPEN(args->axis, 0)) || lag * args->wind <= 0)
        return;
    const float share = 0.5f * __builtin_fabsf(lag) * args->cells_per_speed;
    args->velocity[face] += lag * (share / (1 + share));
}
