// A grid's nodes, rearranged so that its elements need no gathers, and the passes of nodes.h in that form.
//
// Each row of the grid is cut into MAX_LANES strips, and a rank holds the node at one place in every strip.
// Neighbours are then at the same lane of another rank or, across the edge of a strip, at the next lane.
#pragma once

#include "kernels/cloth/nodes.h"
#include "kernels/cloth/rows.h"

// A run of lanes that is shifted reads on into the next row, where it has no element, and writes back what
// it read. The order of the rows keeps those lanes finite: no mass is negative, and no coordinate is huge.
struct rank {
    float_row inverse_mass;
    float_row is_free; // 1, or 0 if a pin holds it
    float_row moved[3], base[3];
    float_row guard; // zeros, for the last row to run on into
};

enum { RANK_FLOATS = sizeof(struct rank) / sizeof(float) };

struct rank_motion {
    float_row velocity[3], predicted[3];
};

struct rank_vectors {
    float_row rows[3];
};

struct ranks {
    struct rank *places;
    struct rank_motion *motions;
    index_row *nodes; // which each lane stands for; padding past the end of the row
};

// Copies `moved` into the ranks, and the others if asked.
struct lift_nodes_args {
    struct ranks ranks;
    struct nodes nodes;
    bool with_velocity, with_base;
};

KERNEL(lift_nodes) {
    struct rank *rank = BLOCK_OF(args->ranks.places, item);
    const int32_t lane = LANE_OF(item);
    const uint32_t *node = *BLOCK_OF(args->ranks.nodes, item) + lane;
    lanes4 moved = gather_quads(args->nodes.moved, node);
    store_rows(rank->moved, lane, xyz(moved));
    if (args->with_velocity)
        store_rows(BLOCK_OF(args->ranks.motions, item)->velocity, lane,
                   xyz(gather_quads(args->nodes.velocity, node)));
    if (args->with_base) {
        store_rows(rank->base, lane, xyz(gather_quads(args->nodes.base, node)));
        store(rank->inverse_mass + lane, moved.w);
        store(rank->is_free + lane, choose(moved.w > 0.0f, splat(1), splat(0)));
    }
}

// As corrected_velocity().
INLINE lanes3 rank_velocity(const struct ranks *ranks, struct item item, lanes3 moved, float per_second) {
    const struct rank_motion *motion = BLOCK_OF(ranks->motions, item);
    lanes3 velocity = load_rows(motion->velocity, LANE_OF(item));
    if (per_second == 0)
        return velocity;
    return add_scaled(velocity, subtract(moved, load_rows(motion->predicted, LANE_OF(item))),
                      splat(per_second));
}

// Copies `moved` back, and if asked the velocity, with the corrections that it lacks.
struct lower_nodes_args {
    struct ranks ranks;
    struct nodes nodes;
    bool with_velocity;
    float per_second;
};

KERNEL(lower_nodes) {
    const struct rank *rank = BLOCK_OF(args->ranks.places, item);
    const int32_t lane = LANE_OF(item);
    const uint32_t *node = *BLOCK_OF(args->ranks.nodes, item) + lane;
    lanes3 moved = load_rows(rank->moved, lane);
    scatter_quads(args->nodes.moved, node, with_w(moved, load(rank->inverse_mass + lane)));
    if (args->with_velocity)
        scatter_quads(
            args->nodes.velocity, node,
            with_w(rank_velocity(&args->ranks, item, moved, args->per_second), load(rank->is_free + lane)));
}

// Copies any other vector, into the ranks' order or back from it.
struct exchange_vectors_args {
    struct ranks ranks;
    struct rank_vectors *by_rank;
    struct quad *by_node;
    bool lifts;
};

KERNEL(exchange_vectors) {
    float_row *rows = BLOCK_OF(args->by_rank, item)->rows;
    const int32_t lane = LANE_OF(item);
    const uint32_t *node = *BLOCK_OF(args->ranks.nodes, item) + lane;
    if (args->lifts)
        store_rows(rows, lane, xyz(gather_quads(args->by_node, node)));
    else
        scatter_quads(args->by_node, node, with_w(load_rows(rows, lane), splat(0)));
}

// As predict_nodes.
struct predict_ranks_args {
    struct ranks ranks;
    const struct rank_vectors *steady[2];
    float gravity[3];
    float per_second, seconds;
};

KERNEL(predict_ranks) {
    struct rank *rank = BLOCK_OF(args->ranks.places, item);
    struct rank_motion *motion = BLOCK_OF(args->ranks.motions, item);
    const int32_t lane = LANE_OF(item);
    lanes3 moved = load_rows(rank->moved, lane);
    lanes3 acceleration = add(splat3(args->gravity), load_rows(BLOCK_OF(args->steady[0], item)->rows, lane));
    if (args->steady[1])
        acceleration = add(acceleration, load_rows(BLOCK_OF(args->steady[1], item)->rows, lane));
    lanes3 velocity = add_scaled(rank_velocity(&args->ranks, item, moved, args->per_second), acceleration,
                                 load(rank->is_free + lane) * args->seconds);
    moved = add_scaled(moved, velocity, splat(args->seconds));
    store_rows(motion->velocity, lane, velocity);
    store_rows(rank->moved, lane, moved);
    store_rows(motion->predicted, lane, moved);
}

// As absorb_corrections and then look_ahead, but in `moved` itself, whose value waits in `predicted`.
struct send_ranks_ahead_args {
    struct ranks ranks;
    float per_second, seconds;
};

KERNEL(send_ranks_ahead) {
    struct rank *rank = BLOCK_OF(args->ranks.places, item);
    struct rank_motion *motion = BLOCK_OF(args->ranks.motions, item);
    const int32_t lane = LANE_OF(item);
    lanes3 moved = load_rows(rank->moved, lane);
    lanes3 velocity = rank_velocity(&args->ranks, item, moved, args->per_second);
    store_rows(motion->velocity, lane, velocity);
    store_rows(motion->predicted, lane, moved);
    store_rows(rank->moved, lane, add_scaled(moved, velocity, splat(args->seconds)));
}

// As steer_nodes, and it puts `moved` back.
struct steer_ranks_args {
    struct ranks ranks;
    struct rank_vectors *steady;
    float seconds;
};

KERNEL(steer_ranks) {
    struct rank *rank = BLOCK_OF(args->ranks.places, item);
    struct rank_motion *motion = BLOCK_OF(args->ranks.motions, item);
    float_row *kept = BLOCK_OF(args->steady, item)->rows;
    const int32_t lane = LANE_OF(item);
    lanes3 moved = load_rows(motion->predicted, lane), velocity = load_rows(motion->velocity, lane);
    lanes3 correction =
        subtract(load_rows(rank->moved, lane), add_scaled(moved, velocity, splat(args->seconds)));
    lanes3 steady = scale(load_rows(kept, lane), load(rank->is_free + lane));
    lanes3 excess = subtract_scaled(steady, correction, splat(1 / (args->seconds * args->seconds)));
    store_rows(kept, lane, subtract_scaled(steady, excess, splat(STEADYING)));
    store_rows(motion->velocity, lane, add_scaled(velocity, excess, splat((STEADYING - 1) * args->seconds)));
    store_rows(rank->moved, lane, moved);
}
