// Finds the edges that pass through faces, in BVHs that are fitted to where things are.
#pragma once

#include "kernels/cloth/collision/refit.h"

struct crossing_search {
    struct collision_island island;
    struct leaf_state *leaves;
    const struct quad *history; // as `now` in struct contact_history, to pass over clamped crossings; or NULL
    uint32_t cloth;
    int32_t time;    // 0 or 1, in the colliders' BVHs; those of cloth have the same at both
    uint32_t budget; // of tests for one leaf against cloths
    // The step began with nothing crossed, and no full search is due. Cloth is then searched only where it
    // had candidates, unless some were lost to an overflow, and colliders only if the step has undone a
    // crossing.
    bool trusts_contact;
    bool at_rest; // the cloth's BVH has its rest shape, and only that is searched
};

// Against colliders a leaf's budget is this many times larger, since a mesh can be very fine in places, as at
// a hand.
enum { COLLIDER_BUDGETS = 4 };

// An edge or a face of a leaf.
struct leaf_feature {
    uint32_t collidable, leaf, lane;
};

struct edge_crossing {
    struct leaf_feature edge, face;
    uint32_t side;                // which edge of its triangle
    uint32_t ends[2], corners[3]; // particles
};

// A leaf with what the test needs of it.
struct posed_leaf {
    uint32_t collidable, index;
    const struct bvh_leaf *leaf;
    const float_row (*corners)[3];
    float_row normal[3];
    struct row_aabb boxes;
};

// Yields the crossings that one leaf of cloth has with itself, with later leaves and with colliders.
struct crossing_walk {
    const struct crossing_search *search;
    struct bvh_walk leaves;
    struct posed_leaf pair[2]; // its own, and the other
    int32_t budget;
    uint32_t turn;              // which of the pair gives the edges; 2 once both have
    uint32_t edges[3];          // by side: the lanes that are yet to be tried
    uint32_t side, lane, faces; // the present edge, and the faces that it is yet to be reported with
};

INLINE void pose_leaf(const struct crossing_search *search, uint32_t collidable, uint32_t index,
                      struct posed_leaf *posed) {
    const struct bvh_view *bvh = &search->island.collidables[collidable].bvh;
    posed->collidable = collidable;
    posed->index = index;
    posed->leaf = bvh->leaves + index;
    posed->corners = bvh->triangles[index].corners[search->time];
    EACH_VECTOR (lane) {
        lanes3 corners[3];
        load_corners(bvh->triangles + index, search->time, lane, corners);
        store_rows(posed->normal, lane, direction_of(triangle_normal(corners)));
        store_rows(posed->boxes.low, lane, minimum3(minimum3(corners[0], corners[1]), corners[2]));
        store_rows(posed->boxes.high, lane, maximum3(maximum3(corners[0], corners[1]), corners[2]));
    }
}

INLINE float crossing_tolerance(const struct crossing_search *search) {
    return 2e-5f * search->island.collidables[search->cloth].spacing;
}

// A bit for each side of a triangle that straddles the plane of a face near it in the other leaf. This has no
// branch, and settles nearly all edges of surfaces that lie on each other.
INLINE uint32_t straddling_sides(const struct posed_leaf *own, uint32_t triangle,
                                 const struct posed_leaf *other, float tolerance) {
    const uint32_t near = boxes_meeting(&other->boxes, splat_rows(own->boxes.low, triangle),
                                        splat_rows(own->boxes.high, triangle));
    uint32_t sides = 0;
    EACH_VECTOR (lane) {
        lanes heights[3];
        EACH_CORNER (k, 3)
            heights[k] =
                dot(subtract(splat_rows(own->corners[k], triangle), load_rows(other->corners[0], lane)),
                    load_rows(other->normal, lane));
        EACH_CORNER (k, 3)
            sides |= (uint32_t)((bits_of(straddles(heights[(k + 1) % 3], heights[(k + 2) % 3], tolerance))
                                     << lane &
                                 near) != 0)
                     << k;
    }
    return sides;
}

