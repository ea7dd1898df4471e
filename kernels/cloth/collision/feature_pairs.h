// The middle stage of the broad phase: from two leaves, to the pairs of their features whose boxes meet.
//
// Which pairs those are cannot be predicted, and a branch for each would cost a processor more than the tests
// do. So the tests leave rows of bits, and one loop then proposes all the pairs.
#pragma once

#include "kernels/cloth/collision/proposals.h"

INLINE uint32_t features_meeting(const struct row_aabb *boxes, const struct row_aabb *own, uint32_t lane) {
    return boxes_meeting(boxes, splat_rows(own->low, lane), splat_rows(own->high, lane));
}

// What is near one triangle of the searching leaf, with a bit for each lane of the other leaf.
struct nearby_features {
    uint32_t faces, vertices[3], edges[3];
    uint32_t shared[3][3]; // by its own corner, and then the other's: they are the same node
};

// Culls the other leaf's features by the triangle's box and slab. False if none is left.
INLINE bool find_nearby_features(const struct leaf_searcher *searcher, uint32_t own_lane,
                                 const struct swept_leaf *other, struct nearby_features *nearby) {
    const struct swept_leaf *own = &searcher->own;
    const struct triangle_slabs *slabs = &searcher->slabs;
    uint32_t above[3] = {0, 0, 0}, below[3] = {0, 0, 0}; // by the other's corner: out of reach of the slab
    const lanes3 normal = splat_rows(slabs->normal, own_lane);
    EACH_VECTOR (lane)
        EACH_CORNER (k, 3) {
            const lanes first = dot(load_rows(other->corners[0][k], lane), normal),
                        last = dot(load_rows(other->corners[1][k], lane), normal);
            above[k] |= bits_of(minimum(first - slabs->high[0][own_lane], last - slabs->high[1][own_lane]) >
                                searcher->reach)
                        << lane;
            below[k] |= bits_of(minimum(slabs->low[0][own_lane] - first, slabs->low[1][own_lane] - last) >
                                searcher->reach)
                        << lane;
        }
    const uint32_t near = features_meeting(&other->boxes[FACE_FEATURE], &own->boxes[FACE_FEATURE], own_lane) &
                          ~((above[0] & above[1] & above[2]) | (below[0] & below[1] & below[2]));
    nearby->faces = near & other->leaf->owns[FACE_FEATURE];
    EACH_CORNER (k, 3) {
        const int p = (k + 1) % 3, q = (k + 2) % 3;
        nearby->vertices[k] = near & other->leaf->owns[k] & ~(above[k] | below[k]);
        nearby->edges[k] = near & other->ridges[k] & ~((above[p] & above[q]) | (below[p] & below[q]));
    }
    EACH_CORNER (i, 3)
        EACH_CORNER (k, 3) {
            uint32_t same = 0;
            if (searcher->other == searcher->cloth)
                EACH_VECTOR (lane)
                    same |= bits_of(load_indices(other->leaf->corners[k], lane) ==
                                    (int32_t)own->leaf->corners[i][own_lane])
                            << lane;
            nearby->shared[i][k] = same;
        }
    return near != 0;
}

// Pairs one feature of a triangle in the searching leaf with one feature, such as edge 0, of several
// triangles in the other.
struct pair_row {
    uint16_t other_lanes; // a bit for each
    uint8_t own_lane;
    uint8_t corners[4]; // of the two triangles, in the order of struct feature_pair
    uint8_t is_own_vertex;
};

enum { OTHER_CORNER = 3 }; // the other triangle's corners are numbered from here

struct pair_rows {
    uint32_t count;
    struct pair_row items[15 * MAX_LANES + 1]; // two triangles have 6 vertex-face and 9 edge-edge pairs
};

// A row without lanes is overwritten by the next.
INLINE void add_pair_row(struct pair_rows *rows, uint32_t other_lanes, uint32_t own_lane, int a, int b, int c,
                         int d) {
    const struct pair_row row = {(uint16_t)other_lanes,
                                 (uint8_t)own_lane,
                                 {(uint8_t)a, (uint8_t)b, (uint8_t)c, (uint8_t)d},
                                 a < OTHER_CORNER && b >= OTHER_CORNER};
    rows->items[rows->count] = row;
    rows->count += other_lanes != 0;
}

