// Candidates: the pairs of features that may touch before the collision period is over.
//
// Each leaf of cloth owns a run of blocks in a pool. A leaf that is searched again gets a new run at the
// pool's end, and the older pairs that other leaves have with it are from then on ignored. When the pool
// would overflow, every leaf starts afresh.
#pragma once

#include "kernels/cloth/collision/collidables.h"

// A candidate's tag. Its low bits are its partner: the other feature's leaf, or its collidable if that is a
// collider.
enum {
    TAG_PARTNER = (1 << 20) - 1,
    TAG_LIKELY = 1 << 20,    // the pair is expected to touch in this interval
    TAG_WALL_SHIFT = 21,     // three bits, for wall_surface()
    TAG_EDGES = 1 << 24,     // two edges, and not a vertex and a triangle
    TAG_COLLIDER = 1 << 25,  // one feature is a collider's
    TAG_NODE = 1 << 26,      // a single node against a collider
    TAG_SHAPE = 1 << 27,     // a node against a signed distance
    TAG_ONE_SIDED = 1 << 28, // a node against the face of a solid, which lets cloth out
    TAG_ESCAPE = 1 << 29,    // the untangler moves the node along the normal, until it is past the face
    TAG_SLIDE = 1 << 30,     // an escape that goes on through the whole period
    TAG_SOLE = INT32_MIN     // only on a contact: see find_sole_contacts
};

enum { DIRECTION_BITS = 7 };

struct candidate_block {
    index_row particles[4]; // as in struct feature_pair
    index_row tags;
    // As pack_side(). For a shape, the normal of the node's cloth, and for an escape its direction.
    index_row normals;
    float_row distances;  // that the pairs must keep, beyond a shape's radius
    float_row clearances; // the least gap that is predicted for this interval
    uint32_t leaf;        // that owns the block
    int32_t found_in;     // the interval in which it was filled
    uint32_t present;     // a bit for each lane in use
    uint32_t picked[4];   // a bit for each lane that becomes a contact, by list_part()
    uint32_t padding[MAX_LANES - 7];
};

struct normal_cone {
    float axis[3];
    float cosine; // of its half angle; 0 if that is a right angle or more
};

struct leaf_state {
    struct normal_cone cone;
    float margin;         // m that its nodes may stray from their predicted paths before it is searched again
    float until, expires; // how far into the period its last search meant to look, and how far it really did
    uint32_t has_strayed; // beyond its margin or its expiry, so that it must be searched again
    // In this step it has had a candidate with itself or a later leaf, and so may have crossed one.
    // count_crossings clears this.
    uint32_t has_met_cloth;
    uint32_t block_count;        // that its last search asked for
    int32_t budget, budget_left; // tests against cloth that it may make, before and after its last search
    uint32_t cut_edges[3];  // for the untangler: by edge, the lanes that are crossed an odd number of times
    uint32_t has_crossings; // for the untangler: its search has found a crossing
};

struct candidate_ledger {
    uint32_t leaf_count;
    uint32_t block_count, lane_count;     // in use, including those of outdated runs
    uint32_t stale_blocks;                // of the leaves that have strayed
    uint32_t is_crowded;                  // the pool has overflowed in this step
    uint32_t first_new_block, new_blocks; // for this interval's search
};

struct candidate_pool {
    struct candidate_block *blocks;
    uint32_t capacity; // in blocks
    struct candidate_ledger *ledger;
    // Arrays with an item for each leaf of cloth.
    struct leaf_state *leaves;
    int32_t *fitted_in; // the interval in which it was last fitted and searched
    float *impacts;     // the deepest overlap that is predicted for it
};

INLINE bool starts_afresh(const struct candidate_pool *pool, const struct collision_interval *interval) {
    const struct candidate_ledger *ledger = pool->ledger;
    return interval->index == 0 ||
           ledger->block_count + ledger->stale_blocks + ledger->stale_blocks / 2 > pool->capacity;
}

// The side that a pair's first feature belongs on, and how far away it was when last seen there; 0 if it is
// not there.
#define SIDE_STEPS 16.0f // to the distance that it keeps
INLINE ints pack_side(lanes3 direction, lanes apart, lanes distance) {
    const lanes steps = clamp(apart * SIDE_STEPS / (distance + TINY) + 0.99f, splat(0), splat(1023));
    return pack_direction(direction, DIRECTION_BITS) | to_ints(steps) << 3 * DIRECTION_BITS;
}

INLINE lanes side_distance(ints side, lanes distance) {
    return to_lanes(side >> 3 * DIRECTION_BITS) * distance * (1 / SIDE_STEPS);
}

INLINE mask has_tag(ints tags, int32_t flags) {
    return (tags & flags) != 0;
}

INLINE struct feature_pair gather_pair(const struct quad *positions, const index_row particles[4],
                                       int32_t lane, lanes w[4]) {
    struct feature_pair pair;
    for (int k = 0; k < 4; k++) {
        const lanes4 corner = gather_quads(positions, particles[k] + lane);
        pair.at[k] = xyz(corner);
        w[k] = corner.w;
    }
    return pair;
}

// Surfaces that are this near, in metres, have no sides.
#define ROUNDING_DISTANCE 1e-6f

// The unit vector from the second feature to the first. Features that coincide are parted along their plane's
// normal, with the lower particle on top, so that all the pairs of two coincident sheets agree.
INLINE lanes3 parting_direction(const struct closest_points *closest, const index_row particles[4],
                                int32_t lane) {
    const mask coincide = closest->distance < ROUNDING_DISTANCE;
    const lanes order =
        choose(load_indices(particles[0], lane) < load_indices(particles[3], lane), splat(1), splat(-1));
    const lanes side = choose(coincide, upness(closest->plane) * order, closest->height);
    return choose3(coincide | is_facing(closest), negate_where(side < 0.0f, closest->plane),
                   scale(closest->apart, 1.0f / (closest->distance + TINY)));
}

// What the untangler has found, by node. NULL unless the cloth may be tangled.
struct tangles {
    uint32_t *crossed;   // the tangle_bit() of each collider that it is buried in, or that crosses next to it
    wide_word *partners; // the partner_bit() of each node across a crossing from it
    uint32_t *regions;   // the root of the region that crossings cut it into
    uint32_t *is_astray; // at such a root: 1 if the region is on the wrong side
    wide_word *escapes;  // see escape_key()
};

INLINE uint32_t tangle_bit(uint32_t collidable) {
    return 1u << collidable % 32;
}

// Two nodes may have the same bit, but seldom two that are near each other.
INLINE wide_word partner_bit(uint32_t node) {
    return (wide_word)1 << (node * 0x9E3779B1u >> 26);
}

// Of the ways out that a node is offered, it takes the one with the greatest key.
enum escape_kind { ESCAPE_NONE, ESCAPE_SLIDE, ESCAPE_THROUGH, ESCAPE_FROM_SOLID };
enum { ESCAPE_FACE_BITS = 26, ESCAPE_COLLIDABLE_BITS = 15 };

INLINE wide_word escape_key(uint32_t kind, uint32_t direction, uint32_t collidable, uint32_t face) {
    const wide_word way = (wide_word)kind << 3 * DIRECTION_BITS | direction;
    return (way << ESCAPE_COLLIDABLE_BITS | collidable) << ESCAPE_FACE_BITS | face;
}

// The packed direction of an escape, with its kind in the bits above.
INLINE uint32_t escape_way(wide_word key) {
    return (uint32_t)(key >> (ESCAPE_FACE_BITS + ESCAPE_COLLIDABLE_BITS));
}