// Lists the edges of one leaf of the pair that may cross a face of the other.
INLINE void list_edges(struct crossing_walk *walk) {
    const struct posed_leaf *own = &walk->pair[walk->turn], *other = &walk->pair[1 - walk->turn];
    const int32_t time = walk->search->time;
    const struct moving_aabb bounds =
        bvh_bounds(&walk->search->island.collidables[other->collidable].bvh, 0, other->index);
    const uint32_t near = boxes_meeting(&own->boxes, splat3(bounds.low[time]), splat3(bounds.high[time])),
                   *owns = own->leaf->owns + FIRST_EDGE;
    uint32_t straddling[3] = {0, 0, 0};
    EACH_BIT (triangle, near & (owns[0] | owns[1] | owns[2])) {
        const uint32_t sides = straddling_sides(own, triangle, other, crossing_tolerance(walk->search));
        EACH_CORNER (side, 3)
            straddling[side] |= (sides >> side & 1) << triangle;
    }
    EACH_CORNER (side, 3) {
        walk->edges[side] = straddling[side] & owns[side];
        walk->budget -= (int32_t)count_bits(near & owns[side]);
    }
}

// Those of some faces that have a corner which is sewn to an end of the present edge.
INLINE uint32_t faces_sewn_to_edge(const struct crossing_walk *walk, uint32_t faces) {
    const struct collision_island *island = &walk->search->island;
    const struct posed_leaf *own = &walk->pair[walk->turn], *other = &walk->pair[1 - walk->turn];
    if (!island->paths.sewn || walk->search->at_rest || walk->pair[1].collidable >= island->cloth_count)
        return 0;
    uint32_t ends[2], corners[3], sewn = 0;
    for (uint32_t k = 0; k < 2; k++)
        ends[k] = island->collidables[own->collidable].first_particle +
                  own->leaf->corners[(walk->side + 1 + k) % 3][walk->lane];
    EACH_BIT (lane, faces) {
        for (int k = 0; k < 3; k++)
            corners[k] =
                island->collidables[other->collidable].first_particle + other->leaf->corners[k][lane];
        sewn |= (uint32_t)are_sewn(&island->paths, ends, 2, corners, 3) << lane;
    }
    return sewn;
}

INLINE uint32_t faces_crossed(const struct crossing_walk *walk) {
    const struct posed_leaf *own = &walk->pair[walk->turn], *other = &walk->pair[1 - walk->turn];
    const uint32_t first = (walk->side + 1) % 3, second = (walk->side + 2) % 3;
    const lanes3 from = splat_rows(own->corners[first], walk->lane),
                 to = splat_rows(own->corners[second], walk->lane);
    uint32_t near = boxes_meeting(&other->boxes, minimum3(from, to), maximum3(from, to)) &
                    other->leaf->owns[FACE_FEATURE],
             crossed = 0;
    EACH_VECTOR (lane)
        for (int k = 0; k < 3 && own->collidable == other->collidable; k++) {
            const ints corner = load_indices(other->leaf->corners[k], lane);
            near &= ~(bits_of((corner == (int32_t)own->leaf->corners[first][walk->lane]) |
                              (corner == (int32_t)own->leaf->corners[second][walk->lane]))
                      << lane);
        }
    EACH_VECTOR (lane)
        if (near >> lane & ((1u << LANES) - 1)) {
            const lanes3 corners[3] = {load_rows(other->corners[0], lane), load_rows(other->corners[1], lane),
                                       load_rows(other->corners[2], lane)};
            crossed |= bits_of(segment_crosses_triangle(from, to, corners, load_rows(other->normal, lane),
                                                        crossing_tolerance(walk->search)))
                       << lane;
        }
    crossed &= near;
    return crossed ? crossed & ~faces_sewn_to_edge(walk, crossed) : 0;
}

