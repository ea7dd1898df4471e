// A triangle mesh read from a file, with its vertices in the file's order.
#pragma once

#include "client/lib/client.h"
#include "client/lib/vector.h"

// What to take from a file. All zero is the whole mesh, as a viewer would first show it.
struct mesh_options {
    const char *node; // of a glTF file: only the nodes with such a name, and those below them
    bool is_skinned;  // a glTF file's mesh as it is bound, with its joints and weights
    bool has_colours;
};

struct mesh {
    struct mesh_options options;
    struct vector positions; // float[3]
    struct vector triangles; // uint32_t[3]
    struct vector uvs;       // float[3][2] for each triangle; zero where the file gives none
    bool has_uvs;
    struct vector joints, weights; // uint32_t[4] and float[4], for each vertex or for none
    struct vector colours;         // float[4], from 0 to 1
};

struct corner {
    uint32_t vertex;
    float uv[2];
};

// A uv that is not finite marks a face with no texture, and becomes zero.
struct corner corner_of(uint32_t vertex, const double uv[2]);

// Whether two of a triangle's corners are one vertex, as where strips are joined.
bool corners_repeat(const struct corner corners[3]);

void mesh_destroy(struct mesh *mesh);

// For the formats' readers, which add the file and line to the error. False on failure.
bool mesh_add_vertex(struct mesh *mesh, const double position[3], struct simd_error *error);
bool mesh_add_colour(struct mesh *mesh, const double colour[4], struct simd_error *error);
bool mesh_add_triangle(struct mesh *mesh, const struct corner *a, const struct corner *b,
                       const struct corner *c, struct simd_error *error);
