// mesh_repair(): from a mesh as files hold them to one that solvers can trust.
#include "daemon/geometry/mesh.h"

#include "daemon/geometry/order.h"
#include "daemon/geometry/point.h"
#include "daemon/list.h"

#include <string.h>

#define WELD_SHARE 1e-6f   // of the mesh's diagonal: vertices closer than this differ only by rounding
#define SLIVER_SHARE 1e-5f // of a face's longest side: a face lower than this has no direction
enum { CELL_WELDS = 16 };  // a hash cell's width, in weld distances

struct welder {
    const double (*vertices)[3];
    float distance;
    uint32_t *heads, *next; // chains of the nodes in each bucket
    uint32_t bucket_mask;
};

// The bucket of the cell that holds a vertex, after the vertex is moved by `shift` weld distances.
static uint32_t bucket_of(const struct welder *welder, uint32_t vertex, const int shift[3]) {
    uint64_t hash = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double steps = (welder->vertices[vertex][axis] - welder->vertices[0][axis]) / welder->distance;
        hash = (hash + (uint64_t)llround((steps + shift[axis]) / CELL_WELDS)) * 0x9e3779b97f4a7c15;
        hash ^= hash >> 29;
    }
    return (uint32_t)hash & welder->bucket_mask;
}

static uint32_t find_twin(const struct welder *welder, const struct mesh *mesh, uint32_t vertex) {
    uint32_t searched = NO_INDEX;
    for (int corner = 0; corner < 8; corner++) {
        const int shift[3] = {corner & 1 ? 1 : -1, corner & 2 ? 1 : -1, corner & 4 ? 1 : -1};
        const uint32_t bucket = bucket_of(welder, vertex, shift);
        for (uint32_t node = bucket == searched ? NO_INDEX : welder->heads[bucket]; node != NO_INDEX;
             node = welder->next[node]) {
            const point apart =
                point_between(welder->vertices[vertex], welder->vertices[mesh->vertex_of_node[node]]);
            if (point_length(apart) <= welder->distance)
                return node;
        }
        searched = bucket;
    }
    return NO_INDEX;
}

static bool weld(struct mesh *mesh, const double (*vertices)[3], float distance) {
    struct welder welder = {vertices, greater(distance, 1e-30f), .bucket_mask = 1};
    while (welder.bucket_mask < mesh->vertex_count)
        welder.bucket_mask = 2 * welder.bucket_mask + 1;
    const bool have_memory =
        NEW(welder.heads, welder.bucket_mask + 1) && NEW(welder.next, mesh->vertex_count);
    if (have_memory)
        memset(welder.heads, 0xff, (welder.bucket_mask + 1) * sizeof *welder.heads);
    for (uint32_t vertex = 0; have_memory && vertex < mesh->vertex_count; vertex++) {
        uint32_t node = find_twin(&welder, mesh, vertex);
        if (node == NO_INDEX) {
            uint32_t *head = &welder.heads[bucket_of(&welder, vertex, (int[3]){0})];
            node = mesh->node_count++;
            mesh->vertex_of_node[node] = vertex;
            welder.next[node] = *head;
            *head = node;
        }
        mesh->node_of_vertex[vertex] = node;
    }
    mesh->repairs.welded_vertices = mesh->vertex_count - mesh->node_count;
    free(welder.heads);
    free(welder.next);
    return have_memory;
}

// Numbers the nodes in slabs along the longest axis: threads then share a pass by slabs, and rarely
// touch the same nodes.
static bool renumber(struct mesh *mesh, const double (*vertices)[3], struct box bounds) {
    const int axis = box_longest_axis(bounds);
    const float length = bounds.high[axis] - bounds.low[axis] + 1e-30f;
    uint32_t *slabs, *renumbered = NULL;
    bool done = NEW(slabs, mesh->vertex_count) && NEW(renumbered, mesh->node_count);
    for (uint32_t vertex = 0; done && vertex < mesh->vertex_count; vertex++) {
        const float along = point_between(vertices[0], vertices[vertex])[axis] - bounds.low[axis];
        slabs[vertex] = (uint32_t)(within_unit(along / length) * (float)mesh->node_count);
    }
    done = done && order_by_key(mesh->vertex_of_node, mesh->node_count, slabs, 1, mesh->node_count + 1);
    for (uint32_t node = 0; done && node < mesh->node_count; node++)
        renumbered[mesh->node_of_vertex[mesh->vertex_of_node[node]]] = node;
    for (uint32_t vertex = 0; done && vertex < mesh->vertex_count; vertex++)
        mesh->node_of_vertex[vertex] = renumbered[mesh->node_of_vertex[vertex]];
    free(slabs);
    free(renumbered);
    return done;
}

bool mesh_face_is_degenerate(point first, point second) {
    const float longest_squared = greater(greater(point_dot(first, first), point_dot(second, second)),
                                          point_dot(second - first, second - first));
    return !(point_length(point_cross(first, second)) > SLIVER_SHARE * longest_squared);
}

static bool is_degenerate(const struct mesh *mesh, const double (*vertices)[3], const uint32_t nodes[3]) {
    const double *first = vertices[mesh->vertex_of_node[nodes[0]]];
    return mesh_face_is_degenerate(point_between(first, vertices[mesh->vertex_of_node[nodes[1]]]),
                                   point_between(first, vertices[mesh->vertex_of_node[nodes[2]]]));
}

