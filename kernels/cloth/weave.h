// Stretch and shear on a mesh that follows the weave. Per area, the energy is ½·stretch·ε² along the warp and
// the weft, and ½·shear·γ².
#pragma once

#include "kernels/cloth/element.h"

// Each edge along the warp or the weft is a thread. Its mobility is that of its ends, whatever its
// strain, so the law of element.h is worked out for it only when the masses or the modulus change.
struct thread_block {
    float_row length, gain;    // the tension × h² for each metre of stretch that the dashpot does not keep
    float_row keeping, memory; // the share of its last strain that it keeps, and that strain
    float_row geometry;
};

struct tune_threads_args {
    struct sweep sweep;
    const void *corners;
    struct thread_block *blocks;
    struct modulus stretch;
};

INLINE lanes thread_mobility(const struct sweep *sweep, const struct element_corners *ends) {
    return inverse_mass_at(sweep, ends, 0) + inverse_mass_at(sweep, ends, 1);
}

KERNEL(tune_threads) {
    struct thread_block *block = BLOCK_OF(args->blocks, item);
    struct element_corners ends;
    find_corners(&args->sweep, args->corners, item, 2, &ends);
    lanes mobility = where_present(&args->sweep, &ends, thread_mobility(&args->sweep, &ends));
    lanes compliance = load(block->geometry + ends.lane) * args->stretch.compliance;
    lanes own = own_compliance(compliance, mobility),
          yielding = yielding_of(own, compliance, args->stretch.damping);
    store(block->gain + ends.lane, where_present(&args->sweep, &ends, 1.0f / (mobility + own * yielding)));
    store(block->keeping + ends.lane, 1.0f - yielding);
}

struct stretch_threads_args {
    struct sweep sweep;
    const void *corners;
    struct thread_block *blocks;
    bool is_damped;
    bool goes_slack; // and never pushes
};

struct stretch_threads_work {
    struct thread_block *block;
    struct element_corners ends;
    lanes3 span;
    lanes length, pull_per_length;
};

INLINE void measure_thread(const struct stretch_threads_args *args, struct item item,
                           struct stretch_threads_work *work) {
    work->block = BLOCK_OF(args->blocks, item);
    find_corners(&args->sweep, args->corners, item, 2, &work->ends);
    work->span = span_between(&args->sweep, &work->ends, 2, 0, 1);
    work->length = length_of(work->span);
}

INLINE void tense_thread(const struct stretch_threads_args *args, struct stretch_threads_work *work) {
    struct thread_block *block = work->block;
    const int32_t lane = work->ends.lane;
    lanes stretch = work->length - load(block->length + lane), pull;
    if (args->is_damped) {
        pull =
            (stretch - load(block->memory + lane) * load(block->keeping + lane)) * load(block->gain + lane);
        store(block->memory + lane, stretch - pull * thread_mobility(&args->sweep, &work->ends));
    } else {
        pull = (args->goes_slack ? maximum(stretch, splat(0)) : stretch) * load(block->gain + lane);
    }
    work->pull_per_length = pull / (work->length + 1e-12f);
}

INLINE void draw_ends(const struct sweep *sweep, const struct element_corners *ends, lanes3 span,
                      lanes pull_per_length) {
    const lanes3 spans[2] = {span, span};
    const lanes pulls[2] = {pull_per_length, -pull_per_length};
    push_corners(sweep, ends, 2, spans, pulls);
}

INLINE void pull_thread(const struct stretch_threads_args *args, struct stretch_threads_work *work) {
    draw_ends(&args->sweep, &work->ends, work->span, work->pull_per_length);
}

#define THREAD_STAGES(STAGE) STAGE(tense_thread) STAGE(pull_thread)
STAGED_KERNEL(stretch_threads, measure_thread, THREAD_STAGES, is_bundled(&args->sweep))

// Each cell between four threads shears as one, by the difference between its squared
// diagonals. These join corner 0 to 3, and 1 to 2.
struct cell_block {
    float_row scale; // 1 / (4 × the product of its sides)
    float_row rest_shear, geometry, memory;
};

struct shear_cells_args {
    struct sweep sweep;
    const void *corners;
    struct cell_block *blocks;
    struct modulus shear;
};

struct shear_cells_work {
    struct cell_block *block;
    struct element_corners corners;
    lanes3 rising, falling;
    lanes pull;
};

INLINE void measure_cell(const struct shear_cells_args *args, struct item item,
                         struct shear_cells_work *work) {
    work->block = BLOCK_OF(args->blocks, item);
    find_corners(&args->sweep, args->corners, item, 4, &work->corners);
    work->rising = span_between(&args->sweep, &work->corners, 4, 0, 3);
    work->falling = span_between(&args->sweep, &work->corners, 4, 1, 2);
}

INLINE void tense_cell(const struct shear_cells_args *args, struct shear_cells_work *work) {
    struct cell_block *block = work->block;
    const int32_t lane = work->corners.lane;
    lanes inverse_mass[4];
    EACH_CORNER (k, 4)
        inverse_mass[k] = inverse_mass_at(&args->sweep, &work->corners, k);
    lanes rising_squared = dot(work->rising, work->rising),
          falling_squared = dot(work->falling, work->falling);
    lanes factor = load(block->scale + lane), slope = factor + factor;
    lanes shear = (rising_squared - falling_squared) * factor - load(block->rest_shear + lane);
    lanes mobility = (rising_squared * (inverse_mass[0] + inverse_mass[3]) +
                      falling_squared * (inverse_mass[1] + inverse_mass[2])) *
                     (slope * slope);
    lanes pull = tension(shear, mobility, load(block->geometry + lane), args->shear, block->memory + lane);
    work->pull = where_present(&args->sweep, &work->corners, slope * pull);
}

INLINE void square_cell(const struct shear_cells_args *args, struct shear_cells_work *work) {
    const lanes3 diagonals[4] = {work->rising, work->falling, work->falling, work->rising};
    const lanes pulls[4] = {work->pull, -work->pull, work->pull, -work->pull};
    push_corners(&args->sweep, &work->corners, 4, diagonals, pulls);
}

#define CELL_STAGES(STAGE) STAGE(tense_cell) STAGE(square_cell)
STAGED_KERNEL(shear_cells, measure_cell, CELL_STAGES, is_bundled(&args->sweep))
