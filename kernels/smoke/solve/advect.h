// Advection of velocity, of second order in time.
//
// Air that is advected along straight lines and then projected loses energy at every turn. So half of the
// last substep's pressure gradient and buoyancy act first (the half kick), which gives each parcel its
// velocity at the middle of the substep. That field advects itself by the semi-Lagrangian MacCormack scheme:
// trace back, trace the result forward again, and correct by half of what the round trip lost. The half kick
// is then subtracted again, so that the projection finds the whole pressure.
#pragma once

#include "kernels/smoke/grid/interpolation.h"
#include "kernels/smoke/solve/buoyancy.h"

// Between these Courant numbers the half kick fades out: the last pressure says little about so long a move.
#define FULL_KICK_CFL 3.0f
#define NO_KICK_CFL 6.0f

// At low Courant numbers MacCormack's scheme is a central difference, whose shortest waves gain energy. A
// fourth difference with this weight removes them. It is about half of what third-order upwinding would add.
#define HYPERVISCOSITY 0.04f

// The hyperviscosity stencil cannot reach through a wall, so air that circles a curved wall would gain energy
// there. Cut cells therefore correct by this share of the round trip's error, in place of half, which leaves
// them some upwind diffusion.
#define CUT_CORRECTION 0.3f

struct smoke_half_kick_args {
    struct smoke_grid grid;
    const int32_t *flags;
    struct vector_field velocity, kicked;
    const float *pressure, *heat;
    float pressure_scale;
    struct buoyancy buoyancy;
    float cells_per_speed;
};

KERNEL(smoke_half_kick) {
    const int32_t cell = cell_at(&args->grid, item);
    prefetch_cells(args->flags + cell);
    prefetch_cells(args->pressure + cell);
    prefetch_cells(args->heat + cell);
    prefetch_vectors(&args->velocity, cell);
    prefetch_vectors(&args->kicked, cell);
    const ints flags = load_ints(args->flags + cell);
    UNROLLED_FOR (int axis = 0; axis < 3; axis++) {
        const struct face_sides sides = sides_of_face(flags, axis);
        const int32_t stride = stride_of(&args->grid, axis);
        lanes kick = -args->pressure_scale * rise_across_face(args->pressure + cell, stride, sides);
        if (args->buoyancy.lift[axis] != 0)
            kick = kick + buoyant_kick(&args->buoyancy, axis, mean_on_face(args->heat + cell, stride, sides));
        const lanes velocity = load(args->velocity.along[axis] + cell);
        const lanes cfl = maximum(magnitude(velocity), magnitude(kick)) * args->cells_per_speed;
        const lanes share =
            clamp((NO_KICK_CFL - cfl) * (0.5f / (NO_KICK_CFL - FULL_KICK_CFL)), splat(0), splat(0.5f));
        store(args->kicked.along[axis] + cell,
              velocity + only_where(has_flag(flags, FACE_OPEN(axis, 0)), share * kick));
    }
}

struct advection {
    struct smoke_grid grid;
    const int32_t *flags;
    struct vector_field kicked; // from smoke_half_kick
    struct vector_field traced; // the plain semi-Lagrangian result, from smoke_trace
    float cells_per_speed;      // the substep over the cell size
};

// How many cells the air moves along `axis`, on the face that holds `component`.
INLINE lanes move_along(const struct vector_field *velocity, const struct smoke_grid *grid, int32_t cell,
                        int component, int axis, float cells_per_speed) {
    const float *at = velocity->along[axis] + cell;
    if (axis == component)
        return load(at) * cells_per_speed;
    const int32_t across = stride_of(grid, component), next = stride_of(grid, axis);
    return ((load(at) + load(at + next)) + (load(at - across) + load(at - across + next))) *
           (0.25f * cells_per_speed);
}

INLINE lanes3 move_of_face(const struct vector_field *velocity, const struct smoke_grid *grid, int32_t cell,
                           int component, float cells_per_speed) {
    return vector(move_along(velocity, grid, cell, component, 0, cells_per_speed),
                  move_along(velocity, grid, cell, component, 1, cells_per_speed),
                  move_along(velocity, grid, cell, component, 2, cells_per_speed));
}

INLINE void trace_component(const struct advection *flow, struct item item, int component) {
    const int32_t cell = cell_at(&flow->grid, item);
    const float *kicked = flow->kicked.along[component] + cell;
    const mask open = has_flag(load_ints(flow->flags + cell), FACE_OPEN(component, 0));
    lanes traced = load(kicked);
    if (any(open)) {
        const lanes3 back = move_of_face(&flow->kicked, &flow->grid, cell, component, -flow->cells_per_speed);
        traced = choose(open, sample_at(kicked, &flow->grid, item, back, open), traced);
    }
    store(flow->traced.along[component] + cell, traced);
}

