// Ties a cloth's vertices to a collider. Each has a frame that moves with the collider, and a place in that
// frame. On a collider with a skeleton the frame is a blend of joints, as for the nearest point of its mesh.
// On another mesh it is that of the nearest triangle, and on any other shape the collider's own.
#pragma once

#include "daemon/cloth/particles/cloth.h"
#include "daemon/geometry/collider.h"
#include "proto/affine.h"

struct bound_vertex {
    uint32_t ids[4]; // joints, or else the three vertices of a triangle
    float weights[4];
    float place[3], normal[3]; // in its frame; the normal points away from the collider
};

// A collider as the present step begins (0) or ends (1).
struct posed_collider {
    const struct collider *collider;
    int end;
    struct affine pose;
};

struct posed_collider collider_at(const struct collider *collider, int end);

// From the vertex's frame to the world.
struct affine bound_frame(const struct bound_vertex *vertex, const struct posed_collider *view);

// The frame of the skeleton's first joint, or else the collider's own.
struct affine root_frame(const struct posed_collider *view);

// Binds the cloth's vertices where `host` has them, to the collider as the next step begins. `mesh` is that
// collider's definition. False when memory runs out.
bool binding_create(struct bound_vertex *vertices, const struct cloth *cloth, const struct collider *collider,
                    const struct mesh_def *mesh);

// Binds those from `first` on, which cuts have made, between their parents.
void binding_extend(struct bound_vertex *vertices, uint32_t first, const struct rest_mesh *rest,
                    const struct collider *collider);
