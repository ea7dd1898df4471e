// Nodes that a pin holds. The list is padded with the cloth's massless node, whose target is the origin.
#pragma once

#include "kernels/cloth/nodes.h"

struct held {
    const uint32_t *nodes;
    const struct quad *targets; // where each is to be when the step ends
};

struct hold_nodes_args {
    struct nodes nodes;
    struct held held;
};

KERNEL(hold_nodes) {
    const uint32_t *node = args->held.nodes + item.x;
    scatter_quads(args->nodes.displacement, node,
                  with_w(xyz(gather_quads(args->nodes.displacement, node)), splat(0)));
    scatter_quads(args->nodes.velocity, node,
                  with_w(xyz(gather_quads(args->nodes.velocity, node)), splat(0)));
}

// Gives each node the velocity that brings it, in `seconds`, to a point on the way to its target.
struct aim_nodes_args {
    struct nodes nodes;
    struct held held;
    float fraction;   // of the straight way
    struct rigid bow; // from a target's place about the pin's origin, to the arc's offset from that way
    float seconds, density;
};

KERNEL(aim_nodes) {
    const uint32_t *node = args->held.nodes + item.x;
    const struct nodes *nodes = &args->nodes;
    lanes4 base = gather_quads(nodes->base, node);
    lanes3 target = xyz(load_quads(args->held.targets + item.x));
    lanes3 arc = turn_outward(&args->bow, subtract(target, splat3(args->bow.origin)));
    lanes3 goal =
        add_scaled(choose3(base.w > 0.0f, arc, zero3()), subtract(target, xyz(base)), splat(args->fraction));
    lanes3 velocity =
        scale(subtract(goal, xyz(gather_quads(nodes->displacement, node))), splat(1 / args->seconds));
    lanes3 gain = subtract(velocity, xyz(gather_quads(nodes->velocity, node)));
    lanes3 reaction = subtract_scaled(xyz(gather_quads(nodes->reaction, node)), gain, base.w * args->density);
    scatter_quads(nodes->velocity, node, with_w(velocity, splat(0)));
    scatter_quads(nodes->reaction, node, with_w(reaction, splat(0)));
}

// Ends a step: puts each node exactly on its target, and hands over its impulse with its weight's.
struct land_nodes_args {
    struct nodes nodes;
    struct held held;
    float weight[3]; // gravity × seconds × density
    struct quad *impulses;
};

KERNEL(land_nodes) {
    const uint32_t *node = args->held.nodes + item.x;
    const struct nodes *nodes = &args->nodes;
    lanes4 base = gather_quads(nodes->base, node);
    lanes3 impulse = add_scaled(xyz(gather_quads(nodes->reaction, node)), splat3(args->weight), base.w);
    store_quads(args->impulses + item.x, with_w(impulse, splat(0)));
    scatter_quads(nodes->reaction, node, with_w(zero3(), splat(0)));
    scatter_quads(nodes->displacement, node,
                  with_w(subtract(xyz(load_quads(args->held.targets + item.x)), xyz(base)), splat(0)));
}
