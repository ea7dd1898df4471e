// Fields, as frames hold them.
#pragma once

#include "kernels/kernel.h"

// Three floats for each vertex, from its node's quad.
struct spread_to_vertices_args {
    const struct quad *by_node;
    const uint32_t *node_of_vertex;
    float (*by_vertex)[3];
};

KERNEL(spread_to_vertices) {
    const struct quad value = args->by_node[args->node_of_vertex[item.x]];
    args->by_vertex[item.x][0] = value.x;
    args->by_vertex[item.x][1] = value.y;
    args->by_vertex[item.x][2] = value.z;
}
