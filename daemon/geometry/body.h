// A mesh on the move, in a tree of boxes.
//
// The tree is complete: branch 1 is the root, the children of b are 2b and 2b + 1, and the last
// `leaf_count` branches are leaves of a few triangles. Each node and edge belongs to one leaf that
// touches it, so a search meets each once.
#pragma once

#include "daemon/geometry/mesh.h"
#include "daemon/geometry/point.h"

enum {
    LEAF_TRIANGLES = 8,
    LEAF_FEATURES = 3 * LEAF_TRIANGLES, // the most nodes or edges that a leaf can have
    PATCH_LEAVES = 16,                  // the most in a branch that is trusted to be smooth
    BRANCH_NEIGHBOURS = 10,
};

struct branch {
    struct moving_box bounds;
    struct box normals; // of its triangles, each of about unit length
    bool connected;
    bool is_by_fold;                                         // a leaf that touches it has turned over
    uint32_t neighbour_count, neighbours[BRANCH_NEIGHBOURS]; // later branches of its level that it touches
};

// A leaf's normals themselves, for when their box says too little. A short leaf repeats its last.
struct leaf_normals {
    point sum;
    point by_axis[3][LEAF_TRIANGLES / 4]; // four triangles to a vector
};

// Where a leaf's share of the body's three lists begins.
struct leaf_start {
    uint32_t triangle, edge, node;
};

struct body {
    const struct mesh *mesh;
    point *from, *to; // by node: it goes straight from one to the other

    uint32_t leaf_count;
    struct branch *branches;
    struct leaf_normals *leaf_normals;
    struct leaf_start *starts;           // by leaf, and then the ends. Nodes in no triangle come after that.
    uint32_t *triangles, *edges, *nodes; // by leaf
    uint32_t *node_faces;                // by place in `nodes`: a triangle that it is a corner of
    float *inverse_twice_areas;          // by place in `triangles`
};

// Shapes the tree after the nodes' `positions`. False when memory runs out; release it either way.
bool body_create(struct body *body, const struct mesh *mesh, const double (*positions)[3]);
void body_release(struct body *body);

// Fits some leaves' bounds to `from` and `to`, and their normals to `posed` unless that is NULL.
// Once all leaves are fitted, body_fit_branches() does the rest.
void body_fit_leaves(struct body *body, const point *posed, uint32_t first_leaf, uint32_t end_leaf);
void body_fit_branches(struct body *body, bool with_normals);

// Whether two branches of one level, or one with itself, make a small patch that is too flat to meet
// itself (Volino and Magnenat-Thalmann 1994). `a` is not after `b`.
bool body_is_smooth(const struct body *body, uint32_t a, uint32_t b);

static inline bool body_is_leaf(const struct body *body, uint32_t branch) {
    return branch >= body->leaf_count;
}

// How many leaves lie under a branch.
static inline uint32_t body_leaves_under(const struct body *body, uint32_t branch) {
    return body->leaf_count >> (31 - __builtin_clz(branch));
}

// A triangle's normal at `from`, twice as long as its area.
static inline point body_normal(const struct body *body, uint32_t triangle) {
    const uint32_t *nodes = body->mesh->triangles[triangle];
    return point_cross(body->from[nodes[1]] - body->from[nodes[0]],
                       body->from[nodes[2]] - body->from[nodes[0]]);
}

// These two ask about the body at `from`. Only a closed mesh contains anything.
bool body_contains(const struct body *body, point place);

struct body_spot {
    uint32_t triangle;
    float weights[3];
    point place;
};

struct body_spot body_nearest(const struct body *body, point place);