// Turns to the next collidable that the cloth does not ignore, from `index` on. False if there is none.
INLINE bool begin_collidable(struct crossing_walk *walk, uint32_t index) {
    const struct crossing_search *search = walk->search;
    const struct collision_island *island = &search->island;
    const struct collidable *cloth = island->collidables + search->cloth;
    while (index < island->collidable_count && !search->at_rest && is_ignored(island, cloth, index))
        index++;
    if (index == (search->at_rest ? search->cloth + 1 : island->collidable_count))
        return false;
    if (index >= island->cloth_count && search->trusts_contact && island->tally->crossings_undone == 0)
        return false;
    if (index >= island->cloth_count && walk->pair[1].collidable < island->cloth_count) {
        if (is_held_leaf(island, cloth, walk->pair[0].index))
            return false;
        walk->budget = COLLIDER_BUDGETS * (int32_t)search->budget;
    }
    walk->pair[1].collidable = index;
    const struct moving_aabb bounds = bvh_bounds(&cloth->bvh, 0, walk->pair[0].index);
    bvh_begin(&walk->leaves, &island->collidables[index].bvh, &bounds, search->time, search->time);
    return true;
}

INLINE bool next_leaf_pair(struct crossing_walk *walk) {
    const struct crossing_search *search = walk->search;
    const struct collidable *cloth = search->island.collidables + search->cloth;
    const uint32_t own = walk->pair[0].index;
    do {
        const bool is_self = walk->pair[1].collidable == search->cloth;
        for (uint32_t leaf; walk->budget-- > 0 && bvh_next(&walk->leaves, &leaf);)
            if (!is_self || (leaf >= own &&
                             !is_smooth_patch(&cloth->bvh, search->leaves + cloth->first_leaf, own, leaf))) {
                pose_leaf(search, walk->pair[1].collidable, leaf, &walk->pair[1]);
                walk->turn = is_self && leaf == own;
                return true;
            }
        if (walk->budget < 0)
            atomic_max(&search->island.tally->has_missed_crossings, 1);
    } while (begin_collidable(walk, walk->pair[1].collidable + 1));
    return false;
}

// False if the leaf has nothing to search.
INLINE bool begin_crossings(struct crossing_walk *walk, const struct crossing_search *search, uint32_t leaf) {
    walk->search = search;
    walk->budget = (int32_t)search->budget;
    walk->turn = 1;
    walk->edges[0] = walk->edges[1] = walk->edges[2] = walk->faces = 0;
    walk->pair[0].index = leaf;
    walk->pair[1].collidable = search->cloth;
    const struct collision_island *island = &search->island;
    const bool skips_cloth =
        search->trusts_contact && !island->tally->overflowed &&
        !search->leaves[island->collidables[search->cloth].first_leaf + leaf].has_met_cloth;
    if (!begin_collidable(walk, skips_cloth ? island->cloth_count : search->cloth))
        return false;
    pose_leaf(search, search->cloth, leaf, &walk->pair[0]);
    return true;
}

INLINE bool next_crossed_edge(struct crossing_walk *walk) {
    while (!walk->faces) {
        walk->side = walk->edges[0] ? 0 : walk->edges[1] ? 1 : 2;
        if (walk->edges[walk->side]) {
            walk->lane = lowest_bit(walk->edges[walk->side]);
            walk->edges[walk->side] &= walk->edges[walk->side] - 1;
            walk->faces = faces_crossed(walk);
            walk->budget -= (int32_t)count_bits(walk->faces);
        } else if (++walk->turn < 2 || next_leaf_pair(walk)) {
            list_edges(walk);
        } else {
            return false;
        }
    }
    return true;
}

// A crossing belongs to a mesh's rest shape if both its edge and its face are next to one that the rest shape
// has.
INLINE bool is_of_rest_shape(const struct crossing_search *search, const struct edge_crossing *crossing) {
    const struct quad *rest = search->island.paths.rest;
    return !search->at_rest && crossing->edge.collidable == crossing->face.collidable &&
           rest[crossing->ends[0]].w + rest[crossing->ends[1]].w > 0 &&
           rest[crossing->corners[0]].w + rest[crossing->corners[1]].w + rest[crossing->corners[2]].w > 0;
}

