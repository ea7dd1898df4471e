// Seams: stitches that draw pairs of nodes together, and hinges across them. Each kernel is over one colour
// of a list, in which no two entries share a node.
#pragma once

#include "kernels/cloth/nodes.h"

#define RIPPED (-1.0f)
#define UNMEASURED \
    __FLT_MAX__ // the length of an open stitch before its first step, or while both its ends are held

struct stitch {
    uint32_t nodes[2]; // of the seam's two cloths
    float length;      // the most that they may be apart; or RIPPED
    float shortening;  // in each substep
    float pull[3];     // the sum of its multipliers in this step, in kg·m
};

// The two triangles on a sewn edge. Each side's weights make the slope of its wing above the edge's line, and
// the sum of the two is the dihedral angle, along the normal (Bergou et al. 2006).
struct seam_hinge {
    uint32_t nodes[2][3]; // by side: the edge's ends, and the wing
    float weights[2][3];
    uint32_t stitches[2];
    float stiffness; // where `bend` is 1
};

struct sewn_cloths {
    struct nodes sides[2];
    struct stitch *stitches;
    float per_second; // substeps
};

INLINE void add_span(const struct nodes *nodes, uint32_t node, const struct quad origin, float weight,
                     float sum[3]) {
    const struct quad base = nodes->base[node], moved = nodes->displacement[node];
    sum[0] += weight * ((base.x - origin.x) + moved.x);
    sum[1] += weight * ((base.y - origin.y) + moved.y);
    sum[2] += weight * ((base.z - origin.z) + moved.z);
}

// A held node passes its impulse on to what holds it.
INLINE void push_node(const struct nodes *nodes, uint32_t node, const float direction[3], float multiplier,
                      float per_second) {
    const float inverse_mass = nodes->displacement[node].w,
                amount = multiplier * (inverse_mass > 0 ? inverse_mass : per_second);
    struct quad *pushed = (inverse_mass > 0 ? nodes->displacement : nodes->reaction) + node;
    pushed->x += amount * direction[0];
    pushed->y += amount * direction[1];
    pushed->z += amount * direction[2];
}

struct solve_stitches_args {
    struct sewn_cloths sewn;
    uint32_t first;
};

// A stitch only ever shortens, and takes up any slack at once.
KERNEL(solve_stitches) {
    const struct nodes *sides = args->sewn.sides;
    struct stitch *stitch = args->sewn.stitches + args->first + item.x;
    if (stitch->length == RIPPED)
        return;
    float apart[3] = {0, 0, 0};
    for (int side = 0; side < 2; side++)
        add_span(sides + side, stitch->nodes[side], sides[0].base[stitch->nodes[0]], side ? 1.0f : -1.0f,
                 apart);
    const float distance = __builtin_sqrtf(apart[0] * apart[0] + apart[1] * apart[1] + apart[2] * apart[2]);
    const float inverse_mass =
        sides[0].displacement[stitch->nodes[0]].w + sides[1].displacement[stitch->nodes[1]].w;
    if (inverse_mass == 0) {
        stitch->length = stitch->length > 0 ? UNMEASURED : 0;
        return;
    }
    stitch->length = greater(lesser(stitch->length - stitch->shortening, distance), 0);
    if (!(distance > stitch->length))
        return;
    const float multiplier = (1 - stitch->length / distance) / inverse_mass;
    for (int side = 0; side < 2; side++)
        push_node(sides + side, stitch->nodes[side], apart, side ? -multiplier : multiplier,
                  args->sewn.per_second);
    for (int axis = 0; axis < 3; axis++)
        stitch->pull[axis] += multiplier * apart[axis];
}

struct solve_seam_hinges_args {
    struct sewn_cloths sewn;
    const struct seam_hinge *hinges;
    float bend;    // N·m
    float seconds; // that one sweep stands for, which may be several substeps
};

KERNEL(solve_seam_hinges) {
    const struct nodes *sides = args->sewn.sides;
    const struct seam_hinge *hinge = args->hinges + item.x;
    if (args->sewn.stitches[hinge->stitches[0]].length != 0 ||
        args->sewn.stitches[hinge->stitches[1]].length != 0)
        return;
    float angle[3] = {0, 0, 0}, inverse_mass = 0;
    for (int k = 0; k < 6; k++) {
        const uint32_t node = hinge->nodes[k / 3][k % 3];
        const float weight = hinge->weights[k / 3][k % 3];
        add_span(sides + k / 3, node, sides[0].base[hinge->nodes[0][0]], weight, angle);
        inverse_mass += weight * weight * sides[k / 3].displacement[node].w;
    }
    const float stiffness = hinge->stiffness * args->bend * args->seconds;
    const float multiplier =
        -stiffness / args->sewn.per_second / (1 + 2 * stiffness * args->seconds * inverse_mass);
    for (int k = 0; k < 6; k++)
        push_node(sides + k / 3, hinge->nodes[k / 3][k % 3], angle, multiplier * hinge->weights[k / 3][k % 3],
                  args->sewn.per_second);
}

struct slow_nodes_args {
    struct quad *velocity;
    float kept;
};

KERNEL(slow_nodes) {
    struct quad *velocity = args->velocity + item.x;
    const float kept = velocity->w > 0 ? args->kept : 1; // a held node keeps its velocity
    velocity->x *= kept;
    velocity->y *= kept;
    velocity->z *= kept;
}
