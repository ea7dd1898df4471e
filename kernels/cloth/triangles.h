// Stretch and shear on any triangle, with the energy that weave.h gives. Its three constraints are on
// the images of a unit of warp and a unit of weft, and are solved one after the other, stretch last:
// solved together they can blow up.
#pragma once

#include "kernels/cloth/element.h"

struct triangle_block {
    float_row warp[2], weft[2]; // as weights of the two spans
    float_row geometry, memory[3];
};

struct stretch_triangles_args {
    struct sweep sweep;
    const void *corners;
    struct triangle_block *blocks;
    struct modulus warp, weft, shear;
};

// A push on an image moves it by its mobility, and the other image by their coupling.
struct image {
    lanes3 now, push;
    lanes mobility;
};

struct stretch_triangles_work {
    struct triangle_block *block;
    struct element_corners corners;
    struct image warp, weft;
    lanes coupling;
};

INLINE void gather_triangle(const struct stretch_triangles_args *args, struct item item,
                            struct stretch_triangles_work *work) {
    work->block = BLOCK_OF(args->blocks, item);
    find_corners(&args->sweep, args->corners, item, 3, &work->corners);
}

// Each corner's weight in an image.
INLINE lanes3 corner_weights(const float_row of_spans[2], int32_t lane) {
    lanes second = load(of_spans[0] + lane), third = load(of_spans[1] + lane);
    return vector(-(second + third), second, third);
}

INLINE void map_threads(const struct stretch_triangles_args *args, struct stretch_triangles_work *work) {
    const struct sweep *sweep = &args->sweep;
    const struct element_corners *corners = &work->corners;
    lanes3 first = span_between(sweep, corners, 3, 0, 1), second = span_between(sweep, corners, 3, 0, 2);
    lanes3 in_warp = corner_weights(work->block->warp, work->corners.lane),
           in_weft = corner_weights(work->block->weft, work->corners.lane);
    lanes3 inverse_mass = vector(inverse_mass_at(sweep, corners, 0), inverse_mass_at(sweep, corners, 1),
                                 inverse_mass_at(sweep, corners, 2));
    work->warp.now = add_scaled(scale(first, in_warp.y), second, in_warp.z);
    work->weft.now = add_scaled(scale(first, in_weft.y), second, in_weft.z);
    work->warp.mobility = dot(multiply(in_warp, inverse_mass), in_warp);
    work->weft.mobility = dot(multiply(in_weft, inverse_mass), in_weft);
    work->coupling = dot(multiply(in_warp, inverse_mass), in_weft);
}

INLINE lanes triangle_tension(const struct stretch_triangles_work *work, int constraint, lanes strain,
                              lanes mobility, struct modulus modulus) {
    return tension(strain, mobility, load(work->block->geometry + work->corners.lane), modulus,
                   work->block->memory[constraint] + work->corners.lane);
}

INLINE void follow_pushes(struct image *image, const struct image *other, lanes coupling) {
    image->now = add_scaled(add_scaled(image->now, image->push, image->mobility), other->push, coupling);
}

INLINE void shear_triangle(const struct stretch_triangles_args *args, struct stretch_triangles_work *work) {
    struct image *warp = &work->warp, *weft = &work->weft;
    lanes shear = dot(warp->now, weft->now);
    lanes mobility = warp->mobility * dot(weft->now, weft->now) + weft->mobility * dot(warp->now, warp->now) +
                     2.0f * work->coupling * shear;
    lanes pull = -triangle_tension(work, 0, shear, mobility, args->shear);
    warp->push = scale(weft->now, pull);
    weft->push = scale(warp->now, pull);
}

INLINE void stretch_image(const struct stretch_triangles_work *work, int constraint, struct image *image,
                          struct modulus stretch) {
    lanes length = length_of(image->now);
    lanes pull = triangle_tension(work, constraint, length - 1.0f, image->mobility, stretch);
    image->push = subtract_scaled(image->push, image->now, pull / (length + 1e-12f));
}

INLINE void follow_shear(const struct stretch_triangles_args *args, struct stretch_triangles_work *work) {
    (void)args;
    follow_pushes(&work->warp, &work->weft, work->coupling);
}

INLINE void stretch_warp(const struct stretch_triangles_args *args, struct stretch_triangles_work *work) {
    stretch_image(work, 1, &work->warp, args->warp);
}

INLINE void follow_warp(const struct stretch_triangles_args *args, struct stretch_triangles_work *work) {
    (void)args;
    follow_pushes(&work->weft, &work->warp, work->coupling);
}

INLINE void stretch_weft(const struct stretch_triangles_args *args, struct stretch_triangles_work *work) {
    stretch_image(work, 2, &work->weft, args->weft);
}

INLINE void push_triangle(const struct stretch_triangles_args *args, struct stretch_triangles_work *work) {
    const struct triangle_block *block = work->block;
    lanes3 in_warp = corner_weights(block->warp, work->corners.lane),
           in_weft = corner_weights(block->weft, work->corners.lane);
    lanes3 on_second = add_scaled(scale(work->warp.push, in_warp.y), work->weft.push, in_weft.y);
    lanes3 on_third = add_scaled(scale(work->warp.push, in_warp.z), work->weft.push, in_weft.z);
    const lanes3 pushes[3] = {add(on_second, on_third), on_second, on_third};
    const lanes one = where_present(&args->sweep, &work->corners, splat(1)), signs[3] = {-one, one, one};
    push_corners(&args->sweep, &work->corners, 3, pushes, signs);
}

// clang-format off
#define TRIANGLE_STAGES(STAGE)                                                        \
    STAGE(map_threads) STAGE(shear_triangle) STAGE(follow_shear) STAGE(stretch_warp)  \
    STAGE(follow_warp) STAGE(stretch_weft) STAGE(push_triangle)
// clang-format on
STAGED_KERNEL(stretch_triangles, gather_triangle, TRIANGLE_STAGES, false)
