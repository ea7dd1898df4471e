// Where the substeps are far too few, a load that gathers in a few threads stretches those most. Two
// remedies go only where that happens.
#pragma once

#include "kernels/cloth/weave.h"

#include <math.h>

// Blocks that have a thread stretched beyond a limit are marked, and swept again for the excess (Provot
// 1995).
struct clear_marks_args {
    uint32_t *marks;
};

KERNEL(clear_marks) {
    args->marks[item.x] = 0;
}

struct taut_threads {
    struct sweep sweep;
    const void *corners;
    const struct thread_block *blocks;
    uint32_t *marks; // by block
    uint32_t mark;   // the round, from 1
    float limit;     // as a multiple of the length at rest
};

struct find_taut_threads_args {
    struct taut_threads threads;
};

KERNEL(find_taut_threads) {
    const struct taut_threads *threads = &args->threads;
    const struct thread_block *block = BLOCK_OF(threads->blocks, item);
    struct element_corners ends;
    find_corners(&threads->sweep, threads->corners, item, 2, &ends);
    lanes3 span = span_between(&threads->sweep, &ends, 2, 0, 1);
    lanes taut = load(block->length + ends.lane) * threads->limit;
    mask is_taut = dot(span, span) > taut * taut, is_there = load(block->gain + ends.lane) > 0.0f;
    if (any(is_taut & is_there))
        *BLOCK_OF(threads->marks, item) = threads->mark;
}

struct limit_threads_args {
    struct taut_threads threads;
};

struct limit_threads_work {
    const struct thread_block *block;
    struct element_corners ends;
    lanes3 span;
    lanes pull_per_length;
};

INLINE bool is_marked(const struct limit_threads_args *args, struct item item) {
    return *BLOCK_OF(args->threads.marks, item) == args->threads.mark;
}

INLINE void span_taut_thread(const struct limit_threads_args *args, struct item item,
                             struct limit_threads_work *work) {
    const struct taut_threads *threads = &args->threads;
    work->block = BLOCK_OF(threads->blocks, item);
    find_corners(&threads->sweep, threads->corners, item, 2, &work->ends);
    work->span = span_between(&threads->sweep, &work->ends, 2, 0, 1);
}

INLINE void find_excess(const struct limit_threads_args *args, struct limit_threads_work *work) {
    const int32_t lane = work->ends.lane;
    lanes length = length_of(work->span), longest = load(work->block->length + lane) * args->threads.limit;
    // Between two held nodes, a pull would add to their pins' forces and shorten nothing.
    lanes gain = choose(thread_mobility(&args->threads.sweep, &work->ends) > 0.0f,
                        load(work->block->gain + lane), splat(0));
    work->pull_per_length = maximum(length - longest, splat(0)) * gain / (length + 1e-12f);
}

INLINE void take_up_excess(const struct limit_threads_args *args, struct limit_threads_work *work) {
    draw_ends(&args->threads.sweep, &work->ends, work->span, work->pull_per_length);
}

#define LIMIT_STAGES(STAGE) STAGE(find_excess) STAGE(take_up_excess)
SPARSE_STAGED_KERNEL(limit_threads, is_marked, span_taut_thread, LIMIT_STAGES,
                     is_bundled(&args->threads.sweep))

// A node near a lone held one is tethered to it, by the length of the threads between (Kim et al. 2012).
struct tether {
    uint32_t place; // see struct tether_nodes_args
    float length;
    float geometry; // its compliance in a fabric whose modulus is 1
};

struct anchor {
    uint32_t node, place;
    uint32_t first, end; // of its tethers; no node has two
};

// Over anchors. A node's x is at its place in each of the three arrays, and its y and z follow at `stride`.
struct tether_nodes_args {
    float *moved;
    const float *base, *inverse_mass;
    uint32_t stride;
    struct quad *reaction;
    const struct anchor *anchors;
    const struct tether *tethers;
    float compliance, per_second;
};

KERNEL(tether_nodes) {
    const struct anchor anchor = args->anchors[item.x];
    float impulse[3] = {0, 0, 0};
    for (const struct tether *tether = args->tethers + anchor.first; tether < args->tethers + anchor.end;
         tether++) {
        float span[3], squared = 0;
        EACH_CORNER (axis, 3) {
            const uint32_t from = anchor.place + axis * args->stride,
                           to = tether->place + axis * args->stride;
            span[axis] = (args->base[to] - args->base[from]) + (args->moved[to] - args->moved[from]);
            squared += span[axis] * span[axis];
        }
        if (!(squared > tether->length * tether->length))
            continue;
        const float length = sqrtf(squared), mobility = args->inverse_mass[tether->place];
        const float pull_per_length =
            (length - tether->length) / ((mobility + tether->geometry * args->compliance) * length);
        EACH_CORNER (axis, 3) {
            args->moved[tether->place + axis * args->stride] -= span[axis] * (pull_per_length * mobility);
            impulse[axis] += span[axis] * pull_per_length;
        }
    }
    args->reaction[anchor.node].x += impulse[0] * args->per_second;
    args->reaction[anchor.node].y += impulse[1] * args->per_second;
    args->reaction[anchor.node].z += impulse[2] * args->per_second;
}
