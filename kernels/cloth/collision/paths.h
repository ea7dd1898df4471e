// Where each particle is as a collision interval starts, and where it is expected to go.
#pragma once

#include "kernels/cloth/collision/candidates.h"
#include "kernels/cloth/rings.h"

#define LOAD_FADING 0.5f // in each interval

struct predict_node_paths_args {
    struct nodes nodes;
    struct particle_paths paths; // from the cloth's first node, like the next
    struct contact_history history;
    float origin[3];
    float root_friction;
    float past_seconds; // since the last interval started; 0 in the first of a period
    float seconds, horizon_seconds;
    float spring_factor, most_spring; // from its load to how far it would spring, if contact let go
    float most_creep;
    const struct quad *painted; // see paint_nodes; NULL if it is not
};

// A node is expected to keep the mean velocity that it had in the last interval, in which the fabric's fast
// vibrations cancel. Its load, and how far its present velocity is from that, say how far to trust the
// prediction.
KERNEL(predict_node_paths) {
    const struct particle_paths *paths = &args->paths;
    const lanes3 start = add(subtract(xyz(load_quads(args->nodes.base + item.x)), splat3(args->origin)),
                             xyz(load_quads(args->nodes.displacement + item.x)));
    const lanes4 velocity = load_quads(args->nodes.velocity + item.x);
    lanes3 previous = start, mean = xyz(load_quads(args->nodes.mean_velocity + item.x));
    if (args->past_seconds > 0) {
        previous = xyz(load_quads(paths->start + item.x));
        mean = scale(subtract(start, previous), splat(1 / args->past_seconds));
    }
    mean = choose3(velocity.w == 0.0f, xyz(velocity), mean);
    const lanes4 history = load_quads(args->history.now + item.x),
                 faded = {splat(0), splat(0), history.z * LOAD_FADING, splat(0)};
    const lanes doubt = length_of(subtract(xyz(velocity), mean)) * args->seconds +
                        minimum(history.z * args->spring_factor, splat(args->most_spring));
    const lanes grip = args->painted ? load_quads(args->painted + item.x).y : splat(1);
    store_quads(paths->previous + item.x, with_w(previous, args->root_friction * grip));
    store_quads(paths->start + item.x, with_w(start, splat(0)));
    store_quads(paths->end + item.x, with_w(add_scaled(start, mean, splat(args->seconds)), doubt));
    store_quads(paths->horizon + item.x,
                with_w(add_scaled(start, mean, splat(args->horizon_seconds)), splat(0)));
    const lanes4 hold = load_quads(args->history.hold + item.x);
    const lanes3 creep = add_creep(xyz(hold), subtract(start, previous), args->most_creep);
    store_quads(args->history.hold + item.x,
                with_w(creep, clamp(hold.w - 1.0f, splat(0), splat(TRAPPED_INTERVALS))));
    store_quads(args->history.last + item.x, with_w(xyz(history), hold.w));
    store_quads(args->history.now + item.x, faded);
    store_ints(args->history.node_contacts + item.x, splat_int(0));
}

// Where the nodes are, into `start`, for a search for crossings.
struct locate_nodes_args {
    struct nodes nodes;
    struct quad *start;
    float origin[3];
};

KERNEL(locate_nodes) {
    const lanes3 base = subtract(xyz(load_quads(args->nodes.base + item.x)), splat3(args->origin));
    store_quads(args->start + item.x,
                with_w(add(base, xyz(load_quads(args->nodes.displacement + item.x))), splat(0)));
}

// Over the nodes of one cloth. `normals` starts at its first node.
struct pack_node_normals_args {
    struct nodes nodes;
    struct rings rings;
    int32_t *normals;
};

KERNEL(pack_node_normals) {
    const struct quad *base = args->nodes.base;
    const lanes3 normal = ring_normal(&args->rings, base, item.x, xyz(load_quads(base + item.x)));
    store_ints(args->normals + item.x, pack_direction(normal, DIRECTION_BITS));
}

// A collider's vertices at one moment.
struct collider_moment {
    const struct collider_frame *frame;
    float fraction; // of the step
    float lag;      // see collider_lag()
};

struct pose_collider_args {
    const struct quad *vertices[2];   // in its own frame, as the step starts and ends
    const struct quad *accelerations; // of those; may be NULL
    struct particle_paths paths;      // from its first vertex
    struct collider_moment start, end, horizon;
    float root_friction;
    bool starts_period;  // otherwise `paths` holds those of the last interval
    bool is_as_foreseen; // it starts where the last interval's paths end, and keeps their horizon
};

INLINE lanes4 posed_vertex(const struct pose_collider_args *args, const struct collider_moment *moment,
                           int32_t vertex) {
    lanes3 local = mix3(xyz(load_quads(args->vertices[0] + vertex)),
                        xyz(load_quads(args->vertices[1] + vertex)), splat(moment->fraction));
    if (args->accelerations)
        local = subtract_scaled(local, xyz(load_quads(args->accelerations + vertex)), splat(moment->lag));
    return with_w(place_outward(&moment->frame->pose, local), splat(moment->frame->size.radius));
}

KERNEL(pose_collider) {
    const struct particle_paths *paths = &args->paths;
    const lanes3 start = xyz(args->is_as_foreseen ? load_quads(paths->end + item.x)
                                                  : posed_vertex(args, &args->start, item.x));
    const lanes3 previous = args->starts_period ? start : xyz(load_quads(paths->start + item.x));
    if (!args->is_as_foreseen)
        store_quads(paths->horizon + item.x, posed_vertex(args, &args->horizon, item.x));
    store_quads(paths->previous + item.x, with_w(previous, splat(args->root_friction)));
    store_quads(paths->start + item.x, with_w(start, splat(args->start.frame->size.radius)));
    store_quads(paths->end + item.x, with_w(xyz(posed_vertex(args, &args->end, item.x)), splat(0)));
}
