// Buoyancy and vorticity confinement.
#pragma once

#include "kernels/smoke/grid/interpolation.h"
#include "kernels/smoke/solve/buoyancy.h"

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
    prefetch_cells(args->strength + cell);
    prefetch_vectors(&args->velocity, cell + args->grid.stride[2]);
    prefetch_vectors(&args->curl, cell);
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
    prefetch_cells(args->flags + cell);
    prefetch_cells(args->strength + cell + args->grid.stride[2]);
    prefetch_vectors(&args->curl, cell);
    const lanes3 gradient = vector(linked_difference(args->strength + cell, &args->grid, flags, 0),
                                   linked_difference(args->strength + cell, &args->grid, flags, 1),
                                   linked_difference(args->strength + cell, &args->grid, flags, 2));
    const lanes3 curl = load_vectors(&args->curl, cell);
    const lanes flattest = 1e-18f + 1e-4f * load(args->strength + cell); // below this, N is rounding error
    store_vectors(&args->curl, cell,
                  scale(cross(gradient, curl), args->gain / (length_of(gradient) + flattest)));
}

// Keeps a stably stratified layer from gaining energy. Transport takes the heat that crosses a face from its
// upwind side, while buoyancy acts on the mean of both sides. Where warm air lies over cold, the difference
// mixes them and raises the potential energy, which would make a layer at rest drift ever faster. This takes
// that energy from the air's motion, as a friction that can only slow it.
INLINE lanes slowed_by_mixing(lanes velocity, const float *heat, const int32_t *flags, int32_t stride,
                              int axis, float lift) {
    const lanes rise =
        only_where(has_flag(load_ints(flags), FACE_LINKED(axis, 0)), load(heat) - load(heat - stride));
    const mask is_stable = lift * rise > 0.0f;
    if (!any(is_stable))
        return velocity;
    const lanes below = only_where(has_flag(load_ints(flags - stride), FACE_LINKED(axis, 0)),
                                   load(heat - stride) - load(heat - 2 * stride));
    const lanes above =
        only_where(has_flag(load_ints(flags), FACE_LINKED(axis, 1)), load(heat + stride) - load(heat));
    const lanes unpaid =
        lift * (0.5f * rise - limited_half_slope(choose(velocity > 0.0f, below, above), rise));
    const lanes friction = only_where(is_stable, maximum(unpaid, splat(0)));
    return choose(is_stable, velocity - clamp(velocity, -friction, friction), velocity);
}

struct smoke_accelerate_args {
    struct smoke_grid grid;
    const int32_t *flags;
    struct vector_field velocity;
    struct vector_field swirl; // from smoke_confine and smoke_stir, or NULL
    const float *heat;
    struct buoyancy buoyancy;
    float gust[3]; // the change of velocity everywhere
};

// Adds the body forces to open faces, and zeroes the closed ones. smoke_drive later sets those that move.
KERNEL(smoke_accelerate) {
    const int32_t cell = cell_at(&args->grid, item);
    const ints flags = load_ints(args->flags + cell);
    prefetch_cells(args->flags + cell);
    prefetch_cells(args->heat + cell);
    prefetch_vectors(&args->velocity, cell);
    if (args->swirl.along[0])
        prefetch_vectors(&args->swirl, cell);
    UNROLLED_FOR (int axis = 0; axis < 3; axis++) {
        const struct face_sides sides = sides_of_face(flags, axis);
        const int32_t stride = stride_of(&args->grid, axis);
        float *face = args->velocity.along[axis] + cell;
        lanes velocity = load(face);
        if (args->buoyancy.lift[axis] != 0)
            velocity = slowed_by_mixing(velocity, args->heat + cell, args->flags + cell, stride, axis,
                                        args->buoyancy.lift[axis]) +
                       buoyant_kick(&args->buoyancy, axis, mean_on_face(args->heat + cell, stride, sides));
        if (args->swirl.along[axis])
            velocity = velocity + mean_on_face(args->swirl.along[axis] + cell, stride, sides);
        store(face, only_where(has_flag(flags, FACE_OPEN(axis, 0)), velocity + args->gust[axis]));
    }
}
