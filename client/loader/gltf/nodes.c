#include "client/loader/gltf/nodes.h"

#include "client/lib/failure.h"

#include <stdlib.h>

enum { MAX_DEPTH = 2000 };

const struct gltf_node *node_tree_find(const struct node_tree *tree, const struct gltf *gltf,
                                       const json_t *index) {
    return gltf_item(gltf, "nodes", index) ? &tree->nodes[(size_t)json_number_value(index)] : NULL;
}

static bool read_transform(struct gltf_node *node, const struct gltf *gltf) {
    double columns[16];
    if (!gltf_numbers(gltf, node->json, "translation", node->translation, 3) ||
        !gltf_numbers(gltf, node->json, "rotation", node->rotation, 4) ||
        !gltf_numbers(gltf, node->json, "scale", node->scale, 3) ||
        !gltf_numbers(gltf, node->json, "matrix", columns, 16))
        return false;
    node->local = json_object_get(node->json, "matrix")
                      ? affine_from_columns(columns)
                      : affine_compose(node->translation, node->rotation, node->scale);
    return true;
}

static bool adopt_children(struct node_tree *tree, const struct gltf *gltf, size_t parent) {
    size_t k;
    const json_t *index;
    json_array_foreach(json_object_get(tree->nodes[parent].json, "children"), k, index) {
        const struct gltf_node *child = node_tree_find(tree, gltf, index);
        if (!child)
            return false;
        if (child->parent != NO_NODE)
            return FAILURE(gltf->error, ERROR_INVALID, "node %td has two parents", child - tree->nodes);
        tree->nodes[child - tree->nodes].parent = parent;
    }
    return true;
}

// Places a node and all below it, and lists them in `visited`.
static bool descend(struct node_tree *tree, const struct gltf *gltf, size_t index, int depth,
                    struct vector *visited) {
    struct gltf_node *node = &tree->nodes[index];
    if (depth == MAX_DEPTH)
        return FAILURE(gltf->error, ERROR_LIMIT, "its nodes are nested more than %d deep", MAX_DEPTH);
    if (visited->count == tree->count)
        return FAILURE(gltf->error, ERROR_INVALID, "its scene lists a node twice");
    node->world = node->parent == NO_NODE ? node->local
                                          : affine_multiply(&tree->nodes[node->parent].world, &node->local);
    if (!VECTOR_PUSH(visited, size_t, index))
        return FAILURE_OUT_OF_MEMORY(gltf->error);
    size_t k;
    const json_t *child;
    json_array_foreach(json_object_get(node->json, "children"), k, child) {
        if (!descend(tree, gltf, (size_t)json_number_value(child), depth + 1, visited))
            return false;
    }
    return true;
}

// A file with no scenes shows all of its nodes.
static bool narrow_to_scene(struct node_tree *tree, const struct gltf *gltf) {
    const json_t *chosen = json_object_get(gltf->root, "scene"), *index;
    const json_t *scene =
        chosen ? gltf_item(gltf, "scenes", chosen) : json_array_get(json_object_get(gltf->root, "scenes"), 0);
    if (!scene)
        return !chosen;
    tree->shown.count = 0;
    size_t k;
    json_array_foreach(json_object_get(scene, "nodes"), k, index) {
        const struct gltf_node *root = node_tree_find(tree, gltf, index);
        if (!root || !descend(tree, gltf, (size_t)(root - tree->nodes), 0, &tree->shown))
            return false;
    }
    return true;
}

bool node_tree_read(struct node_tree *tree, const struct gltf *gltf) {
    const json_t *list = json_object_get(gltf->root, "nodes");
    tree->count = json_array_size(list);
    if (!(tree->nodes = calloc(tree->count + 1, sizeof *tree->nodes)))
        return FAILURE_OUT_OF_MEMORY(gltf->error);
    for (size_t k = 0; k < tree->count; k++)
        tree->nodes[k] = (struct gltf_node){json_array_get(list, k), NO_NODE, .rotation = {0, 0, 0, 1},
                                            .scale = {1, 1, 1}};
    for (size_t k = 0; k < tree->count; k++)
        if (!read_transform(&tree->nodes[k], gltf) || !adopt_children(tree, gltf, k))
            return false;
    for (size_t k = 0; k < tree->count; k++)
        if (tree->nodes[k].parent == NO_NODE && !descend(tree, gltf, k, 0, &tree->shown))
            return false;
    return (tree->shown.count == tree->count ||
            FAILURE(gltf->error, ERROR_INVALID, "a node is its own ancestor")) &&
           narrow_to_scene(tree, gltf);
}

void node_tree_release(struct node_tree *tree) {
    free(tree->nodes);
    free(tree->shown.items);
}
