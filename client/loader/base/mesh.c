#include "client/loader/base/mesh.h"

#include "client/lib/failure.h"
#include "proto/limits.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

void mesh_destroy(struct mesh *mesh) {
    free(mesh->positions.items);
    free(mesh->triangles.items);
    free(mesh->uvs.items);
    free(mesh->joints.items);
    free(mesh->weights.items);
    free(mesh->colours.items);
}

struct corner corner_of(uint32_t vertex, const double uv[2]) {
    const bool is_finite = fabs(uv[0]) <= FLT_MAX && fabs(uv[1]) <= FLT_MAX;
    return is_finite ? (struct corner){vertex, {(float)uv[0], (float)uv[1]}}
                     : (struct corner){.vertex = vertex};
}

bool corners_repeat(const struct corner corners[3]) {
    return corners[0].vertex == corners[1].vertex || corners[1].vertex == corners[2].vertex ||
           corners[2].vertex == corners[0].vertex;
}

bool mesh_add_vertex(struct mesh *mesh, const double position[3], struct simd_error *error) {
    if (mesh->positions.count == MAX_NODES)
        return FAILURE(error, ERROR_LIMIT, "more than %d vertices", MAX_NODES);
    float rounded[3];
    for (int axis = 0; axis < 3; axis++) {
        if (!(fabs(position[axis]) <= FLT_MAX))
            return FAILURE(error, ERROR_INVALID, "a vertex is not finite");
        rounded[axis] = (float)position[axis];
    }
    return vector_append(&mesh->positions, rounded, sizeof rounded, 1) || FAILURE_OUT_OF_MEMORY(error);
}

bool mesh_add_colour(struct mesh *mesh, const double colour[4], struct simd_error *error) {
    const double rounding = 1e-3;
    float channels[4];
    for (int k = 0; k < 4; k++) {
        if (!(colour[k] >= -rounding && colour[k] <= 1 + rounding))
            return FAILURE(error, ERROR_INVALID, "a vertex's colour has %g, which is not from 0 to 1",
                           colour[k]);
        channels[k] = (float)fmin(fmax(colour[k], 0), 1);
    }
    return vector_append(&mesh->colours, channels, sizeof channels, 1) || FAILURE_OUT_OF_MEMORY(error);
}

bool mesh_add_triangle(struct mesh *mesh, const struct corner *a, const struct corner *b,
                       const struct corner *c, struct simd_error *error) {
    if (mesh->triangles.count == MAX_TRIANGLES)
        return FAILURE(error, ERROR_LIMIT, "more than %d triangles", MAX_TRIANGLES);
    const uint32_t triangle[3] = {a->vertex, b->vertex, c->vertex};
    const float uvs[6] = {a->uv[0], a->uv[1], b->uv[0], b->uv[1], c->uv[0], c->uv[1]};
    return (vector_append(&mesh->triangles, triangle, sizeof triangle, 1) &&
            vector_append(&mesh->uvs, uvs, sizeof uvs, 1)) ||
           FAILURE_OUT_OF_MEMORY(error);
}
