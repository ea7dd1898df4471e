// Normals and air, from the ring of neighbours round each node.
#pragma once

#include "kernels/air_load.h"
#include "kernels/cloth/nodes.h"

// Each two neighbours that follow one another in a node's ring make a triangle with it. The node itself
// stands at a gap and pads the end, where it adds nothing. The rings of each MAX_LANES nodes are stored
// side by side, in rows first_row[block] up to first_row[block + 1].
struct rings {
    uint32_t *first_row;
    uint32_t (*rows)[MAX_LANES];
};

// The sum of the normals of the triangles round nodes whose positions are `centre`, each twice as long as its
// area.
INLINE lanes3 ring_area(const struct rings *rings, const struct quad *positions, int32_t node,
                        lanes3 centre) {
    const int32_t block = node / MAX_LANES, lane = node % MAX_LANES;
    lanes3 sum = zero3(), previous = zero3();
    for (uint32_t row = rings->first_row[block]; row < rings->first_row[block + 1]; row++) {
        lanes3 spoke = subtract(xyz(gather_quads(positions, rings->rows[row] + lane)), centre);
        sum = add(sum, cross(previous, spoke));
        previous = spoke;
    }
    return sum;
}

INLINE lanes3 ring_normal(const struct rings *rings, const struct quad *positions, int32_t node,
                          lanes3 centre) {
    return direction_of(ring_area(rings, positions, node, centre));
}

// Needs whole positions in `scratch`.
struct press_nodes_args {
    struct nodes nodes;
    struct rings rings;
    const float *sides; // by node: 1 if its normal points out, -1 if it points in, and 0 if no pressure acts
    float impulse;      // the pressure times the substep
};

// Each node bears a third of each triangle round it, so the forces on a closed surface add up to nothing.
KERNEL(press_nodes) {
    const struct nodes *nodes = &args->nodes;
    const lanes3 area =
        ring_area(&args->rings, nodes->scratch, item.x, xyz(load_quads(nodes->scratch + item.x)));
    const lanes3 impulse = scale(area, load(args->sides + item.x) * (args->impulse / 6));
    const lanes4 velocity = load_quads(nodes->velocity + item.x);
    store_quads(
        nodes->velocity + item.x,
        with_w(add_scaled(xyz(velocity), impulse, load_quads(nodes->displacement + item.x).w), velocity.w));
    if (any(velocity.w == 0.0f))
        store_quads(nodes->reaction + item.x,
                    with_w(add_scaled(xyz(load_quads(nodes->reaction + item.x)), impulse,
                                      choose(velocity.w == 0.0f, splat(1), splat(0))),
                           splat(0)));
}

// Normals at `base`, into `scratch`.
struct find_normals_args {
    struct nodes nodes;
    struct rings rings;
};

KERNEL(find_normals) {
    lanes3 centre = xyz(load_quads(args->nodes.base + item.x));
    lanes3 normal = ring_normal(&args->rings, args->nodes.base, item.x, centre);
    store_quads(args->nodes.scratch + item.x, with_w(normal, splat(0)));
}

// Air at relative velocity u presses on cloth with ½ρ|u|·(PRESSURE_DRAG·u_normal + SKIN_DRAG·u_along).
// The first term is a flat plate's drag and, at a slant, its lift. The second is the friction of both sides.
#define PRESSURE_DRAG 1.2f
#define SKIN_DRAG 0.04f
// In m/s: |u| counts as at least this. Slow flow is viscous, and its drag linear. Without it, the last small
// swings of hanging cloth would go on for minutes.
#define VISCOUS_SPEED 0.2f

// Needs whole positions in `scratch`.
struct blow_air_args {
    struct nodes nodes;
    struct rings rings;
    float wind[3];
    float exposure; // ½ × air density × seconds / fabric density
    float density, seconds;
    bool is_steady;                  // it gives an acceleration for those seconds, and not an impulse now
    struct air_load air_load;        // NULL without smoke
    float grid_low[3], grid_high[3]; // where the grid starts, for nodes that it has yet to see
    const struct quad *painted;      // see paint_nodes; NULL if it is not
};

// The air's velocity: the grid's within it, and the wind outside.
INLINE lanes3 air_velocity(const struct blow_air_args *args, int32_t node, lanes3 at) {
    if (!args->air_load.flow)
        return splat3(args->wind);
    const lanes3 above = subtract(at, splat3(args->grid_low)), below = subtract(splat3(args->grid_high), at);
    const lanes3 depth =
        vector(minimum(above.x, below.x), minimum(above.y, below.y), minimum(above.z, below.z));
    const lanes4 flow = load_quads(args->air_load.flow + node);
    const mask inside = choose(flow.w == 0.0f, minimum(depth.x, minimum(depth.y, depth.z)), flow.w) >= 0.0f;
    return choose3(inside, xyz(flow), splat3(args->wind));
}

// The speed along the normal that the grid's pressure adds, implicitly for free nodes.
INLINE lanes pressure_gain(const struct blow_air_args *args, int32_t node, lanes3 normal, lanes4 velocity,
                           lanes lightness) {
    const lanes4 load = load_quads(args->air_load.load + node);
    const lanes per_pascal = args->seconds / args->density * lightness;
    return (dot(normal, xyz(load)) - load.w * dot(normal, xyz(velocity))) * per_pascal /
           (1.0f + load.w * per_pascal * velocity.w);
}

KERNEL(blow_air) {
    const struct nodes *nodes = &args->nodes;
    lanes4 placed = load_quads(nodes->scratch + item.x), velocity = load_quads(nodes->velocity + item.x);
    lanes3 normal = ring_normal(&args->rings, nodes->scratch, item.x, xyz(placed));
    lanes3 flow = subtract(air_velocity(args, item.x, xyz(placed)), xyz(velocity));
    lanes3 across = scale(normal, dot(flow, normal)), along = subtract(flow, across);
    const lanes lightness = args->painted ? load_quads(args->painted + item.x).x : splat(1);
    // Limited for free nodes, so that even the lightest fabric never overtakes the air.
    lanes rate = maximum(length_of(flow), splat(VISCOUS_SPEED)) * args->exposure * lightness,
          pressing = rate * PRESSURE_DRAG, rubbing = rate * SKIN_DRAG;
    if (args->air_load.load) // where the grid's pressure acts, it is that drag
        pressing = choose(load_quads(args->air_load.load + item.x).w > 0.0f, splat(0), pressing);
    lanes3 gain = add(scale(across, pressing / maximum(pressing * velocity.w, splat(1))),
                      scale(along, rubbing / maximum(rubbing * velocity.w, splat(1))));
    if (args->air_load.load)
        gain = add_scaled(gain, normal, pressure_gain(args, item.x, normal, velocity, lightness));
    if (args->is_steady)
        store_quads(nodes->air + item.x, with_w(scale(gain, splat(1 / args->seconds)), splat(0)));
    else
        store_quads(nodes->velocity + item.x,
                    with_w(add_scaled(xyz(velocity), gain, velocity.w), velocity.w));
    if (any(velocity.w == 0.0f)) {
        lanes3 reaction = xyz(load_quads(nodes->reaction + item.x));
        lanes3 pushed = add_scaled(reaction, gain, placed.w * args->density);
        store_quads(nodes->reaction + item.x,
                    with_w(choose3(velocity.w == 0.0f, pushed, reaction), splat(0)));
    }
}
