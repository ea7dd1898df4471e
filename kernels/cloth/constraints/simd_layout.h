// The SIMD layout of a grid's nodes, in which constraints need no gathers, and the passes of
// kernels/cloth/nodes.h for that layout.
//
// Each row of the grid is cut into MAX_LANES segments, one to a lane, and a node block holds the node at the
// same position in every segment. A node's neighbour is then in the same lane of another block or, across the
// end of a segment, in the next lane.
//
// A small grid whose rows would leave lanes empty is wrapped instead: its even rows are laid end to end and
// cut into MAX_LANES segments, and so are its odd rows, whose diagonals run the other way.
#pragma once

#include "kernels/cloth/nodes.h"
#include "kernels/rows.h"

// A vector load that is offset by some lanes overruns into the next member. The overrun lanes have no
// constraint, and the store writes back what was read. The order of the members keeps the arithmetic in those
// lanes finite: nothing that is read as a mass is negative, and nothing that is read as a coordinate is huge.
struct node_block {
    float_row inverse_mass;
    float_row is_free; // the w of the node's velocity in struct nodes: 0 if it is pinned
    float_row displacement[3], base[3];
    float_row reaction[3]; // impulse not yet added to the cloth's `reaction`; meaningful only if pinned
    float_row guard;       // zeros, for the last row's loads to overrun into
};

enum { NODE_BLOCK_FLOATS = sizeof(struct node_block) / sizeof(float) };

struct motion_block {
    float_row velocity[3], predicted[3];
    float_row acceleration[3]; // the air's plus the slow levels' means, so that a substep reads one
};

struct vector_block {
    float_row rows[3];
};

struct grid_blocks {
    struct node_block *places;
    struct motion_block *motions;
    index_row *nodes; // the node in each lane; a padding node past the end of the grid's row
};

// Copies `displacement` into the blocks. `with_velocity` adds the velocity and the acceleration, and
// `with_base` adds `base` and the masses.
struct gather_blocks_args {
    struct grid_blocks grid;
    struct nodes nodes;
    const struct vector_block *mean_acceleration[2]; // from apply_block_impulses; the second may be NULL
    bool with_velocity, with_base;
    const uint32_t *only_if; // may be NULL; at zero, nothing is copied
};

KERNEL(gather_blocks) {
    if (args->only_if && *args->only_if == 0)
        return;
    struct node_block *block = BLOCK_OF(args->grid.places, item);
    const int32_t lane = LANE_OF(item);
    const uint32_t *node = *BLOCK_OF(args->grid.nodes, item) + lane;
    lanes4 displacement = gather_quads(args->nodes.displacement, node);
    store_rows(block->displacement, lane, xyz(displacement));
    if (args->with_velocity) {
        struct motion_block *motion = BLOCK_OF(args->grid.motions, item);
        store_rows(motion->velocity, lane, xyz(gather_quads(args->nodes.velocity, node)));
        lanes3 acceleration = xyz(gather_quads(args->nodes.air, node));
        for (int k = 0; k < 2 && args->mean_acceleration[k]; k++)
            acceleration =
                add(acceleration, load_rows(BLOCK_OF(args->mean_acceleration[k], item)->rows, lane));
        store_rows(motion->acceleration, lane, acceleration);
    }
    if (args->with_base) {
        store_rows(block->base, lane, xyz(gather_quads(args->nodes.base, node)));
        store(block->inverse_mass + lane, displacement.w);
        store(block->is_free + lane, gather_quads(args->nodes.velocity, node).w);
    }
}

// As corrected_velocity() in kernels/cloth/nodes.h.
INLINE lanes3 block_velocity(const struct grid_blocks *grid, struct item item, lanes3 displacement,
                             float per_second) {
    const struct motion_block *motion = BLOCK_OF(grid->motions, item);
    lanes3 velocity = load_rows(motion->velocity, LANE_OF(item));
    if (per_second == 0)
        return velocity;
    return add_scaled(velocity, subtract(displacement, load_rows(motion->predicted, LANE_OF(item))),
                      splat(per_second));
}

INLINE void hand_over_reactions(struct node_block *block, int32_t lane, struct quad *reactions,
                                const uint32_t *node) {
    const lanes3 reaction = load_rows(block->reaction, lane);
    const mask is_pulled =
        (load(block->is_free + lane) == 0.0f) & (dot(reaction, reaction) > 0.0f); // padding has no reaction
    store_rows(block->reaction, lane, zero3());
    EACH_BIT (k, bits_of(is_pulled)) {
        reactions[node[k]].x += LANE(reaction.x, k);
        reactions[node[k]].y += LANE(reaction.y, k);
        reactions[node[k]].z += LANE(reaction.z, k);
    }
}

// Copies `displacement` back from the blocks. `with_velocity` adds the reactions, and the velocity with the
// constraints' corrections applied.
struct scatter_blocks_args {
    struct grid_blocks grid;
    struct nodes nodes;
    bool with_velocity;
    float per_second;
    const uint32_t *only_if; // as for gather_blocks
};

