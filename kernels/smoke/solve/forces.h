// Buoyancy and vorticity confinement.
#pragma once

#include "kernels/smoke/grid/grid.h"

// 4h·∂u/∂axis at a cell's centre, where `faces` holds u, the velocity along `component`.
INLINE lanes shear_of(const float *faces, const struct smoke_grid *grid, int component, int axis) {
    const int32_t high = stride_of(grid, component), next = stride_of(grid, axis);
    return (load(faces + next) + load(faces + next + high)) -
           (load(faces - next) + load(faces - next + high));
}

INLINE lanes curl_about(const struct vector_field *velocity, const struct smoke_grid *grid, int32_t cell,
                        int axis) {
    const int first = (axis + 1) % 3, second = (axis + 2) % 3;
    return 0.25f * (shear_of(velocity->along[second] + cell, grid, second, first) -
                    shear_of(velocity->along[first] + cell, grid, first, second));
}

struct smoke_curl_args {
    struct smoke_grid grid;
    struct vector_field velocity;
    struct vector_field curl; // h·ω, at the centres
    float *strength;          // its length
};

KERNEL(smoke_curl) {
    const int32_t cell = cell_at(&args->grid, item);
    const lanes3 curl = vector(curl_about(&args->velocity, &args->grid, cell, 0),
                               curl_about(&args->velocity, &args->grid, cell, 1),
                               curl_about(&args->velocity, &args->grid, cell, 2));
    store_vectors(&args->curl, cell, curl);
    store(args->strength + cell, length_of(curl));
}

// A central difference that does not look through walls.
INLINE lanes linked_difference(const float *field, const struct smoke_grid *grid, ints flags, int axis) {
    const int32_t next = stride_of(grid, axis);
    return choose(has_flag(flags, FACE_LINKED(axis, 1)), load(field + next), load(field)) -
           choose(has_flag(flags, FACE_LINKED(axis, 0)), load(field - next), load(field));
}

struct smoke_confine_args {
    struct smoke_grid grid;
    const int32_t *flags;
    const float *strength;
    struct vector_field curl; // becomes the change of velocity
    float gain;               // ε times the step
};

// ε·h·(N × ω), where N points up the gradient of |ω|.
KERNEL(smoke_confine) {
    const int32_t cell = cell_at(&args->grid, item);
    const ints flags = load_ints(args->flags + cell);
    const lanes3 gradient = vector(linked_difference(args->strength + cell, &args->grid, flags, 0),
                                   linked_difference(args->strength + cell, &args->grid, flags, 1),
                                   linked_difference(args->strength + cell, &args->grid, flags, 2));
    const lanes3 curl = load_vectors(&args->curl, cell);
    const lanes flattest = 1e-18f + 1e-4f * load(args->strength + cell); // below this, N is rounding error
    store_vectors(&args->curl, cell,
                  scale(cross(gradient, curl), args->gain / (length_of(gradient) + flattest)));
}

INLINE lanes mean_on_face(const float *field, int32_t stride, struct face_sides sides) {
    return 0.5f * (only_where(sides.low, load(field - stride)) + only_where(sides.high, load(field)));
}

struct smoke_accelerate_args {
    struct smoke_grid grid;
    const int32_t *flags;
    struct vector_field velocity;
    struct vector_field swirl; // from smoke_confine, or NULL
    const float *heat;
    float lift[3]; // the change of velocity for each kelvin
    float gust[3]; // and the change everywhere
};

KERNEL(smoke_accelerate) {
    const int32_t cell = cell_at(&args->grid, item);
    const ints flags = load_ints(args->flags + cell);
    UNROLLED_FOR (int axis = 0; axis < 3; axis++) {
        const struct face_sides sides = sides_of_face(flags, axis);
        const int32_t stride = stride_of(&args->grid, axis);
        lanes change = splat(args->gust[axis]);
        if (args->lift[axis] != 0)
            change = change + args->lift[axis] * mean_on_face(args->heat + cell, stride, sides);
        if (args->swirl.along[axis])
            change = change + mean_on_face(args->swirl.along[axis] + cell, stride, sides);
        float *face = args->velocity.along[axis] + cell;
        store(face, load(face) + only_where(has_flag(flags, FACE_OPEN(axis, 0)), change));
    }
}
