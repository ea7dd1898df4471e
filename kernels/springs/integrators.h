// The three integrators of Jeon, Min and Hong (2015). shaders/springs has the same for GLES.
#pragma once

#include "kernels/springs/forces.h"

// One evaluation of the forces within a substep.
struct spring_stage {
    struct nodes nodes; // as the substep began
    struct links links;
    struct motion at; // where to evaluate
    float gravity[3];
    float seconds; // the part of the substep for which this evaluation stands
};

// A held node has none, and its pin takes the impulse instead.
INLINE lanes3 spring_acceleration(const struct spring_stage *stage, int32_t node) {
    const struct nodes *nodes = &stage->nodes;
    lanes3 force = spring_force(&stage->links, nodes->base, stage->at, node);
    lanes inverse_mass = load_quads(nodes->displacement + node).w;
    mask held = inverse_mass == 0.0f;
    if (any(held)) {
        lanes4 reaction = load_quads(nodes->reaction + node);
        lanes3 pulled = add_scaled(xyz(reaction), force, splat(stage->seconds));
        store_quads(nodes->reaction + node, with_w(choose3(held, pulled, xyz(reaction)), reaction.w));
    }
    return choose3(held, zero3(), add_scaled(splat3(stage->gravity), force, inverse_mass));
}

// start + rate × seconds, with the w of `start`.
INLINE lanes4 advanced(const struct quad *start, lanes3 rate, float seconds) {
    lanes4 value = load_quads(start);
    return with_w(add_scaled(xyz(value), rate, splat(seconds)), value.w);
}

// Semi-implicit Euler: v += a·h, aside because neighbours still read the old one...
struct springs_kick_args {
    struct spring_stage stage;
    struct quad *kicked;
};

KERNEL(springs_kick) {
    const struct spring_stage *stage = &args->stage;
    lanes3 acceleration = spring_acceleration(stage, item.x);
    store_quads(args->kicked + item.x,
                advanced(stage->nodes.velocity + item.x, acceleration, stage->seconds));
}

// ...and then x += v·h, with the new v.
struct springs_drift_args {
    struct nodes nodes;
    const struct quad *kicked;
    float seconds;
};

KERNEL(springs_drift) {
    lanes4 velocity = load_quads(args->kicked + item.x);
    lanes4 displacement = advanced(args->nodes.displacement + item.x, xyz(velocity), args->seconds);
    store_quads(args->nodes.velocity + item.x, velocity);
    store_quads(args->nodes.displacement + item.x, displacement);
    store_quads(args->nodes.predicted + item.x, displacement);
}

// A Runge-Kutta stage before the last: adds its share to the substep's change, and finds where the next
// stage looks, `reach` seconds from the start along this one's slopes.
struct springs_probe_args {
    struct spring_stage stage;
    struct motion change, next;
    float reach;
    int32_t is_first;
};

KERNEL(springs_probe) {
    const struct spring_stage *stage = &args->stage;
    lanes3 acceleration = spring_acceleration(stage, item.x),
           velocity = xyz(load_quads(stage->at.velocity + item.x));
    lanes3 travel = scale(velocity, splat(stage->seconds)), gain = scale(acceleration, splat(stage->seconds));
    if (!args->is_first) {
        travel = add(travel, xyz(load_quads(args->change.displacement + item.x)));
        gain = add(gain, xyz(load_quads(args->change.velocity + item.x)));
    }
    store_quads(args->change.displacement + item.x, with_w(travel, splat(0)));
    store_quads(args->change.velocity + item.x, with_w(gain, splat(0)));
    store_quads(args->next.displacement + item.x,
                advanced(stage->nodes.displacement + item.x, velocity, args->reach));
    store_quads(args->next.velocity + item.x,
                advanced(stage->nodes.velocity + item.x, acceleration, args->reach));
}

// The last stage: adds its share, and applies the change.
struct springs_finish_args {
    struct spring_stage stage;
    struct motion change;
};

KERNEL(springs_finish) {
    const struct spring_stage *stage = &args->stage;
    const struct nodes *nodes = &stage->nodes;
    lanes3 acceleration = spring_acceleration(stage, item.x),
           velocity = xyz(load_quads(stage->at.velocity + item.x));
    lanes3 travel = xyz(advanced(args->change.displacement + item.x, velocity, stage->seconds));
    lanes3 gain = xyz(advanced(args->change.velocity + item.x, acceleration, stage->seconds));
    lanes4 displacement = advanced(nodes->displacement + item.x, travel, 1);
    store_quads(nodes->velocity + item.x, advanced(nodes->velocity + item.x, gain, 1));
    store_quads(nodes->displacement + item.x, displacement);
    store_quads(nodes->predicted + item.x, displacement);
}
