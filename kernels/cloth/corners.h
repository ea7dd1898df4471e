// How constraints reach their nodes. No two elements of one pass share a node.
//
// Any mesh's elements are listed: a block has a row of nodes for each corner, and then the vectors from
// corner 0 to each other corner at `base`. A grid's are bundled: each corner of a block is a run of
// lanes in one of the ranks of ranks.h. The kernels read the same either way.
#pragma once

#include "kernels/cloth/ranks.h"

// Unrolled, so that arrays by corner stay in registers.
#ifdef __CUDACC__
#define EACH_CORNER(k, count) _Pragma("unroll") for (int k = 0; k < (count); k++)
#else
#define EACH_CORNER(k, count) _Pragma("GCC unroll 4") for (int k = 0; k < (count); k++)
#endif

#define LISTED_ROWS(corners) ((corners) + 3 * ((corners)-1))

struct bundle {
    uint32_t starts[4]; // by corner: rank × RANK_FLOATS + its first lane
    uint16_t present;   // a bit for each lane that has an element; the others push nothing
    uint16_t is_held;   // whether a pin holds any of their nodes
};

// The displacements that a pass corrects.
struct sweep {
    struct quad *moved; // with inverse masses in w
    struct quad *reaction;
    float per_second;   // 1 / the time that the displacements were predicted over
    struct ranks ranks; // in place of `moved`, for bundles; otherwise NULL
};

struct measure_spans_args {
    const struct quad *base;
    index_row *listed;
    int32_t corners;
};

KERNEL(measure_spans) {
    const int32_t lane = LANE_OF(item);
    index_row *nodes = args->listed + (int64_t)(item.x / MAX_LANES) * LISTED_ROWS(args->corners);
    float_row *spans = (float_row *)(nodes + args->corners);
    lanes3 first = xyz(gather_quads(args->base, nodes[0] + lane));
    for (int32_t corner = 1; corner < args->corners; corner++)
        store_rows(spans + 3 * (corner - 1), lane,
                   subtract(xyz(gather_quads(args->base, nodes[corner] + lane)), first));
}

// Over bundles, and not their lanes.
struct find_held_bundles_args {
    const struct rank *places;
    struct bundle *bundles;
    int32_t corners;
};

KERNEL(find_held_bundles) {
    struct bundle *bundle = args->bundles + item.x;
    bool is_held = false;
    for (int32_t k = 0; k < args->corners; k++)
        for (int32_t lane = 0; lane < MAX_LANES; lane++)
            is_held |= (bundle->present >> lane & 1) &&
                       ((const struct rank *)((const float *)args->places + bundle->starts[k]))
                               ->inverse_mass[lane] == 0;
    bundle->is_held = is_held;
}

// Moves nodes by direction × amount, in kg·m, over their mass. A held node stays, and its pin takes the
// impulse.
INLINE void push_nodes(const struct sweep *sweep, const uint32_t *index, lanes4 node, lanes3 direction,
                       lanes amount) {
    scatter_quads(sweep->moved, index, with_w(add_scaled(xyz(node), direction, amount * node.w), node.w));
    if (__builtin_expect(!any(node.w == 0.0f), 1))
        return;
    mask is_pulled = (node.w == 0.0f) & (dot(direction, direction) > 0.0f); // which padding never is
    if (any(is_pulled)) {
        lanes3 reaction = xyz(gather_quads(sweep->reaction, index));
        lanes3 pushed = add_scaled(reaction, direction, amount * sweep->per_second);
        scatter_quads(sweep->reaction, index, with_w(choose3(is_pulled, pushed, reaction), splat(0)));
    }
}

// The corners of one item's elements.
struct element_corners {
    int32_t lane;
    union {
        const index_row *listed;
        const struct bundle *bundle;
    };
    lanes4 nodes[4]; // if listed
};

INLINE bool is_bundled(const struct sweep *sweep) {
    return sweep->ranks.places != 0;
}

