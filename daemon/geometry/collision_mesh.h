// A shape that is given as a mesh: repaired, and in a BVH.
#pragma once

#include "daemon/geometry/bvh.h"
#include "proto/scene.h"

struct collision_mesh {
    struct mesh mesh;
    struct bvh bvh;
};

// A vertex in the shape's own frame.
static inline point mesh_def_vertex(const struct mesh_def *def, uint32_t vertex) {
    return point_of_floats((const float *)mesh_def_points(def)->data + 3 * (size_t)vertex) *
           point_of(def->scale);
}

// A mesh with a skeleton is a figure, which is solid even if it has holes.
static inline bool mesh_def_is_figure(const struct mesh_def *def) {
    return def->matrices.rows > 0;
}

// With its holes filled.
static inline uint32_t mesh_def_most_triangles(const struct mesh_def *def) {
    return def->triangles.rows * (mesh_def_is_figure(def) ? 2 : 1);
}

// The vertices times the scale. The second puts them on the heap, and is NULL when memory runs out.
void mesh_def_scale_vertices(const struct mesh_def *def, double (*vertices)[3]);
double (*mesh_def_vertices(const struct mesh_def *def))[3];

// 1 if a closed mesh's normals point out of it with its vertices in these places, else -1.
float mesh_outward(const struct mesh *mesh, const point *vertices);

// With `is_fitted`, its BVH can be asked about points in the shape's own frame. False when memory runs out;
// release it either way.
bool collision_mesh_create(struct collision_mesh *shape, const struct mesh_def *def, bool is_fitted);
void collision_mesh_release(struct collision_mesh *shape);
