// Stretch and shear on any triangle, with the energy that weave.h gives. Its three constraints are on
// the images of a unit of warp and a unit of weft, and are solved one after the other, stretch last:
// solved together they can blow up.
#pragma once

#include "kernels/cloth/element.h"

struct triangle_block {
    index_row nodes[3];
    float_row spans[2][3];
    float_row warp[2], weft[2]; // as weights of the two spans
    float_row geometry, memory[3];
};

struct stretch_triangles_args {
    struct sweep sweep;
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
    int32_t lane;
    lanes4 corners[3];
    struct image warp, weft;
    lanes coupling;
};

INLINE void gather_triangle(const struct stretch_triangles_args *args, struct item item,
                            struct stretch_triangles_work *work) {
    work->block = BLOCK_OF(args->blocks, item);
    work->lane = LANE_OF(item);
    EACH_CORNER (k, 3)
        work->corners[k] = gather_quads(args->sweep.moved, work->block->nodes[k] + work->lane);
}

// Each corner's weight in an image.
INLINE lanes3 corner_weights(const float_row of_spans[2], int32_t lane) {
    lanes second = load(of_spans[0] + lane), third = load(of_spans[1] + lane);
    return vector(-(second + third), second, third);
}

INLINE void map_threads(const struct stretch_triangles_args *args, struct stretch_triangles_work *work) {
    (void)args;
    const lanes4 *corners = work->corners;
    lanes3 first = span_now(work->block->spans[0], work->lane, corners[0], corners[1]);
    lanes3 second = span_now(work->block->spans[1], work->lane, corners[0], corners[2]);
    lanes3 in_warp = corner_weights(work->block->warp, work->lane),
           in_weft = corner_weights(work->block->weft, work->lane);
    lanes3 inverse_mass = vector(corners[0].w, corners[1].w, corners[2].w);
    work->warp.now = add_scaled(scale(first, in_warp.y), second, in_warp.z);
    work->weft.now = add_scaled(scale(first, in_weft.y), second, in_weft.z);
    work->warp.mobility = dot(multiply(in_warp, inverse_mass), in_warp);
    work->weft.mobility = dot(multiply(in_weft, inverse_mass), in_weft);
    work->coupling = dot(multiply(in_warp, inverse_mass), in_weft);
}

INLINE lanes triangle_tension(const struct stretch_triangles_work *work, int constraint, lanes strain,
                              lanes mobility, struct modulus modulus) {
    return tension(strain, mobility, load(work->block->geometry + work->lane), modulus,
                   work->block->memory[constraint] + work->lane);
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
    lanes3 in_warp = corner_weights(block->warp, work->lane),
           in_weft = corner_weights(block->weft, work->lane);
    lanes3 on_second = add_scaled(scale(work->warp.push, in_warp.y), work->weft.push, in_weft.y);
    lanes3 on_third = add_scaled(scale(work->warp.push, in_warp.z), work->weft.push, in_weft.z);
    push_nodes(&args->sweep, block->nodes[0] + work->lane, work->corners[0],
               negate(add(on_second, on_third)));
    push_nodes(&args->sweep, block->nodes[1] + work->lane, work->corners[1], on_second);
    push_nodes(&args->sweep, block->nodes[2] + work->lane, work->corners[2], on_third);
}

// clang-format off
#define TRIANGLE_STAGES(STAGE)                                                        \
    STAGE(map_threads) STAGE(shear_triangle) STAGE(follow_shear) STAGE(stretch_warp)  \
    STAGE(follow_warp) STAGE(stretch_weft) STAGE(push_triangle)
// clang-format on
STAGED_KERNEL(stretch_triangles, gather_triangle, TRIANGLE_STAGES)
