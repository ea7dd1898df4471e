#include "daemon/smoke/sources/facets.h"

#include "daemon/geometry/collision_mesh.h"

#include <string.h>

typedef uint32_t corners[3];

size_t facets_footprint(const struct mesh_def *mesh) {
    return mesh->triangles.rows * sizeof(corners) + mesh->positions.rows * sizeof(coords) +
           weld_footprint(mesh->positions.rows, mesh->triangles.rows);
}

static bool is_current(const struct facets *facets, const struct mesh_def *mesh) {
    return facets->positions_revision == mesh->positions.revision &&
           facets->triangles_revision == mesh->triangles.revision && facets->scale[0] == mesh->scale[0] &&
           facets->scale[1] == mesh->scale[1] && facets->scale[2] == mesh->scale[2];
}

static bool weld_scaled(struct facets *facets, const struct mesh_def *mesh) {
    if (!LIST_RESERVE(&facets->vertices, mesh->positions.rows))
        return false;
    mesh_def_scale_vertices(mesh, facets->vertices.items);
    return weld_mesh(&facets->weld, WELD_COLLIDER, facets->vertices.items, mesh->positions.rows,
                     mesh->triangles.data, mesh->triangles.rows);
}

bool facets_find(struct facets *facets, const struct mesh_def *mesh) {
    if (is_current(facets, mesh))
        return true;
    if (!device_list_reserve(&facets->triangles, mesh->triangles.rows, sizeof(corners)) ||
        !weld_scaled(facets, mesh))
        return false;
    const corners *given = mesh->triangles.data;
    corners *kept = facets->triangles.items;
    uint32_t count = 0;
    for (uint32_t face = 0; face < mesh->triangles.rows; face++)
        if (facets->weld.needs_doubles || facets->weld.original_face.items[face] == face)
            memcpy(kept[count++], given[face], sizeof *kept);
    facets->triangles.count = count;
    facets->closure = facets->weld.closure;
    facets->positions_revision = mesh->positions.revision;
    facets->triangles_revision = mesh->triangles.revision;
    memcpy(facets->scale, mesh->scale, sizeof facets->scale);
    return true;
}

void facets_free(struct facets *facets) {
    free(facets->triangles.items);
    free(facets->vertices.items);
    weld_release(&facets->weld);
}
