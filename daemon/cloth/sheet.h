// A cloth at rest: its mesh, its shape, and which way its threads run. Nothing here depends on the fabric.
#pragma once

#include "daemon/cloth/pattern.h"
#include "daemon/geometry/mesh.h"
#include "daemon/geometry/point.h"
#include "proto/error.h"
#include "proto/scene.h"

struct sheet {
    struct mesh mesh;
    uint32_t grid[2];     // nodes along u and v if it is a whole grid, numbered as its vertices; else zero
    double (*rest)[3];    // by node, in the world
    float *area;          // by node, in m²; never zero
    uint32_t *pieces;     // by node: the lowest node of its piece
    uint32_t (*shown)[3]; // by triangle: its vertices, as published
    float (*uvs)[3][2];   // by triangle
    point (*threads)[2];  // by triangle: unit vectors along the warp and the weft, in its plane
    float spacing;        // the typical distance between nodes
    bool *on_cut;         // by node; NULL until it is cut
    uint32_t given_vertices;
    struct added_vertex *added; // those after the given ones
    uint64_t revision;          // of the triangles
};

// False if the cloth has no area or memory runs out. Release the sheet either way.
bool sheet_create(struct sheet *sheet, const struct cloth_def *def, struct error *error);
void sheet_release(struct sheet *sheet);

// Takes over a pattern's arrays, whose added vertices begin with those that the sheet has. Old nodes keep
// their numbers. False when memory runs out, and then the sheet can only be released.
bool sheet_recut(struct sheet *sheet, struct pattern *pattern);

static inline bool sheet_is_on_cut(const struct sheet *sheet, uint32_t node) {
    return sheet->on_cut && node < sheet->mesh.node_count && sheet->on_cut[node];
}

static inline const struct added_vertex *sheet_added(const struct sheet *sheet, uint32_t vertex) {
    return &sheet->added[vertex - sheet->given_vertices];
}

// From one node to another, at rest.
static inline point sheet_span(const struct sheet *sheet, uint32_t from, uint32_t to) {
    return point_between(sheet->rest[from], sheet->rest[to]);
}

// A triangle's normal at rest, twice as long as its area.
static inline point sheet_normal(const struct sheet *sheet, uint32_t triangle) {
    const uint32_t *nodes = sheet->mesh.triangles[triangle];
    return point_cross(sheet_span(sheet, nodes[0], nodes[1]), sheet_span(sheet, nodes[0], nodes[2]));
}

// The weights that make a triangle's unit warp (first) and unit weft from its two sides that leave
// corner 0. The weft is taken square to the warp.
void sheet_thread_weights(const struct sheet *sheet, uint32_t triangle, float weights[2][2]);
