#include "client/loader/gltf/skin.h"

#include "client/lib/failure.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool place_joints(struct skin *skin, const struct gltf *gltf, const struct node_tree *tree,
                         const json_t *nodes, const struct table *inverse_binds) {
    if (inverse_binds->values && inverse_binds->rows < skin->count)
        return FAILURE(gltf->error, ERROR_INVALID,
                       "a skin has %zu joints, and only %zu inverse bind matrices", skin->count,
                       inverse_binds->rows);
    for (size_t k = 0; k < skin->count; k++) {
        const struct gltf_node *node = node_tree_find(tree, gltf, json_array_get(nodes, k));
        if (!node)
            return false;
        const struct affine inverse =
            inverse_binds->values ? affine_from_columns(inverse_binds->values + 16 * k) : AFFINE_IDENTITY;
        skin->joints[k] = (struct skin_joint){(size_t)(node - tree->nodes), inverse,
                                              affine_multiply(&node->world, &inverse)};
    }
    return true;
}

bool skin_read(struct skin *skin, struct gltf *gltf, const struct node_tree *tree, const json_t *index) {
    const json_t *json = gltf_item(gltf, "skins", index);
    if (!json)
        return false;
    const json_t *nodes = json_object_get(json, "joints"),
                 *matrices = json_object_get(json, "inverseBindMatrices");
    if ((skin->count = json_array_size(nodes)) == 0)
        return FAILURE(gltf->error, ERROR_INVALID, "a skin has no joints");
    if (!(skin->joints = calloc(skin->count, sizeof *skin->joints)))
        return FAILURE_OUT_OF_MEMORY(gltf->error);
    struct table inverse_binds = {0};
    const bool ok = (!matrices || gltf_read(gltf, matrices, 16, &inverse_binds)) &&
                    place_joints(skin, gltf, tree, nodes, &inverse_binds);
    free(inverse_binds.values);
    return ok;
}

// A slot with no weight may name any joint.
static bool check_set(const struct gltf *gltf, const struct table *joints, const struct table *weights,
                      const struct skin *skin, size_t vertex_count) {
    if (!joints->values || !weights->values || joints->rows != vertex_count || weights->rows != vertex_count)
        return FAILURE(gltf->error, ERROR_INVALID,
                       "it has not one row of joints and of weights for each vertex");
    for (size_t k = 0; k < 4 * vertex_count; k++) {
        if (!(weights->values[k] >= 0 && isfinite(weights->values[k])))
            return FAILURE(gltf->error, ERROR_INVALID, "vertex %zu has the weight %g", k / 4,
                           weights->values[k]);
        if (weights->values[k] > 0 && !(joints->values[k] >= 0 && joints->values[k] < (double)skin->count))
            return FAILURE(gltf->error, ERROR_INVALID, "vertex %zu names joint %g, and its skin has %zu",
                           k / 4, joints->values[k], skin->count);
    }
    return true;
}

bool influences_read(struct influences *influences, const struct primitive *primitive,
                     const struct skin *skin, size_t vertex_count) {
    for (size_t set = 0; skin->count > 0 && set < MAX_INFLUENCE_SETS; influences->set_count = ++set) {
        struct table *joints = &influences->joints[set], *weights = &influences->weights[set];
        char joints_name[32], weights_name[32];
        snprintf(joints_name, sizeof joints_name, "JOINTS_%zu", set);
        snprintf(weights_name, sizeof weights_name, "WEIGHTS_%zu", set);
        if (!primitive_attribute(primitive, joints_name, 4, joints) ||
            !primitive_attribute(primitive, weights_name, 4, weights))
            return false;
        if (!joints->values && !weights->values)
            break;
        if (!check_set(primitive->gltf, joints, weights, skin, vertex_count))
            return false;
    }
    return true;
}

void influences_release(struct influences *influences) {
    for (size_t set = 0; set < MAX_INFLUENCE_SETS; set++) {
        free(influences->joints[set].values);
        free(influences->weights[set].values);
    }
}

// Weights are divided by their sum, which rounding leaves off 1. A vertex with none follows the first joint.
struct affine influences_blend(const struct influences *influences, const struct skin *skin, size_t vertex) {
    struct affine sum = {0}, blend = {0};
    double total = 0;
    for (size_t set = 0; set < influences->set_count; set++)
        for (size_t k = 4 * vertex; k < 4 * vertex + 4; k++) {
            const double weight = influences->weights[set].values[k];
            if (weight > 0)
                affine_accumulate(&sum, &skin->joints[(size_t)influences->joints[set].values[k]].matrix,
                                  weight);
            total += weight;
        }
    if (total == 0)
        return skin->joints[0].matrix;
    affine_accumulate(&blend, &sum, 1 / total);
    return blend;
}

void influences_heaviest(const struct influences *influences, size_t vertex, uint32_t joints[4],
                         float weights[4]) {
    double heaviest[4] = {0};
    memset(joints, 0, sizeof(uint32_t[4]));
    for (size_t set = 0; set < influences->set_count; set++)
        for (size_t k = 4 * vertex; k < 4 * vertex + 4; k++) {
            int lightest = 0;
            for (int slot = 1; slot < 4; slot++)
                lightest = heaviest[slot] < heaviest[lightest] ? slot : lightest;
            if (influences->weights[set].values[k] > heaviest[lightest]) {
                heaviest[lightest] = influences->weights[set].values[k];
                joints[lightest] = (uint32_t)influences->joints[set].values[k];
            }
        }
    const double total = heaviest[0] + heaviest[1] + heaviest[2] + heaviest[3];
    for (int slot = 0; slot < 4; slot++)
        weights[slot] = (float)(total > 0 ? heaviest[slot] / total : slot == 0);
}
