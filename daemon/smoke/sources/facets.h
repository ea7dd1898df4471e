// The triangles of a mesh that the smoke draws, and whether they enclose anything.
#pragma once

#include "daemon/geometry/weld.h"
#include "daemon/smoke/grid/coords.h"
#include "daemon/smoke/grid/device_list.h"
#include "proto/scene.h"

// Zero is that of no mesh.
struct facets {
    struct device_list triangles; // uint32_t[3]
    enum closure closure;
    LIST(coords) vertices; // scaled, as cloth welds them too
    struct weld weld;
    uint64_t positions_revision, triangles_revision;
    double scale[3];
};

size_t facets_footprint(const struct mesh_def *mesh);

// Drops doubled triangles, unless the mesh is closed only with them, as solids that share a wall are. Costs
// nothing if the mesh is the last call's, and allocates nothing if it has only deformed. False when memory
// runs out.
bool facets_find(struct facets *facets, const struct mesh_def *mesh);

void facets_free(struct facets *facets);