// This and the next two pair the features that are owned by `triangles` of the searching leaf.
INLINE void pair_own_vertices(const struct leaf_searcher *searcher, uint32_t triangles,
                              const struct swept_leaf *other, const struct nearby_features *nearby,
                              struct pair_rows *rows) {
    const struct swept_leaf *own = &searcher->own;
    const int second =
        searcher->other->outward < 0 ? 2 : 1; // a solid's faces are given with their normals outward
    EACH_CORNER (i, 3)
        EACH_BIT (lane, triangles & own->leaf->owns[i]) {
            const uint32_t *shared = nearby[lane].shared[i];
            add_pair_row(rows,
                         nearby[lane].faces & ~(shared[0] | shared[1] | shared[2]) &
                             features_meeting(&other->boxes[FACE_FEATURE], &own->boxes[i], lane),
                         lane, i, OTHER_CORNER, OTHER_CORNER + second, OTHER_CORNER + 3 - second);
        }
}

INLINE void pair_own_faces(const struct leaf_searcher *searcher, uint32_t triangles,
                           const struct swept_leaf *other, const struct nearby_features *nearby,
                           struct pair_rows *rows) {
    const struct swept_leaf *own = &searcher->own;
    EACH_BIT (lane, triangles & own->leaf->owns[FACE_FEATURE])
        EACH_CORNER (k, 3) {
            const uint32_t(*shared)[3] = nearby[lane].shared;
            add_pair_row(rows,
                         nearby[lane].vertices[k] & ~(shared[0][k] | shared[1][k] | shared[2][k]) &
                             features_meeting(&other->boxes[k], &own->boxes[FACE_FEATURE], lane),
                         lane, OTHER_CORNER + k, 0, 1, 2);
        }
}

INLINE void pair_own_edges(const struct leaf_searcher *searcher, uint32_t triangles,
                           const struct swept_leaf *other, const struct nearby_features *nearby,
                           struct pair_rows *rows) {
    const struct swept_leaf *own = &searcher->own;
    EACH_CORNER (i, 3)
        EACH_BIT (lane, triangles & own->leaf->owns[FIRST_EDGE + i]) {
            const int from = (i + 1) % 3, to = (i + 2) % 3;
            const uint32_t(*shared)[3] = nearby[lane].shared;
            const uint32_t later = own->leaf == other->leaf ? ~1u << lane : ~0u;
            EACH_CORNER (k, 3) {
                const int p = (k + 1) % 3, q = (k + 2) % 3;
                add_pair_row(
                    rows,
                    nearby[lane].edges[k] & later &
                        ~(shared[from][p] | shared[from][q] | shared[to][p] | shared[to][q]) &
                        features_meeting(&other->boxes[FIRST_EDGE + k], &own->boxes[FIRST_EDGE + i], lane),
                    lane, from, to, OTHER_CORNER + p, OTHER_CORNER + q);
            }
        }
}

INLINE void propose_rows(struct leaf_searcher *searcher, const struct swept_leaf *other,
                         struct pair_rows *rows, uint32_t tag) {
    const uint32_t kind = searcher->other->kind;
    const uint32_t vertex_flags =
        (kind == COLLIDABLE_CLOTH ? 0 : TAG_NODE) | (kind == COLLIDABLE_SOLID ? TAG_ONE_SIDED : 0);
    for (struct pair_row *row = rows->items; row < rows->items + rows->count; row += row->other_lanes == 0) {
        const int32_t lane = lowest_bit(row->other_lanes);
        row->other_lanes &= row->other_lanes - 1;
        uint32_t particles[2 * OTHER_CORNER];
        EACH_CORNER (k, 3) {
            particles[k] = searcher->cloth->first_particle + searcher->own.leaf->corners[k][row->own_lane];
            particles[OTHER_CORNER + k] = searcher->other->first_particle + other->leaf->corners[k][lane];
        }
        const uint8_t *corners = row->corners;
        const bool is_edges = (corners[0] < OTHER_CORNER) & (corners[1] < OTHER_CORNER);
        propose(searcher, particles[corners[0]], particles[corners[1]], particles[corners[2]],
                particles[corners[3]], tag | row->is_own_vertex * vertex_flags | is_edges * TAG_EDGES);
    }
}

// Proposes the pairs of features between some of the searching leaf's triangles and another leaf.
INLINE void search_triangles(struct leaf_searcher *searcher, uint32_t triangles,
                             const struct swept_leaf *other, uint32_t tag) {
    struct nearby_features nearby[MAX_LANES];
    uint32_t near = 0;
    EACH_BIT (lane, triangles)
        near |= (uint32_t)find_nearby_features(searcher, lane, other, nearby + lane) << lane;
    struct pair_rows rows;
    rows.count = 0;
    if (searcher->other->kind != COLLIDABLE_SHAPE) // whose signed distance keeps the nodes off
        pair_own_vertices(searcher, near, other, nearby, &rows);
    if (searcher->own.leaf != other->leaf) // or they have been paired as its own vertices
        pair_own_faces(searcher, near, other, nearby, &rows);
    pair_own_edges(searcher, near, other, nearby, &rows);
    propose_rows(searcher, other, &rows, tag);
}
