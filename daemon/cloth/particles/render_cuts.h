// Divides the triangles of a render mesh where cuts in its cloth cross them.
#pragma once

#include "daemon/cloth/particles/rest_mesh.h"

// A render mesh as it lies on a cloth at rest. Places are measured from the cloth's first node.
struct render_layout {
    const struct rest_mesh *rest;
    point *nodes;
    uint32_t vertex_count, triangle_count;
    point *places, *normals; // by vertex
    uint32_t *hosts;         // by vertex: the cloth's triangle that carries it
    uint32_t (*triangles)[3];
    float (*uvs)[3][2]; // by triangle; may be NULL
};

// Appends vertices on both lips of each cut, and triangles between them. The arrays have room for `room` more
// of each. A triangle for which none is left collapses to nothing.
void render_layout_follow_cuts(struct render_layout *layout, uint32_t room);