KERNEL(scatter_blocks) {
    if (args->only_if && *args->only_if == 0)
        return;
    struct node_block *block = BLOCK_OF(args->grid.places, item);
    const int32_t lane = LANE_OF(item);
    const uint32_t *node = *BLOCK_OF(args->grid.nodes, item) + lane;
    lanes3 displacement = load_rows(block->displacement, lane);
    scatter_quads(args->nodes.displacement, node, with_w(displacement, load(block->inverse_mass + lane)));
    if (!args->with_velocity)
        return;
    hand_over_reactions(block, lane, args->nodes.reaction, node);
    scatter_quads(args->nodes.velocity, node,
                  with_w(block_velocity(&args->grid, item, displacement, args->per_second),
                         load(block->is_free + lane)));
}

// Copies an array of vectors into the layout's order, or back from it.
struct copy_block_vectors_args {
    struct grid_blocks grid;
    struct vector_block *by_block;
    struct quad *by_node;
    bool into_blocks;
};

KERNEL(copy_block_vectors) {
    float_row *rows = BLOCK_OF(args->by_block, item)->rows;
    const int32_t lane = LANE_OF(item);
    const uint32_t *node = *BLOCK_OF(args->grid.nodes, item) + lane;
    if (args->into_blocks)
        store_rows(rows, lane, xyz(gather_quads(args->by_node, node)));
    else
        scatter_quads(args->by_node, node, with_w(load_rows(rows, lane), splat(0)));
}

// As predict_nodes.
struct predict_blocks_args {
    struct grid_blocks grid;
    float gravity[3];
    float per_second, seconds;
};

KERNEL(predict_blocks) {
    struct node_block *block = BLOCK_OF(args->grid.places, item);
    struct motion_block *motion = BLOCK_OF(args->grid.motions, item);
    const int32_t lane = LANE_OF(item);
    lanes3 displacement = load_rows(block->displacement, lane);
    const lanes3 acceleration = add(splat3(args->gravity), load_rows(motion->acceleration, lane));
    lanes3 velocity = add_scaled(block_velocity(&args->grid, item, displacement, args->per_second),
                                 acceleration, load(block->is_free + lane) * args->seconds);
    displacement = add_scaled(displacement, velocity, splat(args->seconds));
    store_rows(motion->velocity, lane, velocity);
    store_rows(block->displacement, lane, displacement);
    store_rows(motion->predicted, lane, displacement);
}

// As absorb_corrections and then extrapolate_nodes, but it extrapolates `displacement` in place, and saves
// its value in `predicted`.
struct extrapolate_blocks_args {
    struct grid_blocks grid;
    float per_second, seconds;
};

KERNEL(extrapolate_blocks) {
    struct node_block *block = BLOCK_OF(args->grid.places, item);
    struct motion_block *motion = BLOCK_OF(args->grid.motions, item);
    const int32_t lane = LANE_OF(item);
    lanes3 displacement = load_rows(block->displacement, lane);
    lanes3 velocity = block_velocity(&args->grid, item, displacement, args->per_second);
    store_rows(motion->velocity, lane, velocity);
    store_rows(motion->predicted, lane, displacement);
    store_rows(block->displacement, lane, add_scaled(displacement, velocity, splat(args->seconds)));
}

// As apply_impulses, and it restores `displacement`.
struct apply_block_impulses_args {
    struct grid_blocks grid;
    struct vector_block *mean_acceleration;
    float seconds;
};

KERNEL(apply_block_impulses) {
    struct node_block *block = BLOCK_OF(args->grid.places, item);
    struct motion_block *motion = BLOCK_OF(args->grid.motions, item);
    float_row *mean = BLOCK_OF(args->mean_acceleration, item)->rows;
    const int32_t lane = LANE_OF(item);
    lanes3 displacement = load_rows(motion->predicted, lane), velocity = load_rows(motion->velocity, lane);
    lanes3 correction = subtract(load_rows(block->displacement, lane),
                                 add_scaled(displacement, velocity, splat(args->seconds)));
    lanes3 mean_acceleration = scale(load_rows(mean, lane), load(block->is_free + lane));
    lanes3 excess =
        subtract_scaled(mean_acceleration, correction, splat(1 / (args->seconds * args->seconds)));
    const lanes3 next_mean = subtract_scaled(mean_acceleration, excess, splat(MEAN_ACCELERATION_RATE));
    store_rows(motion->acceleration, lane,
               add(load_rows(motion->acceleration, lane), subtract(next_mean, load_rows(mean, lane))));
    store_rows(mean, lane, next_mean);
    store_rows(motion->velocity, lane,
               add_scaled(velocity, excess, splat((MEAN_ACCELERATION_RATE - 1) * args->seconds)));
    store_rows(block->displacement, lane, displacement);
}
