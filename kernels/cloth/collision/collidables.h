// What the collision kernels know of one island: its cloths, the colliders near them, and their particles.
//
// A step has one collision period, or several if it is long or the cloth is tangled. A period is cut into
// intervals of a few substeps. Times are fractions of the period, and positions are about an origin near the
// island.
#pragma once

#include "kernels/bodies/body.h"
#include "kernels/geometry/bvh.h"
#include "kernels/shape.h"

enum collidable_kind {
    COLLIDABLE_CLOTH,
    COLLIDABLE_SHELL, // an open mesh, which has two sides
    COLLIDABLE_SOLID, // a closed mesh
    COLLIDABLE_SHAPE  // a primitive: nodes meet its signed distance, and edges and faces meet its core
};

// How a collider's surface accelerates through this step, in SI units.
struct surface_acceleration {
    float linear[3], angular[3], spin[3]; // of its pose; the last is its angular velocity
    const struct quad *of_vertices;       // in its own frame; NULL if it is zero
};

struct collidable {
    struct bvh_view bvh;
    uint32_t kind;
    uint32_t first_particle;
    uint32_t first_leaf; // of a cloth, among the island's
    float radius;        // half a cloth's thickness
    float margin;        // the most by which its particles may stray from the straight paths in its BVH
    float spacing;       // of a cloth's nodes
    int32_t layer;
    float outward;      // of a solid or a box: 1 if its faces' normals point out of it, else -1
    uint32_t is_cavity; // it is solid outside its surface
    uint32_t first_ignored, end_ignored; // in the island's list: the collidables that a cloth passes through
    const struct collider_frame *frames; // of a collider: as each interval starts, and as the last ends
    struct surface_acceleration acceleration;

    // These are zero unless it is a collider that belongs to a rigid body.
    uint32_t body;
    float centre[3]; // of that body, as the step begins
    float reach;     // of its core, from its own origin
    float leeway;    // the part of its margin that is for changes of its path
};

// The cloths' nodes, and after them the colliders' vertices.
struct particle_paths {
    struct quad *previous; // as the last interval started; w: the square root of its friction
    struct quad *start;    // as this one starts; w: the radius of a rounded shape
    struct quad *end;      // predicted for its end; w: the likely error of that prediction, in m
    struct quad *horizon;  // predicted for the end of the period
    struct quad *rest;     // of nodes only; w: 1 where the rest shape crosses itself
    int32_t *normals;      // of nodes only, as the step began: see pack_direction()
    uint32_t node_count;
    const uint32_t *sewn;            // by node: the same for all that are sewn together; NULL without seams
    const struct quad *displacement; // of nodes only, for the inverse masses in w
};

// Whether a node of one feature is sewn to a node of another, which makes them neighbours in one surface.
INLINE bool are_sewn(const struct particle_paths *paths, const uint32_t *one, int one_count,
                     const uint32_t *other, int other_count) {
    bool are = false;
    for (int i = 0; i < one_count; i++)
        for (int k = 0; k < other_count; k++)
            are |= paths->sewn[one[i]] == paths->sewn[other[k]];
    return are;
}

// A coarse mesh in a pinch is opposed at other nodes from one interval to the next. A node stays trapped for
// this many, or removing its overlap in between would extrude the cloth.
#define TRAPPED_INTERVALS 7.0f

// Static friction acts like a stiff spring, and contacts last for one interval. If each began with its spring
// slack, loaded cloth would creep by that spring's extension in every interval. So a slow node remembers how
// far it has crept, and new contacts are anchored where it was before.
INLINE lanes3 add_creep(lanes3 creep, lanes3 motion, float most) {
    const lanes3 sum = add(creep, motion);
    const lanes share = minimum(most / (length_of(sum) + TINY), splat(1));
    return scale(sum, choose(dot(motion, motion) < most * most, share, splat(0)));
}

enum { SUPPORT_BITS = 5, SOURCE_BITS = 10 };

INLINE ints source_bits(ints number) {
    return number & ((1 << SOURCE_BITS) - 1);
}

// Packs a push on a node into a positive float, so that accumulate_max() keeps the push of highest rank.
// From the top, its bits hold the rank from -1 to 1, the low bits of the pushing collider's number, and the
// direction.
INLINE lanes support_key(lanes3 direction, lanes rank, ints source) {
    const ints level = to_ints(clamp(rank, splat(-1), splat(1)) * 30.0f + 32.0f);
    return bits_as_lanes((level << SOURCE_BITS | source) << 3 * SUPPORT_BITS |
                         pack_direction(direction, SUPPORT_BITS));
}

