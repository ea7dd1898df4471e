// A cloth at rest: its mesh, its shape, and which way its threads run. Nothing here depends on the fabric.
#pragma once

#include "daemon/cloth/particles/pattern.h"
#include "daemon/geometry/mesh.h"
#include "daemon/geometry/point.h"
#include "proto/error.h"
#include "proto/scene.h"

struct rest_mesh {
    struct mesh mesh;
    uint32_t grid[2];       // nodes along u and v if it is a whole grid, numbered as its vertices; else zero
    double (*positions)[3]; // by node, in the world
    float *area;            // by node, in m²; never zero
    uint32_t *pieces;       // by node: the lowest node of its piece
    uint32_t (*shown)[3];   // by triangle: its vertices, as published
    float (*uvs)[3][2];     // by triangle
    point (*threads)[2];    // by triangle: unit vectors along the warp and the weft, in its plane
    float spacing;          // the typical distance between nodes
    bool *on_cut;           // by node; NULL until it is cut
    uint32_t given_vertices;
    struct added_vertex *added; // those after the given ones
    uint64_t revision;          // of the triangles
};

// False if the cloth has no area or memory runs out. Release the rest mesh either way.
bool rest_mesh_create(struct rest_mesh *rest, const struct cloth_def *def, struct error *error);
void rest_mesh_release(struct rest_mesh *rest);

// Takes over a pattern's arrays, whose added vertices begin with those that the rest mesh has. Old nodes keep
// their numbers. False when memory runs out, and then the rest mesh can only be released.
bool rest_mesh_recut(struct rest_mesh *rest, struct pattern *pattern);

static inline bool rest_mesh_is_on_cut(const struct rest_mesh *rest, uint32_t node) {
    return rest->on_cut && node < rest->mesh.node_count && rest->on_cut[node];
}

static inline const struct added_vertex *rest_mesh_added(const struct rest_mesh *rest, uint32_t vertex) {
    return &rest->added[vertex - rest->given_vertices];
}

// From one node to another, at rest.
static inline point rest_mesh_span(const struct rest_mesh *rest, uint32_t from, uint32_t to) {
    return point_between(rest->positions[from], rest->positions[to]);
}

// A triangle's normal at rest, twice as long as its area.
static inline point rest_mesh_normal(const struct rest_mesh *rest, uint32_t triangle) {
    const uint32_t *nodes = rest->mesh.triangles[triangle];
    return point_cross(rest_mesh_span(rest, nodes[0], nodes[1]), rest_mesh_span(rest, nodes[0], nodes[2]));
}

// The weights that make a triangle's unit warp (first) and unit weft from its two sides that leave
// corner 0. The weft is taken square to the warp.
void rest_mesh_thread_weights(const struct rest_mesh *rest, uint32_t triangle, float weights[2][2]);
