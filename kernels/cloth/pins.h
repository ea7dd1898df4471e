// Nodes that a pin holds. The list is padded with the cloth's massless node, whose target is the origin.
#pragma once

#include "kernels/bodies/body.h"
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

// For a pin that belongs to a rigid body. Before each substep, it hands the body the impulse that the nodes
// have had since the last, and aims them at where the body now is. After the last, it makes that their
// target.
struct carry_held_nodes_args {
    struct nodes nodes;
    const uint32_t *held;
    struct quad *targets; // as if the body stood still
    struct quad *handed;  // the reactions as they were last handed over
    struct rigid_body *body;
    float centre[3]; // of the body, as the step began
    float gravity[3];
    float fraction; // of the step
    float seconds, density;
    bool is_first, lands;
};

KERNEL(carry_held_nodes) {
    const uint32_t *node = args->held + item.x;
    const struct nodes *nodes = &args->nodes;
    const lanes4 base = gather_quads(nodes->base, node);
    const mask is_real = base.w > 0.0f;
    const lanes mass = base.w * args->density;
    const lanes3 own_way =
        scale(subtract(xyz(load_quads(args->targets + item.x)), xyz(base)), splat(args->fraction));
    const lanes3 arm = add(subtract(xyz(base), splat3(args->centre)), own_way),
                 axis = vec3_splat(args->body->turn.axis);
    const lanes3 once = cross(axis, arm),
                 turned = scale(add_scaled(cross(axis, once), once, splat(args->body->turn.w)), splat(2));
    const lanes3 goal = choose3(is_real, add(add(own_way, turned), vec3_splat(args->body->shift)), zero3());

    lanes3 reaction = xyz(gather_quads(nodes->reaction, node));
    if (args->lands) {
        store_quads(args->targets + item.x, with_w(add(xyz(base), goal), splat(0)));
    } else {
        const lanes3 velocity =
            scale(subtract(goal, xyz(gather_quads(nodes->displacement, node))), splat(1 / args->seconds));
        reaction =
            subtract_scaled(reaction, subtract(velocity, xyz(gather_quads(nodes->velocity, node))), mass);
        scatter_quads(nodes->velocity, node, with_w(velocity, splat(0)));
        scatter_quads(nodes->reaction, node, with_w(reaction, splat(0)));
    }
    const lanes3 gain =
        args->is_first ? reaction : subtract(reaction, xyz(load_quads(args->handed + item.x)));
    const lanes3 impulse =
        add_scaled(gain, splat3(args->gravity), args->lands ? splat(0) : mass * args->seconds);
    store_quads(args->handed + item.x, with_w(reaction, splat(0)));
    body_add_push(args->body, add(arm, turned), scale(impulse, splat(args->seconds)), bits_of(is_real));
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
