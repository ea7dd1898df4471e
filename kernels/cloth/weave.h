// Stretch and shear. Per area, the energy is ½·stretch·ε² along the warp and the weft, and ½·shear·γ².
#pragma once

#include "kernels/cloth/element.h"

// Where a mesh's edges run along the weave, each such edge is a thread...
struct thread_block {
    index_row nodes[2];
    float_row span[3];
    float_row length, geometry, memory;
};

struct stretch_threads_args {
    struct sweep sweep;
    struct thread_block *blocks;
    struct modulus stretch;
};

KERNEL(stretch_threads) {
    struct thread_block *block = args->blocks + item.x / MAX_LANES;
    const int32_t lane = item.x % MAX_LANES;
    lanes4 from = gather_quads(args->sweep.moved, block->nodes[0] + lane);
    lanes4 to = gather_quads(args->sweep.moved, block->nodes[1] + lane);
    lanes3 span = span_now(block->span, lane, from, to);
    lanes length = length_of(span);
    lanes pull = tension(length - load(block->length + lane), from.w + to.w, load(block->geometry + lane),
                         args->stretch, block->memory + lane);
    lanes3 push = scale(span, pull / (length + 1e-12f));
    push_nodes(&args->sweep, block->nodes[0] + lane, from, push);
    push_nodes(&args->sweep, block->nodes[1] + lane, to, negate(push));
}

// ...and each cell between four threads shears as one, by the difference between its squared
// diagonals. These join corner 0 to 3, and 1 to 2.
struct cell_block {
    index_row nodes[4];
    float_row spans[3][3];
    float_row scale; // 1 / (4 × the product of its sides)
    float_row rest_shear, geometry, memory;
};

struct shear_cells_args {
    struct sweep sweep;
    struct cell_block *blocks;
    struct modulus shear;
};

KERNEL(shear_cells) {
    struct cell_block *block = args->blocks + item.x / MAX_LANES;
    const int32_t lane = item.x % MAX_LANES;
    lanes4 corners[4];
    EACH_CORNER (k, 4)
        corners[k] = gather_quads(args->sweep.moved, block->nodes[k] + lane);
    lanes3 rising = span_now(block->spans[2], lane, corners[0], corners[3]);
    lanes3 falling =
        subtract(span_now(block->spans[1], lane, corners[1], corners[2]), load_rows(block->spans[0], lane));
    lanes rising_squared = dot(rising, rising), falling_squared = dot(falling, falling);
    lanes factor = load(block->scale + lane), slope = factor + factor;
    lanes shear = (rising_squared - falling_squared) * factor - load(block->rest_shear + lane);
    lanes mobility =
        (rising_squared * (corners[0].w + corners[3].w) + falling_squared * (corners[1].w + corners[2].w)) *
        slope * slope;
    lanes pull =
        slope * tension(shear, mobility, load(block->geometry + lane), args->shear, block->memory + lane);
    lanes3 closing = scale(rising, pull), opening = scale(falling, pull);
    push_nodes(&args->sweep, block->nodes[0] + lane, corners[0], closing);
    push_nodes(&args->sweep, block->nodes[3] + lane, corners[3], negate(closing));
    push_nodes(&args->sweep, block->nodes[1] + lane, corners[1], negate(opening));
    push_nodes(&args->sweep, block->nodes[2] + lane, corners[2], opening);
}

// Any other triangle has all three constraints, on the images of a unit of warp and a unit of weft.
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

// The push that one thread direction gets from its own stretch, which its image has the mobility to undo.
INLINE lanes3 stretch_push(lanes3 image, lanes mobility, lanes geometry, struct modulus stretch,
                           float *memory) {
    lanes length = length_of(image);
    return scale(image, tension(length - 1.0f, mobility, geometry, stretch, memory) / (-1e-12f - length));
}

KERNEL(stretch_triangles) {
    struct triangle_block *block = args->blocks + item.x / MAX_LANES;
    const int32_t lane = item.x % MAX_LANES;
    lanes4 corners[3];
    EACH_CORNER (k, 3)
        corners[k] = gather_quads(args->sweep.moved, block->nodes[k] + lane);
    lanes3 first = span_now(block->spans[0], lane, corners[0], corners[1]);
    lanes3 second = span_now(block->spans[1], lane, corners[0], corners[2]);
    lanes3 inverse_mass = vector(corners[0].w, corners[1].w, corners[2].w);

    // Each corner's weight in the two images, and how far the images move when they are pushed.
    lanes3 in_warp = vector(splat(0), load(block->warp[0] + lane), load(block->warp[1] + lane));
    lanes3 in_weft = vector(splat(0), load(block->weft[0] + lane), load(block->weft[1] + lane));
    in_warp.x = -(in_warp.y + in_warp.z);
    in_weft.x = -(in_weft.y + in_weft.z);
    lanes3 warp = add_scaled(scale(first, in_warp.y), second, in_warp.z);
    lanes3 weft = add_scaled(scale(first, in_weft.y), second, in_weft.z);
    lanes warp_mobility = dot(multiply(in_warp, inverse_mass), in_warp);
    lanes weft_mobility = dot(multiply(in_weft, inverse_mass), in_weft);
    lanes coupling = dot(multiply(in_warp, inverse_mass), in_weft), geometry = load(block->geometry + lane);

    // One after the other, stretch last: solved together they can blow up.
    lanes shear = dot(warp, weft);
    lanes mobility =
        warp_mobility * dot(weft, weft) + weft_mobility * dot(warp, warp) + 2.0f * coupling * shear;
    lanes pull = -tension(shear, mobility, geometry, args->shear, block->memory[0] + lane);
    lanes3 warp_push = scale(weft, pull), weft_push = scale(warp, pull);

    warp = add_scaled(add_scaled(warp, warp_push, warp_mobility), weft_push, coupling);
    warp_push =
        add(warp_push, stretch_push(warp, warp_mobility, geometry, args->warp, block->memory[1] + lane));
    weft = add_scaled(add_scaled(weft, weft_push, weft_mobility), warp_push, coupling);
    weft_push =
        add(weft_push, stretch_push(weft, weft_mobility, geometry, args->weft, block->memory[2] + lane));

    lanes3 on_second = add_scaled(scale(warp_push, in_warp.y), weft_push, in_weft.y);
    lanes3 on_third = add_scaled(scale(warp_push, in_warp.z), weft_push, in_weft.z);
    push_nodes(&args->sweep, block->nodes[0] + lane, corners[0], negate(add(on_second, on_third)));
    push_nodes(&args->sweep, block->nodes[1] + lane, corners[1], on_second);
    push_nodes(&args->sweep, block->nodes[2] + lane, corners[2], on_third);
}