// Whether it is with a collider, and no node of the cloth there is free to undo it.
INLINE bool is_held_crossing(const struct collision_island *island, const struct edge_crossing *crossing) {
    if (crossing->edge.collidable < island->cloth_count && crossing->face.collidable < island->cloth_count)
        return false;
    const bool is_edge = crossing->edge.collidable < island->cloth_count;
    for (int k = 0; k < (is_edge ? 2 : 3); k++)
        if (island->paths.displacement[is_edge ? crossing->ends[k] : crossing->corners[k]].w != 0)
            return false;
    return true;
}

#define CLAMPING_LOAD_SHARE 0.02f // of the cloth's radius: the overlap at which contact holds a clamped node

// Whether it is between layers of cloth that bear a heavy load, as in a pile under a box. It has no room to
// come apart, and without its contacts the load would spread it through the pile.
INLINE bool is_clamped_crossing(const struct crossing_search *search, const struct edge_crossing *crossing) {
    const uint32_t cloths = search->island.cloth_count;
    if (!search->history || crossing->edge.collidable >= cloths || crossing->face.collidable >= cloths)
        return false;
    float load = greater(search->history[crossing->ends[0]].z, search->history[crossing->ends[1]].z);
    for (int k = 0; k < 3; k++)
        load = greater(load, search->history[crossing->corners[k]].z);
    return load > CLAMPING_LOAD_SHARE * search->island.collidables[search->cloth].radius;
}

// False after the last.
OUTLINE bool next_crossing(struct crossing_walk *walk, struct edge_crossing *crossing) {
    const struct collidable *collidables = walk->search->island.collidables;
    while (next_crossed_edge(walk)) {
        const struct posed_leaf *own = &walk->pair[walk->turn], *other = &walk->pair[1 - walk->turn];
        const struct leaf_feature edge = {own->collidable, own->index, walk->lane},
                                  face = {other->collidable, other->index, (uint32_t)lowest_bit(walk->faces)};
        walk->faces &= walk->faces - 1;
        crossing->edge = edge;
        crossing->face = face;
        crossing->side = walk->side;
        for (uint32_t k = 0; k < 2; k++)
            crossing->ends[k] = collidables[edge.collidable].first_particle +
                                own->leaf->corners[(walk->side + 1 + k) % 3][edge.lane];
        for (int k = 0; k < 3; k++)
            crossing->corners[k] =
                collidables[face.collidable].first_particle + other->leaf->corners[k][face.lane];
        if (!is_of_rest_shape(walk->search, crossing) && !is_held_crossing(&walk->search->island, crossing) &&
            !is_clamped_crossing(walk->search, crossing))
            return true;
    }
    return false;
}

#define EACH_CROSSING(crossing, walk, search, leaf) \
    for (bool has_begun = begin_crossings(&walk, search, leaf); has_begun && next_crossing(&walk, &crossing);)

// Over the leaves of one cloth, as is mark_rest_crossings.
struct count_crossings_args {
    struct crossing_search search;
};

KERNEL(count_crossings) {
    const struct collision_island *island = &args->search.island;
    struct crossing_walk walk;
    struct edge_crossing crossing;
    EACH_CROSSING (crossing, walk, &args->search, item.x)
        atomic_add(walk.pair[1].collidable < island->cloth_count ? &island->tally->crossings
                                                                 : &island->tally->collider_crossings,
                   1);
    args->search.leaves[island->collidables[args->search.cloth].first_leaf + item.x].has_met_cloth = 0;
}

struct mark_rest_crossings_args {
    struct crossing_search search;
};

KERNEL(mark_rest_crossings) {
    struct quad *rest = args->search.island.paths.rest;
    struct crossing_walk walk;
    struct edge_crossing crossing;
    EACH_CROSSING (crossing, walk, &args->search, item.x)
        for (int k = 0; k < 5; k++)
            atomic_max_positive(&rest[k < 2 ? crossing.ends[k] : crossing.corners[k - 2]].w, 1);
}
