// Finds where cloth is about to touch something or, looking back, where it has passed through.
#pragma once

#include "daemon/cloth/cloth.h"
#include "daemon/cloth/colouring.h"
#include "daemon/cloth/contact/obstacle.h"
#include "daemon/list.h"

// One side of a contact: a cloth or an obstacle.
struct party {
    struct cloth *cloth;
    struct obstacle *obstacle;
    struct body *body; // NULL for an obstacle that is no mesh
    uint32_t index;    // of an obstacle, in the cast
    float radius;      // half its thickness
    float friction;
    bool is_thin; // a shape with a formula that could get wholly between the nodes of a cloth
};

// A contact as kernels/cloth/contacts.h describes it.
struct touch {
    struct element element; // its nodes in the world's store, and its tile among the island's
    float weights[4];
    point normal, travel;
    point anchor; // the weighted sum of `moved` when it was found
    float gap;    // then
    float friction;
    uint32_t corners;
    uint32_t obstacle; // or NO_INDEX
};

// What one share of a search has found.
struct finds {
    LIST(struct touch) touches;
    const struct search *search;
    float least_distance; // between two surfaces that are made of triangles
    uint64_t effort;      // in pairs of features
    bool reached_cap, out_of_memory;
    char apart[64]; // keeps threads off each other's cache lines
};

// A branch of one party against a branch of another, or against the whole of it if `b_branch` is 0.
struct search_task {
    const struct party *a, *b;
    uint32_t a_branch, b_branch;
};

enum { SEARCH_SHARES = 32 };

// Zero to begin with.
struct search {
    LIST(struct party) parties; // the cloths first, with their bodies fitted; then the obstacles, placed
    uint32_t cloth_count;
    bool looks_back;
    float margin;      // how much nearer than foreseen two surfaces may come
    float node_margin; // the same for a node and a shape with a formula, which nothing checks afterwards
    point drift;       // see struct window
    size_t most_touches;
    uint64_t most_effort; // beyond it, cloth is no longer searched against cloth

    LIST(struct search_task) tasks;
    struct finds finds[SEARCH_SHARES]; // their order depends on nothing but the parties
    bool out_of_memory;
};

// The cap on the touches of so many nodes, among obstacles with so many triangles.
static inline size_t search_most_touches(size_t nodes, size_t obstacle_triangles) {
    const size_t piled = MAX_CONTACTS_PER_NODE * nodes, large = 4 * nodes + MAX_CONTACTS_BEYOND_FOUR;
    return (piled < large ? piled : large) + obstacle_triangles + 256;
}

// False when memory runs out.
bool search_run(struct search *search, struct device *device);
void search_release(struct search *search);

// The rest is for the parts of a search.

// Adds a node to a touch.
static inline void touch_add(struct touch *touch, const struct cloth *cloth, uint32_t node, float weight) {
    const uint32_t tile = cloth->first_tile + cloth_tile_of(cloth, node);
    touch->element.tile = touch->corners == 0 || touch->element.tile == tile ? tile : ON_SEAM;
    touch->element.nodes[touch->corners] = cloth->first + node;
    touch->weights[touch->corners++] = weight;
    touch->anchor += point_of_quad(cloth->host.moved[node]) * weight;
}

// Completes a touch between two parties, of which `a` is a cloth, and keeps it if its nodes can give way.
void finds_keep(struct finds *finds, struct touch *touch, const struct party *a, const struct party *b);

// Cloth that overlaps an obstacle comes out by one radius in each window at most. A push along the cloth
// stretches it, and would fling it, so that is given far less. Returns the gap to work with.
float bearable_gap(const struct party *cloth, uint32_t face, point normal, float gap);

// A node of `a` and a triangle of `b`, or an edge of each.
struct feature_pair {
    const struct party *a, *b;
    int split; // the first of b's corners: 1 or 2
    uint32_t nodes[4];
    uint32_t a_face, b_face; // a triangle that each belongs to
};

void pair_look_ahead(struct finds *finds, const struct feature_pair *pair);
void pair_look_back(struct finds *finds, const struct feature_pair *pair);

// A branch of a cloth against a shape with a formula, or its nodes that a solid mesh has buried.
bool primitive_nears(const struct search *search, const struct party *cloth, uint32_t branch,
                     const struct party *obstacle);
void primitive_search(struct finds *finds, const struct party *cloth, uint32_t branch,
                      const struct party *obstacle);
void buried_search(struct finds *finds, const struct party *cloth, uint32_t branch,
                   const struct party *obstacle);

// The places in a body's `nodes` of those under a branch.
static inline void branch_nodes(const struct body *body, uint32_t branch, uint32_t *first, uint32_t *end) {
    const uint32_t leaves = body_leaves_under(body, branch), first_leaf = branch * leaves - body->leaf_count;
    *first = body->starts[first_leaf].node;
    *end = body->starts[first_leaf + leaves].node;
}
