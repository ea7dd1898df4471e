// Mesh repair: turns a triangle soup, as files hold it, into a welded mesh with consistent winding.
#include "daemon/geometry/mesh.h"

#include "daemon/geometry/order.h"
#include "daemon/geometry/patches.h"
#include "daemon/geometry/point.h"
#include "daemon/geometry/weld.h"
#include "daemon/list.h"

#define SLIVER_SHARE 1e-5f // a face is degenerate if its height is at most this share of its longest side

// A mesh as it was given, and what welding found in it.
struct soup {
    const double (*vertices)[3];
    const uint32_t (*triangles)[3];
    uint32_t vertex_count, triangle_count;
    struct weld weld;
};

bool mesh_face_is_degenerate(point first, point second) {
    const float longest_squared = greater(greater(point_dot(first, first), point_dot(second, second)),
                                          point_dot(second - first, second - first));
    return !(point_length(point_cross(first, second)) > SLIVER_SHARE * longest_squared);
}

static bool is_degenerate(const struct mesh *mesh, const struct soup *soup, uint32_t face) {
    const double *corners[3];
    for (int k = 0; k < 3; k++)
        corners[k] = soup->vertices[mesh->vertex_of_node[mesh->node_of_vertex[soup->triangles[face][k]]]];
    return mesh_face_is_degenerate(point_between(corners[0], corners[1]),
                                   point_between(corners[0], corners[2]));
}

static void keep_face(struct mesh *mesh, const struct soup *soup, uint32_t face) {
    for (uint32_t k = 0; k < 3; k++) {
        mesh->triangles[mesh->triangle_count][k] = mesh->node_of_vertex[soup->triangles[face][k]];
        mesh->given_corners[mesh->triangle_count][k] = 3 * face + k;
    }
    mesh->triangle_count++;
}

// Keeps each face that is neither degenerate nor doubled, nor marked in `is_wall`, which may be NULL.
static void keep_sound_faces(struct mesh *mesh, const struct soup *soup, const bool *is_wall) {
    for (uint32_t face = 0; face < soup->triangle_count; face++) {
        if (is_degenerate(mesh, soup, face))
            mesh->repairs.degenerate_faces++;
        else if (soup->weld.original_face.items[face] != face)
            mesh->repairs.doubled_faces++;
        else if (!is_wall || !is_wall[face])
            keep_face(mesh, soup, face);
    }
}

static void flip(uint32_t corners[3]) {
    const uint32_t second = corners[1];
    corners[1] = corners[2];
    corners[2] = second;
}

static void flip_face(struct mesh *mesh, uint32_t face) {
    flip(mesh->triangles[face]);
    flip(mesh->given_corners[face]);
    mesh->repairs.flipped_faces++;
}

// Lists the faces connected to `seed` in `piece`, breadth first, and returns their count. `winding` gets +1
// for a face that is wound like the seed, and -1 for any other.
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
            if ((winding[piece[k]] > 0) != (votes >= 0))
                flip_face(mesh, piece[k]);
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

// Welds the vertices into nodes, and allocates the mesh's triangles.
static bool weld_nodes(struct mesh *mesh, struct soup *soup, enum weld_kind kind) {
    *mesh = (struct mesh){.vertex_count = soup->vertex_count};
    struct weld *weld = &soup->weld;
    if (!NEW(mesh->node_of_vertex, soup->vertex_count) || !NEW(mesh->vertex_of_node, soup->vertex_count) ||
        !NEW(mesh->triangles, soup->triangle_count) || !NEW(mesh->given_corners, soup->triangle_count) ||
        !weld_mesh(weld, kind, soup->vertices, soup->vertex_count, soup->triangles, soup->triangle_count))
        return false;
    mesh->node_count = (uint32_t)weld->vertex_of_node.count;
    mesh->repairs.welded_vertices = mesh->vertex_count - mesh->node_count;
    for (uint32_t vertex = 0; vertex < mesh->vertex_count; vertex++)
        mesh->node_of_vertex[vertex] = weld->node_of_vertex.items[vertex];
    for (uint32_t node = 0; node < mesh->node_count; node++)
        mesh->vertex_of_node[node] = weld->vertex_of_node.items[node];
    return patches_renumber(mesh, soup->vertices);
}

