// The first stage of the broad phase: the leaves whose bounds meet a searching leaf's, swept in its frame.
#pragma once

#include "kernels/cloth/collision/feature_pairs.h"

INLINE void sweep_leaf(const struct leaf_searcher *searcher, const struct bvh_view *bvh, uint32_t leaf,
                       float growth, struct swept_leaf *swept) {
    const struct leaf_triangles *fitted = bvh->triangles + leaf;
    swept->leaf = bvh->leaves + leaf;
    swept->ridges = fitted->ridges;
    EACH_VECTOR (lane)
        for (int axis = 0; axis < 3; axis++) {
            lanes low[TRIANGLE_FEATURES], high[TRIANGLE_FEATURES];
            EACH_CORNER (k, 3) {
                const lanes from = load(fitted->corners[0][k][axis] + lane),
                            to = load(fitted->corners[1][k][axis] + lane);
                const lanes first = mix(from, to, splat(searcher->search->interval.previous)),
                            last = mix(from, to, splat(searcher->swept_until)) - searcher->drift[axis];
                store(swept->corners[0][k][axis] + lane, first);
                store(swept->corners[1][k][axis] + lane, last);
                low[k] = minimum(first, last) - growth;
                high[k] = maximum(first, last) + growth;
            }
            EACH_CORNER (k, 3) {
                low[FIRST_EDGE + k] = minimum(low[(k + 1) % 3], low[(k + 2) % 3]);
                high[FIRST_EDGE + k] = maximum(high[(k + 1) % 3], high[(k + 2) % 3]);
            }
            low[FACE_FEATURE] = minimum(low[0], low[FIRST_EDGE]);
            high[FACE_FEATURE] = maximum(high[0], high[FIRST_EDGE]);
            EACH_CORNER (feature, TRIANGLE_FEATURES) {
                store(swept->boxes[feature].low[axis] + lane, low[feature]);
                store(swept->boxes[feature].high[axis] + lane, high[feature]);
            }
        }
}

// Sweeps the searching leaf as far as it now looks ahead.
OUTLINE void sweep_own_leaf(struct leaf_searcher *searcher) {
    const struct moving_aabb bounds = bvh_bounds(&searcher->cloth->bvh, 0, searcher->leaf);
    searcher->swept_until = searcher->until;
    for (int axis = 0; axis < 3; axis++)
        searcher->drift[axis] =
            (bounds.low[1][axis] - bounds.low[0][axis] + bounds.high[1][axis] - bounds.high[0][axis]) *
            (0.5f * (searcher->until - searcher->search->interval.previous));
    sweep_leaf(searcher, &searcher->cloth->bvh, searcher->leaf, 0, &searcher->own);
    EACH_VECTOR (lane) {
        lanes3 corners[2][3];
        for (int time = 0; time < 2; time++)
            EACH_CORNER (k, 3)
                corners[time][k] = load_rows(searcher->own.corners[time][k], lane);
        const lanes3 normal = direction_of(add(triangle_normal(corners[0]), triangle_normal(corners[1])));
        store_rows(searcher->slabs.normal, lane, normal);
        for (int time = 0; time < 2; time++) {
            const lanes a = dot(corners[time][0], normal), b = dot(corners[time][1], normal),
                        c = dot(corners[time][2], normal);
            store(searcher->slabs.low[time] + lane, minimum(minimum(a, b), c));
            store(searcher->slabs.high[time] + lane, maximum(maximum(a, b), c));
        }
    }
}

INLINE void search_leaf_pair(struct leaf_searcher *searcher, uint32_t leaf, uint32_t tag) {
    if (searcher->swept_until != searcher->until)
        sweep_own_leaf(searcher);
    const struct moving_aabb bounds = bvh_bounds(&searcher->other->bvh, 0, leaf);
    const float first = searcher->search->interval.previous, last = searcher->until,
                growth = searcher->cloth->radius + searcher->margin;
    float low[3], high[3];
    for (int axis = 0; axis < 3; axis++) {
        const float low_travel = bounds.low[1][axis] - bounds.low[0][axis],
                    high_travel = bounds.high[1][axis] - bounds.high[0][axis];
        low[axis] = bounds.low[0][axis] +
                    lesser(low_travel * first, low_travel * last - searcher->drift[axis]) - growth;
        high[axis] = bounds.high[0][axis] +
                     greater(high_travel * first, high_travel * last - searcher->drift[axis]) + growth;
    }
    const uint32_t *owns = searcher->own.leaf->owns;
    const uint32_t triangles = boxes_meeting(&searcher->own.boxes[FACE_FEATURE], splat3(low), splat3(high)) &
                               (owns[FACE_FEATURE] | owns[0]);
    searcher->budget -= (int32_t)(4 + 2 * count_bits(triangles));
    if (!triangles)
        return;
    struct swept_leaf other;
    sweep_leaf(searcher, &searcher->other->bvh, leaf, searcher->reach, &other);
    search_triangles(searcher, triangles, &other, tag);
}

// Of two leaves that were both just fitted, the lower one searches the pair.
INLINE bool is_own_pair(const struct leaf_searcher *searcher, uint32_t leaf) {
    const struct candidate_pool *pool = &searcher->search->pool;
    const struct collidable *cloth = searcher->cloth;
    const uint32_t own = cloth->first_leaf + searcher->leaf, other = searcher->other->first_leaf + leaf;
    return (other >= own || pool->fitted_in[other] != pool->fitted_in[own]) &&
           !(searcher->other == cloth &&
             is_smooth_patch(&cloth->bvh, pool->leaves + cloth->first_leaf, searcher->leaf, leaf));
}

// The triangles of a cloth or a mesh, or the core of a shape.
INLINE void search_features(struct leaf_searcher *searcher, const struct moving_aabb *bounds) {
    const struct collidable *cloth = searcher->cloth, *other = searcher->other;
    const bool is_cloth = other->kind == COLLIDABLE_CLOTH;
    float radii = cloth->radius + other->radius;
    if (other->kind == COLLIDABLE_SHAPE)
        radii += greater(other->frames[0].size.radius,
                         other->frames[searcher->search->interval.count].size.radius);
    struct bvh_walk walk;
    bvh_begin(&walk, &other->bvh, bounds, 0, 1);
    for (uint32_t leaf; searcher->budget > 0 && bvh_next(&walk, &leaf); searcher->budget--) {
        if (is_cloth && !is_own_pair(searcher, leaf))
            continue;
        searcher->margins =
            searcher->margin +
            (is_cloth ? searcher->search->pool.leaves[other->first_leaf + leaf].margin : other->margin);
        searcher->reach = radii + searcher->margins;
        search_leaf_pair(searcher, leaf,
                         is_cloth ? other->first_leaf + leaf : TAG_COLLIDER | searcher->other_index);
    }
    test_pending(searcher);
}
