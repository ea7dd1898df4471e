// The triangles of a mesh that the smoke draws, and whether they enclose anything. A mesh may deform in
// every step, so this goes by hashes of the vertices' places, with no sort and no new memory.
#pragma once

#include "daemon/smoke/cell_map.h"
#include "proto/scene.h"

enum closure {
    CLOSURE_OPEN,     // a shell, with no inside
    CLOSURE_ORIENTED, // inside where the winding number is not zero
    CLOSURE_MIXED,    // its triangles disagree about the outside, so inside where that number is odd
};

// Zero is that of no mesh.
struct facets {
    struct batch triangles; // uint32_t[3]
    enum closure closure;
    BATCH_OF(uint64_t) seen;      // a hash table of the triangles, in which zero is a free slot
    BATCH_OF(uint64_t) node_keys; // by vertex; equal for those that are welded
    struct cell_map places;       // from a cell of the welding lattice to its node
    uint64_t positions_revision, triangles_revision;
};

size_t facets_footprint(const struct mesh_def *mesh);

// Drops doubled triangles, unless the mesh is closed only with them, as solids that share a wall are. Costs
// nothing if the mesh is the last call's. False when memory runs out.
bool facets_find(struct facets *facets, const struct mesh_def *mesh);

void facets_free(struct facets *facets);