bool mesh_repair(struct mesh *mesh, const double (*vertices)[3], uint32_t vertex_count,
                 const uint32_t (*triangles)[3], uint32_t triangle_count) {
    struct soup soup = {vertices, triangles, vertex_count, .triangle_count = triangle_count};
    const bool is_welded = weld_nodes(mesh, &soup, WELD_CLOTH);
    if (is_welded)
        keep_sound_faces(mesh, &soup, NULL);
    weld_release(&soup.weld);
    return is_welded && mesh_link(mesh) && wind_alike(mesh) && count_loose(mesh);
}

// A wall is a face that is given an even number of times, as where two solids touch. This marks the first
// copy of each. Without their walls, such solids form the one closed surface of their union.
static void mark_walls(const struct soup *soup, bool *is_wall) {
    for (uint32_t face = 0; face < soup->triangle_count; face++) {
        const uint32_t original = soup->weld.original_face.items[face];
        is_wall[original] = original != face && !is_wall[original];
    }
}

// Whether two faces with the same three nodes have the same winding.
static bool are_wound_alike(const uint32_t a[3], const uint32_t b[3]) {
    const int start = b[0] == a[0] ? 0 : b[1] == a[0] ? 1 : 2;
    return b[(start + 1) % 3] == a[1];
}

// Appends each wall as two faces back to back, which cancel in the winding number. Walls cannot be left out,
// since a two-sided fin on a solid counts as one too, and must stop cloth.
static bool keep_walls(struct mesh *mesh, const struct soup *soup, bool *is_wall) {
    for (uint32_t face = 0; face < soup->triangle_count; face++) {
        const uint32_t original = soup->weld.original_face.items[face], front = mesh->triangle_count;
        if (original == face || !is_wall[original] || is_degenerate(mesh, soup, original) ||
            is_degenerate(mesh, soup, face))
            continue;
        is_wall[original] = false;
        keep_face(mesh, soup, original);
        keep_face(mesh, soup, face);
        if (are_wound_alike(mesh->triangles[front], mesh->triangles[front + 1]))
            flip_face(mesh, front + 1);
        mesh->two_sided_count += 2;
        mesh->repairs.doubled_faces--;
    }
    return mesh_link(mesh);
}

bool mesh_repair_collider(struct mesh *mesh, const double (*vertices)[3], uint32_t vertex_count,
                          const uint32_t (*triangles)[3], uint32_t triangle_count) {
    struct soup soup = {vertices, triangles, vertex_count, .triangle_count = triangle_count};
    bool *is_wall = NULL;
    bool done =
        weld_nodes(mesh, &soup, WELD_COLLIDER) && (!soup.weld.needs_doubles || NEW(is_wall, triangle_count));
    if (is_wall)
        mark_walls(&soup, is_wall);
    if (done)
        keep_sound_faces(mesh, &soup, is_wall);
    // An oriented surface keeps its winding. Where solids touch along an edge, mesh_link() may pair a face
    // of one with a face of the other, and wind_alike() would then turn one of them inside out.
    done = done && mesh_link(mesh) &&
           (weld_closure_of(mesh->triangles, mesh->triangle_count) == CLOSURE_ORIENTED || wind_alike(mesh)) &&
           (!is_wall || keep_walls(mesh, &soup, is_wall)) && count_loose(mesh);
    mesh->closed =
        soup.weld.closure != CLOSURE_OPEN; // even if dropping a sliver has left a border of no area
    free(is_wall);
    weld_release(&soup.weld);
    return done;
}