// `table` holds a pass's bundles, or the blocks of its list.
INLINE void find_corners(const struct sweep *sweep, const void *table, struct item item, int count,
                         struct element_corners *corners) {
    const int32_t lane = corners->lane = LANE_OF(item);
    if (is_bundled(sweep)) {
        corners->bundle = BLOCK_OF((const struct bundle *)table, item);
    } else {
        corners->listed = (const index_row *)table + (int64_t)(item.x / MAX_LANES) * LISTED_ROWS(count);
        EACH_CORNER (k, count)
            corners->nodes[k] = gather_quads(sweep->moved, corners->listed[k] + lane);
    }
}

// A bundle's rank at one corner, shifted so that this item's lanes come first.
INLINE struct rank *run_at_corner(const struct sweep *sweep, const struct element_corners *corners, int k) {
    return (struct rank *)((float *)sweep->ranks.places + corners->bundle->starts[k] + corners->lane);
}

INLINE lanes inverse_mass_at(const struct sweep *sweep, const struct element_corners *corners, int k) {
    return is_bundled(sweep) ? load(run_at_corner(sweep, corners, k)->inverse_mass) : corners->nodes[k].w;
}

// From one of `count` corners to a later one, now.
INLINE lanes3 span_between(const struct sweep *sweep, const struct element_corners *corners, int count,
                           int from, int to) {
    if (is_bundled(sweep)) {
        const struct rank *first = run_at_corner(sweep, corners, from),
                          *second = run_at_corner(sweep, corners, to);
        return add(subtract(load_rows(second->base, 0), load_rows(first->base, 0)),
                   subtract(load_rows(second->moved, 0), load_rows(first->moved, 0)));
    }
    const float_row *spans = (const float_row *)(corners->listed + count);
    lanes3 span = add(load_rows(spans + 3 * (to - 1), corners->lane),
                      subtract(xyz(corners->nodes[to]), xyz(corners->nodes[from])));
    return from == 0 ? span : subtract(span, load_rows(spans + 3 * (from - 1), corners->lane));
}

// Zero in the lanes of a bundle that have no element. A list's padding is held, and needs no such care.
INLINE lanes where_present(const struct sweep *sweep, const struct element_corners *corners, lanes value) {
    return is_bundled(sweep) ? choose(bits_set(corners->bundle->present >> corners->lane), value, splat(0))
                             : value;
}

INLINE void push_pins(const struct sweep *sweep, const struct element_corners *corners, int k, lanes3 push) {
    const uint32_t start = corners->bundle->starts[k] + corners->lane;
    const uint32_t *node = sweep->ranks.nodes[start / RANK_FLOATS] + start % RANK_FLOATS;
    mask held =
        bits_set(corners->bundle->present >> corners->lane) & (inverse_mass_at(sweep, corners, k) == 0.0f);
    lanes3 impulse = scale(push, splat(sweep->per_second));
    for (int lane = 0; any(held) && lane < LANES; lane++)
        if (LANE(held, lane)) {
            sweep->reaction[node[lane]].x += LANE(impulse.x, lane);
            sweep->reaction[node[lane]].y += LANE(impulse.y, lane);
            sweep->reaction[node[lane]].z += LANE(impulse.z, lane);
        }
}

// Pushes each of `count` corners by its direction × its amount, as push_nodes() does.
INLINE void push_corners(const struct sweep *sweep, const struct element_corners *corners, int count,
                         const lanes3 *directions, const lanes *amounts) {
    if (!is_bundled(sweep)) {
        EACH_CORNER (k, count)
            push_nodes(sweep, corners->listed[k] + corners->lane, corners->nodes[k], directions[k],
                       amounts[k]);
        return;
    }
    EACH_CORNER (k, count) {
        struct rank *run = run_at_corner(sweep, corners, k);
        store_rows(run->moved, 0,
                   add_scaled(load_rows(run->moved, 0), directions[k], amounts[k] * load(run->inverse_mass)));
    }
    if (__builtin_expect(corners->bundle->is_held, 0))
        EACH_CORNER (k, count)
            push_pins(sweep, corners, k, scale(directions[k], amounts[k]));
}
