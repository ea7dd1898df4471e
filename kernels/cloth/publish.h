// Fields, as frames hold them.
#pragma once

#include "kernels/kernel.h"

// Three floats for each vertex, from its node's quad.
struct spread_to_vertices_args {
    const struct quad *by_node;
    const uint32_t *node_of_vertex;
    const uint32_t *vertex_of_node; // if not NULL, all other vertices get zeros
    float (*by_vertex)[3];
};

KERNEL(spread_to_vertices) {
    const uint32_t node = args->node_of_vertex[item.x];
    const struct quad none = {0, 0, 0, 0},
                      value = !args->vertex_of_node || args->vertex_of_node[node] == (uint32_t)item.x
                                  ? args->by_node[node]
                                  : none;
    args->by_vertex[item.x][0] = value.x;
    args->by_vertex[item.x][1] = value.y;
    args->by_vertex[item.x][2] = value.z;
}

// A vertex of a render mesh, on a triangle of the cloth.
struct carried_vertex {
    uint32_t nodes[3];
    float weights[3];
    float offset[3], normal[3]; // along the axes of struct surface_frame
};

// How far a triangle bulges towards the tangent planes at its corners, as in Phong tessellation. A half is
// exact for a surface of even curvature.
#define BULGE 0.5f

// A point of the smooth surface through a triangle, from its first corner; and two tangents and the normal
// there.
struct surface_frame {
    lanes3 origin, axes[3];
};

// `corners` are measured from the first.
INLINE struct surface_frame surface_frame_at(const lanes3 corners[3], const lanes3 normals[3],
                                             const float weights[3]) {
    const lanes3 flat = add_scaled(scale(corners[1], splat(weights[1])), corners[2], splat(weights[2]));
    const lanes3 face = direction_of(cross(corners[1], corners[2]));
    struct surface_frame frame = {flat, {zero3(), zero3(), scale(face, splat(1e-3f))}};
    for (int k = 0; k < 3; k++) {
        frame.origin = subtract_scaled(frame.origin, normals[k],
                                       dot(subtract(flat, corners[k]), normals[k]) * (BULGE * weights[k]));
        frame.axes[2] = add_scaled(frame.axes[2], normals[k], splat(weights[k]));
    }
    frame.axes[2] = direction_of(frame.axes[2]);
    frame.axes[1] = direction_of(cross(frame.axes[2], corners[1]));
    frame.axes[0] = cross(frame.axes[1], frame.axes[2]);
    return frame;
}

// Needs the nodes' normals.
struct carry_vertices_args {
    const struct quad *positions, *normals;
    const struct carried_vertex *vertices;
    float (*by_vertex)[3];
    bool gives_normals;
};

KERNEL(carry_vertices) {
    const struct carried_vertex *vertex = args->vertices + item.x;
    const lanes3 first = splat_quad(&args->positions[vertex->nodes[0]]);
    lanes3 corners[3], normals[3];
    for (int k = 0; k < 3; k++) {
        corners[k] = subtract(splat_quad(&args->positions[vertex->nodes[k]]), first);
        normals[k] = splat_quad(&args->normals[vertex->nodes[k]]);
    }
    const struct surface_frame frame = surface_frame_at(corners, normals, vertex->weights);
    lanes3 sum = args->gives_normals ? zero3() : frame.origin;
    for (int k = 0; k < 3; k++)
        sum = add_scaled(sum, frame.axes[k],
                         splat(args->gives_normals ? vertex->normal[k] : vertex->offset[k]));
    if (!args->gives_normals)
        sum = add(first, sum);
    args->by_vertex[item.x][0] = LANE(sum.x, 0);
    args->by_vertex[item.x][1] = LANE(sum.y, 0);
    args->by_vertex[item.x][2] = LANE(sum.z, 0);
}
