// Triangles to draw, as a list of corners in metres, and the shapes that they are made from.
#pragma once

#include "client/lib/client.h"
#include "client/lib/vector.h"
#include "client/simview/drawing/space.h"

struct vertex {
    vec position, normal;
    float uv[2];
    float strain; // above 0 where it is to be shown in place of the colour
    float seam;   // 1 at a vertex that is sewn
};

// Each appends to a vector of struct vertex, wound anticlockwise from outside, and is false if memory ran
// out.
bool surface_add_box(struct vector *vertices, vec size);
bool surface_add_capsule(struct vector *vertices, float radius, float length);
bool surface_add_square(struct vector *vertices, vec centre, vec normal, float half_side, vec uv_origin,
                        float uv_metres);

// Creases stay sharp. Triangles that name no vertex are left out, here and below.
bool surface_add_mesh(struct vector *vertices, const struct simd_field *positions,
                      const struct simd_field *triangles);

struct cloth_surface {
    const struct simd_field *positions, *triangles;
    const struct simd_field *normals, *uvs, *strain, *sewn; // may be NULL
};

// The front is the side that the normals point to. The uvs are scaled to repeat a pattern.
bool surface_add_cloth(struct vector *vertices, const struct cloth_surface *cloth);

// Moves vertices by a pose: a position and then a quaternion.
void surface_place(struct vertex *vertices, size_t count, const float pose[7]);

// Makes a closed surface face inwards, whichever way it faced.
void surface_turn_inwards(struct vertex *vertices, size_t count);
