// How triangles hang together. The user gives vertices; those that coincide are one node.
#pragma once

#include "daemon/geometry/point.h"

#define NO_INDEX UINT32_MAX

// Side 3t + k is the side of triangle t that faces its corner k, from corner k + 1 to corner k + 2.
// Where more than two triangles meet, each pair of them has an edge of its own.
struct edge {
    uint32_t nodes[2]; // in the direction of sides[0]
    uint32_t sides[2]; // the second is NO_INDEX on a border
};

struct mesh_repairs {
    uint32_t welded_vertices, loose_vertices;
    uint32_t degenerate_faces, doubled_faces, flipped_faces;
    uint32_t branching_edges; // shared by more than two faces
};

struct mesh {
    uint32_t vertex_count, node_count, triangle_count, edge_count;
    uint32_t *node_of_vertex;
    uint32_t *vertex_of_node; // the first of its vertices
    uint32_t (*triangles)[3]; // nodes
    uint32_t (
        *given_corners)[3]; // where each corner stood in the given triangles, as 3t + k, until they change
    uint32_t (*triangle_edges)[3]; // by side
    uint32_t *severed; // by triangle, a bit for each side that is joined to no other; NULL if none is cut
    struct edge *edges;
    uint32_t two_sided_count; // a collider's last so many triangles are pairs, back to back
    bool closed;              // it has no border or, from mesh_repair_collider(), it is a solid
    struct mesh_repairs repairs;
};

// Welds the vertices, drops faces that are degenerate or doubled, winds each piece one way, and numbers
// the nodes so that neighbours are near in memory. False when memory runs out; release it either way.
bool mesh_repair(struct mesh *mesh, const double (*vertices)[3], uint32_t vertex_count,
                 const uint32_t (*triangles)[3], uint32_t triangle_count);

// The same for a collider or a pin's shape, which is `closed` just when smoke takes it for a solid. If it
// needs its doubled faces for that, as solids that share a wall do, they are kept as `two_sided_count` says.
// A point is inside where a ray's signed count of crossings is not zero. The other faces of a connected
// solid all face out or all face in, which the sign of its volume tells.
bool mesh_repair_collider(struct mesh *mesh, const double (*vertices)[3], uint32_t vertex_count,
                          const uint32_t (*triangles)[3], uint32_t triangle_count);

// Whether a face with these two sides is too thin to have a direction.
bool mesh_face_is_degenerate(point first, point second);

// A grid of nu by nv nodes, one for each vertex. False when memory runs out; release it either way.
bool mesh_grid(struct mesh *mesh, uint32_t nu, uint32_t nv);

// Finds the edges of the triangles as they stand. False when memory runs out.
bool mesh_link(struct mesh *mesh);

// For each node, the lowest node of its piece, on the heap; NULL when memory runs out.
uint32_t *mesh_pieces(const struct mesh *mesh);

void mesh_release(struct mesh *mesh);

// Corner or side k + turn of the same triangle, for 3t + k.
static inline uint32_t corner_turned(uint32_t corner, uint32_t turn) {
    return corner - corner % 3 + (corner + turn) % 3;
}

// The node at corner k + turn, for side or corner 3t + k.
static inline uint32_t mesh_node(const struct mesh *mesh, uint32_t side, uint32_t turn) {
    return mesh->triangles[side / 3][(side + turn) % 3];
}

// Whether the two triangles of an inner edge are wound the same way.
static inline bool mesh_edge_agrees(const struct mesh *mesh, const struct edge *edge) {
    return mesh_node(mesh, edge->sides[1], 1) == edge->nodes[1];
}
