// Linear blend skinning, as glTF defines it.
#pragma once

#include "client/loader/gltf/accessor.h"
#include "client/loader/gltf/nodes.h"

// Starts zeroed. Free `joints`, even after a failure.
struct skin {
    struct skin_joint {
        size_t node;
        struct affine inverse_bind;
        struct affine matrix; // from the mesh as stored to the file's default pose
    } * joints;
    size_t count;
};

bool skin_read(struct skin *skin, struct gltf *gltf, const struct node_tree *tree, const json_t *index);

// What moves a primitive's vertices: sets of four joints and four weights for each.
enum { MAX_INFLUENCE_SETS = 8 };

// Starts zeroed, and has no sets if the primitive is not skinned. Release it even after a failure.
struct influences {
    struct table joints[MAX_INFLUENCE_SETS], weights[MAX_INFLUENCE_SETS];
    size_t set_count;
};

bool influences_read(struct influences *influences, const struct primitive *primitive,
                     const struct skin *skin, size_t vertex_count);
void influences_release(struct influences *influences);

// The blend of the joints' matrices for one vertex.
struct affine influences_blend(const struct influences *influences, const struct skin *skin, size_t vertex);

// A vertex's four heaviest joints in its skin, with weights that add up to 1.
void influences_heaviest(const struct influences *influences, size_t vertex, uint32_t joints[4],
                         float weights[4]);