struct smoke_trace_args {
    struct advection flow;
};

KERNEL(smoke_trace) {
    const int32_t cell = cell_at(&args->flow.grid, item);
    prefetch_cells(args->flow.flags + cell);
    prefetch_vectors(&args->flow.kicked, cell + args->flow.grid.stride[2]);
    prefetch_vectors(&args->flow.traced, cell);
    trace_component(&args->flow, item, 0);
    trace_component(&args->flow, item, 1);
    trace_component(&args->flow, item, 2);
}

// The MacCormack limiter, which allows no new extreme. Clamps to the range of `nearby` and of the
// semi-Lagrangian result at this face and its six neighbours.
INLINE lanes limit_correction(lanes corrected, const float *traced, const struct smoke_grid *grid,
                              lanes nearby) {
    lanes low = minimum(nearby, load(traced)), high = maximum(nearby, load(traced));
    UNROLLED_FOR (int axis = 0; axis < 3; axis++) {
        const lanes before = load(traced - stride_of(grid, axis)),
                    after = load(traced + stride_of(grid, axis));
        low = minimum(low, minimum(before, after));
        high = maximum(high, maximum(before, after));
    }
    return clamp(corrected, low, high);
}

// The fourth difference, as the second difference of second differences. Those that would reach through a
// wall are left out, which keeps the operator symmetric, so that it only ever removes energy.
INLINE lanes fourth_difference(const float *faces, const int32_t *flags, int32_t stride,
                               int32_t needed_links) {
    lanes second[3];
    UNROLLED_FOR (int k = 0; k < 3; k++) {
        const float *at = faces + (k - 1) * stride;
        second[k] = only_where(has_flag(load_ints(flags + (k - 1) * stride), needed_links),
                               (load(at - stride) + load(at + stride)) - 2.0f * load(at));
    }
    return (second[0] + second[2]) - 2.0f * second[1];
}

// The hyperviscosity term along one axis. It is strongest where linear interpolation is least exact, halfway
// between two samples.
INLINE lanes damping_along(const struct advection *flow, int32_t cell, int component, int axis, lanes move) {
    const lanes fraction = minimum(magnitude(move), splat(1));
    const int32_t links = FACE_LINKED(axis, 0) | (axis == component ? 0 : FACE_LINKED(axis, 1));
    return fraction * (1.0f - fraction) *
           fourth_difference(flow->traced.along[component] + cell, flow->flags + cell,
                             stride_of(&flow->grid, axis), links);
}

struct smoke_correct_args {
    struct advection flow;
    struct vector_field velocity; // as it was before the half kick; receives the result
};

// The MacCormack correction. Closed faces keep the semi-Lagrangian result, which vorticity confinement reads.
INLINE void correct_component(const struct smoke_correct_args *args, struct item item, int component) {
    const struct advection *flow = &args->flow;
    const struct smoke_grid *grid = &flow->grid;
    const int32_t cell = cell_at(grid, item);
    const mask open = has_flag(load_ints(flow->flags + cell), FACE_OPEN(component, 0));
    const float *traced = flow->traced.along[component] + cell;
    float *velocity = args->velocity.along[component] + cell;
    lanes result = load(traced);
    if (any(open)) {
        const lanes kicked = load(flow->kicked.along[component] + cell);
        const lanes3 move = move_of_face(&flow->traced, grid, cell, component, flow->cells_per_speed);
        const lanes damping = damping_along(flow, cell, component, 0, move.x) +
                              damping_along(flow, cell, component, 1, move.y) +
                              damping_along(flow, cell, component, 2, move.z);
        const lanes share = choose(load_ints(flow->flags + cell) < 0, splat(CUT_CORRECTION), splat(0.5f));
        const lanes corrected =
            result + share * (kicked - sample_at(traced, grid, item, move, open)) - HYPERVISCOSITY * damping;
        const lanes nearby = choose(longest_part(move) < SHORT_MOVE, kicked, result);
        result = choose(open, limit_correction(corrected, traced, grid, nearby) + (load(velocity) - kicked),
                        result);
    }
    store(velocity, result);
}

KERNEL(smoke_correct) {
    const int32_t cell = cell_at(&args->flow.grid, item), layer = args->flow.grid.stride[2];
    prefetch_cells(args->flow.flags + cell + layer);
    prefetch_vectors(&args->flow.traced, cell + 2 * layer);
    prefetch_vectors(&args->flow.kicked, cell);
    prefetch_vectors(&args->velocity, cell);
    correct_component(args, item, 0);
    correct_component(args, item, 1);
    correct_component(args, item, 2);
}
