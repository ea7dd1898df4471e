// A glTF file's tree of nodes, in its default pose.
#pragma once

#include "client/loader/gltf/document.h"
#include "proto/affine.h"

#define NO_NODE SIZE_MAX

struct gltf_node {
    const json_t *json;
    size_t parent; // or NO_NODE
    double translation[3], rotation[4], scale[3];
    struct affine local, world;
};

// Starts zeroed. Release it even after a failure.
struct node_tree {
    struct gltf_node *nodes;
    size_t count;
    struct vector shown; // size_t: the nodes of the default scene, depth first
};

bool node_tree_read(struct node_tree *tree, const struct gltf *gltf);
void node_tree_release(struct node_tree *tree);

// The node with an index from the file. NULL on failure.
const struct gltf_node *node_tree_find(const struct node_tree *tree, const struct gltf *gltf,
                                       const json_t *index);
