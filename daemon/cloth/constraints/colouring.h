// Greedy graph colouring, which fixes the order of a Gauss-Seidel sweep. No two constraints of one colour
// share a node, so a colour can be solved in parallel.
//
// The order suits both a GPU, which wants few colours, and CPU threads, which want few barriers. At each
// node, the constraints within one patch come first, then those on a border between patches, and last those
// where borders meet. Each of these three groups can therefore be solved for all patches at once: see
// tiling.h.
#pragma once

#include "daemon/list.h"

#include <stdint.h>

struct constraint {
    uint32_t nodes[4];
    uint16_t patches[2]; // the lowest and the highest that its nodes are in
    uint32_t source;     // the triangle or the side that it was made from
};

// The colours that a node has been given.
struct node_colours {
    uint64_t first_64; // a bit for each
    uint32_t beyond;   // how many colours past those are ruled out
};

// Takes the lowest of the first 64 colours that is free at every corner. If none is, as at the hub of a fan,
// it takes a colour above any that its corners have. That wastes colours, but keeps the time linear.
static inline uint32_t take_colour(struct node_colours *taken, const uint32_t *nodes, uint32_t corners) {
    uint64_t used = 0;
    uint32_t beyond = 0;
    for (uint32_t k = 0; k < corners; k++) {
        used |= taken[nodes[k]].first_64;
        beyond = taken[nodes[k]].beyond > beyond ? taken[nodes[k]].beyond : beyond;
    }
    const uint32_t colour = ~used ? (uint32_t)__builtin_ctzll(~used) : 64 + beyond;
    for (uint32_t k = 0; k < corners; k++) {
        if (colour < 64)
            taken[nodes[k]].first_64 |= (uint64_t)1 << colour;
        else
            taken[nodes[k]].beyond = beyond + 1;
    }
    return colour;
}

// Constraints of one kind. Each has `corners` nodes, all below `node_count`.
struct constraint_graph {
    const struct constraint *constraints;
    uint32_t count, corners, node_count;
};

// Returns the constraints' indices in the order of a sweep, for the caller to free. NULL when memory runs
// out.
uint32_t *colouring_order(const struct constraint_graph *graph);
