// A mesh of any fineness that a cloth carries. Each vertex is bound to the nearest point of the cloth's rest
// shape, so the binding follows from the scene and the cuts alone.
#pragma once

#include "daemon/backend/device.h"
#include "daemon/cloth/particles/rest_mesh.h"
#include "kernels/cloth/publish.h"

// Zero for a cloth without one.
struct render_mesh {
    uint32_t vertex_count, triangle_count;
    struct carried_vertex *vertices; // on the device
    uint32_t (*triangles)[3];
    float (*uvs)[3][2]; // NULL if it has none
};

// The most vertices, and the most triangles, that it gains as cuts bring its cloth to so many vertices.
uint32_t render_mesh_room(const struct mesh_def *mesh, size_t given_vertices, size_t cloth_vertices);

// Binds it anew. False when memory runs out.
bool render_mesh_bind(struct render_mesh *render, const struct rest_mesh *rest, const struct cloth_def *def,
                      struct device *device);
void render_mesh_release(struct render_mesh *render, struct device *device);
