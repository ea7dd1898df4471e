// A shape that is given as a mesh: repaired, and in a tree.
#pragma once

#include "daemon/geometry/body.h"
#include "proto/scene.h"

struct hull {
    struct mesh mesh;
    struct body body; // at the scaled positions in its own frame, until its owner moves it
    float outward;    // 1 if a closed mesh's normals point out of it, else -1
};

// A vertex in the shape's own frame.
static inline point mesh_def_vertex(const struct mesh_def *def, uint32_t vertex) {
    return point_of_floats((const float *)def->positions.data + 3 * (size_t)vertex) * point_of(def->scale);
}

// The vertices times the scale, on the heap; NULL when memory runs out.
double (*mesh_def_vertices(const struct mesh_def *def))[3];

// The hull must not move in memory. False when memory runs out; release it either way.
bool hull_create(struct hull *hull, const struct mesh_def *def);
void hull_release(struct hull *hull);