INLINE ints support_source(lanes key) {
    return source_bits(bits_as_ints(key) >> 3 * SUPPORT_BITS);
}

INLINE lanes3 support_direction(lanes key) {
    return choose3(key > 0.0f, unpack_direction(bits_as_ints(key), SUPPORT_BITS), zero3());
}

// What contact remembers of each node, in this interval and from the last. x and y: the most upward and the
// most downward direction in which colliders push it, as support_key(). z: its load, as the mean depth at
// which contact holds it. w: 1 if it is sunk deep into a collider that faces upward.
struct contact_history {
    struct quad *now, *last; // in `last`, w is that of `hold` instead
    struct quad *hold; // its creep, as in add_creep(); w: for how many more intervals it counts as trapped
    int32_t *node_contacts; // how many of the NODE_CONTACTS are its own, in this interval
    // For mass scaling, which bodies.h describes.
    struct quad *ballast;     // its creep over a body; w: kg
    uint32_t *wanted_ballast; // the mass that its contacts ask for in this interval, its own included
    uint32_t *touched;        // the collidable of a rigid body that it touches; or 0
};

// By how much the path that is foreseen for a collider has changed, since the cloth near it was searched.
struct path_watch {
    float change;
    uint32_t has_strayed;
};

// What the host reads when the step is over.
struct collision_tally {
    uint32_t most_contacts, searched_leaves;
    uint32_t crossings_undone;              // pairs that passed through each other, and were pushed back
    uint32_t crossings, collider_crossings; // of edges through faces, as the step ends
    uint32_t buried_nodes;                  // inside a collider
    uint32_t has_yielded;                   // a collider has sunk through trapped cloth
    uint32_t wants_ballast; // a collider loads some node so hard that it has ballast, or may soon need it
    uint32_t overflowed;    // a budget or a buffer for contacts did not suffice
    uint32_t has_missed_crossings; // the search for them ran out of budget
};

struct collision_island {
    const struct collidable *collidables; // the cloths first
    const uint32_t *ignored;
    uint32_t cloth_count, collidable_count;
    struct particle_paths paths;
    struct collision_tally *tally;
    struct rigid_body *bodies;  // NULL unless they are solved with this island
    struct path_watch *watches; // by collider
};

struct collision_interval {
    // Within the period, which ends with a closing interval of no length that only removes overlap.
    uint32_t index;
    uint32_t count;            // of the period's intervals, without the closing one
    float seconds;             // its length; the closing interval gives that of the first
    float previous, now, next; // the times of the paths' `previous`, `start` and `end`
};

// Whether pins or a skin hold all nodes of a cloth's leaf. No collider can move those, though they can stop a
// body.
INLINE bool is_held_leaf(const struct collision_island *island, const struct collidable *cloth,
                         uint32_t leaf) {
    for (int k = 0; k < 3; k++)
        for (int lane = 0; lane < MAX_LANES; lane++)
            if (island->paths.displacement[cloth->first_particle + cloth->bvh.leaves[leaf].corners[k][lane]]
                    .w != 0)
                return false;
    return true;
}

INLINE bool is_ignored(const struct collision_island *island, const struct collidable *cloth,
                       uint32_t other) {
    for (uint32_t k = cloth->first_ignored; k < cloth->end_ignored; k++)
        if (island->ignored[k] == other)
            return true;
    return false;
}

// Breaks ties between two sides of a surface: mostly up, and level in no plane that scenes are built on.
INLINE lanes upness(lanes3 direction) {
    return direction.x * 0.23f + direction.y * 0.92f + direction.z * 0.31f;
}

INLINE bool is_box_cavity(const struct primitive *shape) {
    return shape->sign < 0 && shape->radius == 0 && !is_plane(shape);
}

// A box's cavity is six walls, since a node in a corner touches several. Any other shape is one.
INLINE uint32_t wall_count(const struct primitive *shape) {
    return is_box_cavity(shape) ? 6 : 1;
}

INLINE struct surface wall_surface(const struct primitive *shape, uint32_t wall, lanes3 place) {
    if (!is_box_cavity(shape))
        return primitive_surface(shape, place);
    float normal[3] = {0, 0, 0};
    normal[wall / 2] = wall % 2 ? -1.0f : 1.0f;
    struct surface surface = {dot(place, splat3(normal)) + shape->half_size[wall / 2], splat3(normal)};
    return surface;
}
