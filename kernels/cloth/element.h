// What all constraints share: how they are stored, and the law that turns a strain into an impulse.
//
// Elements stand in blocks of MAX_LANES, each member a row of the block. A block begins with a row of
// nodes for each corner, and then the vectors from corner 0 to each other corner at `base`. No two
// elements of one pass share a node.
#pragma once

#include "kernels/kernel.h"

// Unrolled, so that arrays by corner stay in registers.
#ifdef __CUDACC__
#define EACH_CORNER(k, count) _Pragma("unroll") for (int k = 0; k < (count); k++)
#else
#define EACH_CORNER(k, count) _Pragma("GCC unroll 4") for (int k = 0; k < (count); k++)
#endif

typedef uint32_t index_row[MAX_LANES];
typedef float float_row[MAX_LANES];

// An item's block, and its first lane there.
#define BLOCK_OF(blocks, item) ((blocks) + (uint32_t)(item).x / MAX_LANES)
#define LANE_OF(item) ((int32_t)((uint32_t)(item).x % MAX_LANES))

INLINE lanes3 load_rows(const float_row rows[3], int32_t lane) {
    return vector(load(rows[0] + lane), load(rows[1] + lane), load(rows[2] + lane));
}

INLINE void store_rows(float_row rows[3], int32_t lane, lanes3 value) {
    store(rows[0] + lane, value.x);
    store(rows[1] + lane, value.y);
    store(rows[2] + lane, value.z);
}

struct measure_spans_args {
    const struct quad *base;
    index_row *blocks;
    int32_t corners, block_rows;
};

KERNEL(measure_spans) {
    const int32_t lane = item.x % MAX_LANES;
    index_row *nodes = args->blocks + (int64_t)(item.x / MAX_LANES) * args->block_rows;
    float_row *spans = (float_row *)(nodes + args->corners);
    lanes3 first = xyz(gather_quads(args->base, nodes[0] + lane));
    for (int32_t corner = 1; corner < args->corners; corner++)
        store_rows(spans + 3 * (corner - 1), lane,
                   subtract(xyz(gather_quads(args->base, nodes[corner] + lane)), first));
}

// The displacements that a pass corrects, with inverse masses in w.
struct sweep {
    struct quad *moved;
    struct quad *reaction;
    float per_second; // 1 / the time that the displacements were predicted over
};

// From corner 0 to another corner, now.
INLINE lanes3 span_now(const float_row at_base[3], int32_t lane, lanes4 first, lanes4 corner) {
    return add(load_rows(at_base, lane), subtract(xyz(corner), xyz(first)));
}

// Moves nodes by `push`, in kg·m, over their mass. A held node stays, and its pin takes the impulse.
INLINE void push_nodes(const struct sweep *sweep, const uint32_t *index, lanes4 node, lanes3 push) {
    scatter_quads(sweep->moved, index, with_w(add_scaled(xyz(node), push, node.w), node.w));
    if (__builtin_expect(any(node.w == 0.0f), 0)) {
        lanes3 reaction = xyz(gather_quads(sweep->reaction, index));
        lanes3 pushed = add_scaled(reaction, push, splat(sweep->per_second));
        scatter_quads(sweep->reaction, index, with_w(choose3(node.w == 0.0f, pushed, reaction), splat(0)));
    }
}

// One modulus of the fabric, over a time h.
struct modulus {
    float compliance; // 1 / (modulus·h²)
    float damping;    // the fabric's damping time / h
};

// A constraint of mobility w = Σ|∇C|²/m, met once in each Gauss-Seidel sweep, yields to a steady load as
// if its compliance were greater by w/2. XPBD leaves that in, and so cloth goes soft as its mesh is
// refined. Here it is taken out of the compliance beforehand.
#define SWEEP_COMPLIANCE 0.5f

// The compliance that is left for the element itself: a little, even when the sweep has used it all up.
INLINE lanes own_compliance(lanes compliance, lanes mobility) {
    return maximum(compliance - mobility * SWEEP_COMPLIANCE, compliance * 0.01f);
}

// What is left is a spring beside a dashpot, whose strain is kept in `memory` between sweeps. The
// dashpot never sees the sweep's passing corrections, so damping does not change the static stretch.
// Returns the tension × h². `preload` is strain that the spring has from other tensions than its own.
INLINE lanes tension_with(lanes strain, lanes preload, lanes mobility, lanes compliance, float damping,
                          float *memory) {
    lanes own = own_compliance(compliance, mobility);
    if (damping == 0)
        return (strain - preload) / (mobility + own);
    lanes yielding = own / (own + compliance * damping);
    lanes kept = mix(load(memory), preload, yielding), soft = own * yielding;
    lanes pull = (strain - kept) / (mobility + soft);
    store(memory, kept + soft * pull);
    return pull;
}

// `geometry` is the element's compliance in a fabric whose modulus is 1.
INLINE lanes tension(lanes strain, lanes mobility, lanes geometry, struct modulus modulus, float *memory) {
    return tension_with(strain, splat(0), mobility, geometry * modulus.compliance, modulus.damping, memory);
}
