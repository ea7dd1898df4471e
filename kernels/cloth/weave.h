// Stretch and shear on a mesh that follows the weave. Per area, the energy is ½·stretch·ε² along the warp and
// the weft, and ½·shear·γ².
#pragma once

#include "kernels/cloth/element.h"

// Each edge along the warp or the weft is a thread...
struct thread_block {
    index_row nodes[2];
    float_row span[3];
    float_row length, geometry, memory;
};

struct stretch_threads_args {
    struct sweep sweep;
    struct thread_block *blocks;
    struct modulus stretch;
    bool goes_slack; // and never pushes
};

struct stretch_threads_work {
    struct thread_block *block;
    int32_t lane;
    lanes4 from, to;
    lanes3 span;
    lanes length, pull_per_length;
};

INLINE void measure_thread(const struct stretch_threads_args *args, struct item item,
                           struct stretch_threads_work *work) {
    const struct thread_block *block = work->block = BLOCK_OF(args->blocks, item);
    const int32_t lane = work->lane = LANE_OF(item);
    work->from = gather_quads(args->sweep.moved, block->nodes[0] + lane);
    work->to = gather_quads(args->sweep.moved, block->nodes[1] + lane);
    work->span = span_now(block->span, lane, work->from, work->to);
    work->length = length_of(work->span);
}

INLINE void tense_thread(const struct stretch_threads_args *args, struct stretch_threads_work *work) {
    struct thread_block *block = work->block;
    lanes stretch = work->length - load(block->length + work->lane);
    if (args->goes_slack)
        stretch = maximum(stretch, splat(0));
    lanes pull = tension(stretch, work->from.w + work->to.w, load(block->geometry + work->lane),
                         args->stretch, block->memory + work->lane);
    work->pull_per_length = pull / (work->length + 1e-12f);
}

INLINE void pull_thread(const struct stretch_threads_args *args, struct stretch_threads_work *work) {
    lanes3 push = scale(work->span, work->pull_per_length);
    push_nodes(&args->sweep, work->block->nodes[0] + work->lane, work->from, push);
    push_nodes(&args->sweep, work->block->nodes[1] + work->lane, work->to, negate(push));
}

#define THREAD_STAGES(STAGE) STAGE(tense_thread) STAGE(pull_thread)
STAGED_KERNEL(stretch_threads, measure_thread, THREAD_STAGES)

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

struct shear_cells_work {
    struct cell_block *block;
    int32_t lane;
    lanes4 corners[4];
    lanes3 rising, falling;
    lanes pull;
};

INLINE void measure_cell(const struct shear_cells_args *args, struct item item,
                         struct shear_cells_work *work) {
    const struct cell_block *block = work->block = BLOCK_OF(args->blocks, item);
    const int32_t lane = work->lane = LANE_OF(item);
    EACH_CORNER (k, 4)
        work->corners[k] = gather_quads(args->sweep.moved, block->nodes[k] + lane);
    work->rising = span_now(block->spans[2], lane, work->corners[0], work->corners[3]);
    work->falling = subtract(span_now(block->spans[1], lane, work->corners[1], work->corners[2]),
                             load_rows(block->spans[0], lane));
}

INLINE void tense_cell(const struct shear_cells_args *args, struct shear_cells_work *work) {
    struct cell_block *block = work->block;
    const lanes4 *corners = work->corners;
    lanes rising_squared = dot(work->rising, work->rising),
          falling_squared = dot(work->falling, work->falling);
    lanes factor = load(block->scale + work->lane), slope = factor + factor;
    lanes shear = (rising_squared - falling_squared) * factor - load(block->rest_shear + work->lane);
    lanes mobility =
        (rising_squared * (corners[0].w + corners[3].w) + falling_squared * (corners[1].w + corners[2].w)) *
        (slope * slope);
    work->pull = slope * tension(shear, mobility, load(block->geometry + work->lane), args->shear,
                                 block->memory + work->lane);
}

INLINE void square_cell(const struct shear_cells_args *args, struct shear_cells_work *work) {
    const struct cell_block *block = work->block;
    lanes3 closing = scale(work->rising, work->pull), opening = scale(work->falling, work->pull);
    push_nodes(&args->sweep, block->nodes[0] + work->lane, work->corners[0], closing);
    push_nodes(&args->sweep, block->nodes[3] + work->lane, work->corners[3], negate(closing));
    push_nodes(&args->sweep, block->nodes[1] + work->lane, work->corners[1], negate(opening));
    push_nodes(&args->sweep, block->nodes[2] + work->lane, work->corners[2], opening);
}

#define CELL_STAGES(STAGE) STAGE(tense_cell) STAGE(square_cell)
STAGED_KERNEL(shear_cells, measure_cell, CELL_STAGES)
