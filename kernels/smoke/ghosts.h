// What lies beyond the grid's faces. These kernels take one axis at a time, with an item for each line
// of cells along it.
#pragma once

#include "kernels/smoke/grid.h"

// Lines are numbered over the other two axes, in the order x, y, z.
INLINE int first_across(int axis) {
    return axis == 0 ? 1 : 0;
}

INLINE int second_across(int axis) {
    return axis == 2 ? 1 : 2;
}

INLINE int32_t line_at(const struct smoke_grid *grid, int axis, int32_t first, int32_t second) {
    return first * grid->stride[first_across(axis)] + second * grid->stride[second_across(axis)];
}

INLINE void wrap_line(float *line, int32_t cells, int32_t stride) {
    const int32_t second = cells > 1 ? stride : 0, last = (cells - 1) * stride;
    line[-stride] = line[last];
    line[-2 * stride] = line[last - second];
    line[last + stride] = line[0];
    line[last + 2 * stride] = line[second];
}

struct smoke_wrap_args {
    struct smoke_grid grid;
    float *field;
    int32_t axis;
};

KERNEL(smoke_wrap) {
    wrap_line(args->field + line_at(&args->grid, args->axis, item.x, item.y), args->grid.cells[args->axis],
              args->grid.stride[args->axis]);
}

// How one of the grid's faces treats velocity.
struct face_rule {
    float velocity[3]; // the wall's, or that of the air outside
    bool is_open;      // air passes freely, and brings `velocity` with it where it enters
    bool grips;        // tangential velocity is the wall's too
};

INLINE void bound_velocity(const struct components *velocity, const struct face_rule *rule, int axis,
                           int32_t inner, int32_t outward, bool enters) {
    const int32_t face = outward > 0 ? inner + outward : inner;
    UNROLLED_FOR (int component = 0; component < 3; component++) {
        float *values = velocity->along[component];
        const bool is_normal = component == axis;
        const bool is_given = rule->is_open ? enters : is_normal || rule->grips;
        const float *from = is_given ? &rule->velocity[component] : &values[is_normal ? face : inner];
        const float value = *from;
        if (is_normal && !rule->is_open)
            values[face] = value;
        if (!is_normal || outward < 0)
            values[inner + outward] = value;
        if (outward > 0)
            values[inner + 2 * outward] = value;
    }
}

INLINE int32_t nearest_inside(int32_t coordinate, int32_t cells) {
    return coordinate < 0 ? 0 : coordinate < cells ? coordinate : cells - 1;
}

struct smoke_bound_args {
    struct smoke_grid grid;
    struct components velocity;
    struct face_rule rules[2];
    int32_t axis;
};

INLINE void bound_line(const struct smoke_bound_args *args, struct item item, int axis) {
    const struct smoke_grid *grid = &args->grid;
    const int32_t cells = grid->cells[axis], stride = grid->stride[axis];
    const int32_t line = line_at(grid, axis, item.x - 1, item.y - 1);
    if (grid->periodic[axis]) {
        UNROLLED_FOR (int component = 0; component < 3; component++)
            wrap_line(args->velocity.along[component] + line, cells, stride);
        return;
    }
    const float *normal = args->velocity.along[axis] +
                          line_at(grid, axis, nearest_inside(item.x - 1, grid->cells[first_across(axis)]),
                                  nearest_inside(item.y - 1, grid->cells[second_across(axis)]));
    bound_velocity(&args->velocity, &args->rules[0], axis, line, -stride,
                   args->rules[0].is_open && normal[0] > 0);
    bound_velocity(&args->velocity, &args->rules[1], axis, line + (cells - 1) * stride, stride,
                   args->rules[1].is_open && normal[cells * stride] < 0);
}

// Over the lines from one before the grid to two after it, so that edges and corners are filled too.
KERNEL(smoke_bound) {
    WITH_CONSTANT_AXIS(bound_line, args, item);
}

struct smoke_ram_args {
    struct smoke_grid grid;
    const int32_t *flags; // these two start at one of the grid's faces
    float *velocity;
    int32_t axis;
    float wind; // along the axis, into the grid
    float cells_per_speed;
};

// Wind that meets slower air at an open face presses on it. Advection brings u·(w − u) of the flux
// ½(w² − u²), and this adds the rest, without which air that had stopped would stay so.
KERNEL(smoke_ram) {
    const int32_t face = line_at(&args->grid, args->axis, item.x, item.y);
    const float lag = args->wind - args->velocity[face];
    if (!(args->flags[face] & FACE_OPEN(args->axis, 0)) || lag * args->wind <= 0)
        return;
    const float share = 0.5f * __builtin_fabsf(lag) * args->cells_per_speed;
    args->velocity[face] += lag * (share / (1 + share));
}
