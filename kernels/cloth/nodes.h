// A cloth's nodes, and the passes that treat each by itself.
//
// A node is at base + moved. `base` stays put through a step, so `moved` is small and keeps the tiny
// changes of one substep that a float32 position would round away.
#pragma once

#include "kernels/kernel.h"

struct nodes {
    struct quad *base;      // w: its area in m²; zero for the padding after the last node
    struct quad *moved;     // w: its inverse mass; zero if a pin holds it
    struct quad *velocity;  // w: 1, or 0 if a pin holds it. A held node keeps its velocity.
    struct quad *predicted; // `moved` before constraints and contacts corrected it
    struct quad *reaction;  // for a held node, the impulse that the cloth has given it in this step
    struct quad *pace;      // its velocity, as published
    struct quad *scratch;
};

enum { NODE_ARRAYS = sizeof(struct nodes) / sizeof(struct quad *) };

// The velocity that includes the corrections made since the prediction, `per_second` substeps a second.
INLINE lanes4 corrected_velocity(const struct nodes *nodes, int32_t node, lanes4 moved, float per_second) {
    lanes4 correction = packed_subtract(moved, load_packed(nodes->predicted + node));
    return packed_add_scaled(load_packed(nodes->velocity + node), correction, per_second);
}

struct absorb_corrections_args {
    struct nodes nodes;
    float per_second;
};

KERNEL(absorb_corrections) {
    lanes4 moved = load_packed(args->nodes.moved + item.x);
    store_packed(args->nodes.velocity + item.x,
                 corrected_velocity(&args->nodes, item.x, moved, args->per_second));
}

struct predict_nodes_args {
    struct nodes nodes;
    const struct quad *steady[2]; // accelerations, from steer_nodes; the second may be NULL
    float gravity[3];
    float per_second; // of the last substep, or 0 if its corrections are absorbed already
    float seconds;
};

KERNEL(predict_nodes) {
    lanes4 moved = load_packed(args->nodes.moved + item.x);
    lanes4 velocity = corrected_velocity(&args->nodes, item.x, moved, args->per_second);
    lanes4 acceleration = splat_packed(args->gravity[0], args->gravity[1], args->gravity[2], 0);
    for (int k = 0; k < 2 && args->steady[k]; k++)
        acceleration = packed_add(acceleration, load_packed(args->steady[k] + item.x));
    velocity = packed_add_scaled(velocity, packed_multiply(acceleration, packed_w(velocity)), args->seconds);
    moved = packed_add_scaled(moved, velocity, args->seconds);
    store_packed(args->nodes.velocity + item.x, velocity);
    store_packed(args->nodes.moved + item.x, moved);
    store_packed(args->nodes.predicted + item.x, moved);
}

// Where the nodes would be after `seconds` at their present velocity, into `scratch`.
struct look_ahead_args {
    struct nodes nodes;
    float seconds;
};

KERNEL(look_ahead) {
    lanes4 moved = load_packed(args->nodes.moved + item.x),
           velocity = load_packed(args->nodes.velocity + item.x);
    store_packed(args->nodes.scratch + item.x, packed_add_scaled(moved, velocity, args->seconds));
}

// Gives the nodes the impulse that constraints gave `scratch` after look_ahead. Its running mean is spread
// over the substeps, since friction cannot hold cloth that is pressed down in only one of them. The rest
// acts at once, since damping that came late would feed the fabric's fastest vibrations.
#define STEADYING 0.25f

struct steer_nodes_args {
    struct nodes nodes;
    struct quad *steady;
    float seconds;
};

KERNEL(steer_nodes) {
    lanes4 moved = load_packed(args->nodes.moved + item.x),
           velocity = load_packed(args->nodes.velocity + item.x);
    lanes4 correction = packed_subtract(load_packed(args->nodes.scratch + item.x),
                                        packed_add_scaled(moved, velocity, args->seconds));
    lanes4 steady = packed_multiply(load_packed(args->steady + item.x), packed_w(velocity));
    lanes4 excess = packed_add_scaled(steady, correction, -1 / (args->seconds * args->seconds));
    store_packed(args->steady + item.x, packed_add_scaled(steady, excess, -STEADYING));
    store_packed(args->nodes.velocity + item.x,
                 packed_add_scaled(velocity, excess, (STEADYING - 1) * args->seconds));
}

// Whole positions, into `scratch`.
struct place_nodes_args {
    struct nodes nodes;
};

KERNEL(place_nodes) {
    lanes4 base = load_packed(args->nodes.base + item.x), moved = load_packed(args->nodes.moved + item.x);
    store_packed(args->nodes.scratch + item.x, packed_add_scaled(base, moved, 1));
}

// Gives every node its mass and frees it from any pin.
struct weigh_nodes_args {
    struct nodes nodes;
    float density;
};

KERNEL(weigh_nodes) {
    lanes mass = load_quads(args->nodes.base + item.x).w * args->density;
    lanes is_free = choose(mass > 0.0f, splat(1), splat(0));
    store_quads(args->nodes.moved + item.x,
                with_w(xyz(load_quads(args->nodes.moved + item.x)), is_free / (mass + TINY)));
    store_quads(args->nodes.velocity + item.x,
                with_w(xyz(load_quads(args->nodes.velocity + item.x)), is_free));
}

// Notes where the nodes are as the last round begins, in `pace`.
struct mark_nodes_args {
    struct nodes nodes;
};

KERNEL(mark_nodes) {
    store_packed(args->nodes.pace + item.x, load_packed(args->nodes.moved + item.x));
}

// Ends a step. What `base` cannot take of `moved` stays there, so that slow motion adds up.
struct rebase_nodes_args {
    struct nodes nodes;
    float rounds_per_second; // if not 0, `pace` becomes the mean velocity since mark_nodes
    float speed_limit;
    uint32_t *diverged; // set to 1, and never cleared
};

KERNEL(rebase_nodes) {
    lanes4 base = load_quads(args->nodes.base + item.x), moved = load_quads(args->nodes.moved + item.x);
    lanes3 velocity = xyz(load_quads(args->nodes.velocity + item.x)), pace = velocity;
    if (args->rounds_per_second != 0)
        pace = scale(subtract(xyz(moved), xyz(load_quads(args->nodes.pace + item.x))),
                     splat(args->rounds_per_second));
    lanes3 position = add(xyz(base), xyz(moved));
    store_quads(args->nodes.base + item.x, with_w(position, base.w));
    store_quads(args->nodes.moved + item.x,
                with_w(subtract(xyz(moved), subtract(position, xyz(base))), moved.w));
    store_quads(args->nodes.pace + item.x, with_w(pace, splat(0)));
    mask sound = is_finite(dot(position, position)) &
                 (dot(velocity, velocity) <= args->speed_limit * args->speed_limit);
    if (any(invert(sound)))
        *args->diverged = 1;
}