// Marks each face that has the same three nodes as an earlier one.
static bool mark_doubles(const struct mesh *mesh, uint32_t count, bool *doubled) {
    uint32_t(*sorted)[3] = NULL, *order = order_create(count);
    bool done = order && NEW(sorted, count);
    for (uint32_t face = 0; done && face < count; face++) {
        const uint32_t a = mesh->triangles[face][0], b = mesh->triangles[face][1],
                       c = mesh->triangles[face][2];
        sorted[face][(a > b) + (a > c)] = a;
        sorted[face][(b >= a) + (b > c)] = b;
        sorted[face][(c >= a) + (c >= b)] = c;
    }
    for (int k = 0; k < 3; k++)
        done = done && order_by_key(order, count, &sorted[0][k], 3, mesh->node_count);
    for (uint32_t k = 1; done && k < count; k++)
        doubled[order[k]] = memcmp(sorted[order[k]], sorted[order[k - 1]], sizeof *sorted) == 0;
    free(order);
    free(sorted);
    return done;
}

static bool keep_sound_faces(struct mesh *mesh, const double (*vertices)[3], const uint32_t (*given)[3],
                             uint32_t count) {
    for (uint32_t face = 0; face < count; face++)
        for (int k = 0; k < 3; k++)
            mesh->triangles[face][k] = mesh->node_of_vertex[given[face][k]];
    bool *doubled;
    const bool done = NEW(doubled, count) && mark_doubles(mesh, count, doubled);
    for (uint32_t face = 0; done && face < count; face++) {
        if (is_degenerate(mesh, vertices, mesh->triangles[face])) {
            mesh->repairs.degenerate_faces++;
        } else if (doubled[face]) {
            mesh->repairs.doubled_faces++;
        } else {
            for (uint32_t k = 0; k < 3; k++) {
                mesh->triangles[mesh->triangle_count][k] = mesh->triangles[face][k];
                mesh->given_corners[mesh->triangle_count][k] = 3 * face + k;
            }
            mesh->triangle_count++;
        }
    }
    free(doubled);
    return done;
}

static void flip(uint32_t corners[3]) {
    const uint32_t second = corners[1];
    corners[1] = corners[2];
    corners[2] = second;
}

// Walks the piece of `seed` into `piece`, giving each face +1 if it is wound as the seed and else -1.
static uint32_t walk_piece(const struct mesh *mesh, uint32_t seed, int8_t *winding, uint32_t *piece) {
    uint32_t count = 0;
    winding[piece[count++] = seed] = 1;
    for (uint32_t visited = 0; visited < count; visited++)
        for (int k = 0; k < 3; k++) {
            const uint32_t face = piece[visited];
            const struct edge *edge = &mesh->edges[mesh->triangle_edges[face][k]];
            const uint32_t other = edge->sides[edge->sides[0] / 3 == face] / 3;
            if (edge->sides[1] != NO_INDEX && !winding[other])
                winding[piece[count++] = other] =
                    (int8_t)(mesh_edge_agrees(mesh, edge) ? winding[face] : -winding[face]);
        }
    return count;
}

// Each piece takes the winding that most of its faces have.
static bool wind_alike(struct mesh *mesh) {
    int8_t *winding;
    uint32_t *piece = NULL;
    const bool have_memory = NEW(winding, mesh->triangle_count) && NEW(piece, mesh->triangle_count);
    for (uint32_t seed = 0; have_memory && seed < mesh->triangle_count; seed++) {
        const uint32_t count = winding[seed] ? 0 : walk_piece(mesh, seed, winding, piece);
        int64_t votes = 0;
        for (uint32_t k = 0; k < count; k++)
            votes += winding[piece[k]];
        for (uint32_t k = 0; k < count; k++)
            if ((winding[piece[k]] > 0) != (votes >= 0)) {
                flip(mesh->triangles[piece[k]]);
                flip(mesh->given_corners[piece[k]]);
                mesh->repairs.flipped_faces++;
            }
    }
    free(winding);
    free(piece);
    return have_memory && (mesh->repairs.flipped_faces == 0 || mesh_link(mesh));
}

static bool count_loose(struct mesh *mesh) {
    bool *used;
    if (!NEW(used, mesh->node_count))
        return false;
    for (uint32_t corner = 0; corner < 3 * mesh->triangle_count; corner++)
        used[mesh_node(mesh, corner, 0)] = true;
    for (uint32_t vertex = 0; vertex < mesh->vertex_count; vertex++)
        mesh->repairs.loose_vertices += !used[mesh->node_of_vertex[vertex]];
    free(used);
    return true;
}

bool mesh_repair(struct mesh *mesh, const double (*vertices)[3], uint32_t vertex_count,
                 const uint32_t (*triangles)[3], uint32_t triangle_count) {
    *mesh = (struct mesh){.vertex_count = vertex_count};
    struct box bounds = box_empty();
    for (uint32_t vertex = 0; vertex < vertex_count; vertex++)
        bounds = box_with(bounds, point_between(vertices[0], vertices[vertex]));
    return NEW(mesh->node_of_vertex, vertex_count) && NEW(mesh->vertex_of_node, vertex_count) &&
           NEW(mesh->triangles, triangle_count) && NEW(mesh->given_corners, triangle_count) &&
           weld(mesh, vertices, WELD_SHARE * point_length(bounds.high - bounds.low)) &&
           renumber(mesh, vertices, bounds) && keep_sound_faces(mesh, vertices, triangles, triangle_count) &&
           mesh_link(mesh) && wind_alike(mesh) && count_loose(mesh);
}
