// Chooses the substeps of transport from the Courant number, and counts them off. It is done on the device,
// so that the host can queue a whole step without knowing how fast the air is.
#pragma once

#include "kernels/kernel.h"

#define MOST_LOST 0.95 // the CFL limit: the share of a cell's air that may leave in one substep

// The pressure solve leaves each cell with a little divergence. The specks of warmth that this would
// concentrate are enough to stir a layer that is at rest. So temperature ignores a change of volume in air
// below this Courant number, and wherever the change is mere rounding.
#define RESTING_CFL 1e-3
#define ROUNDING_GAIN 1e-6f

// The maxima over the grid that the plan is made from.
enum {
    FASTEST_LOSS,     // m/s: the most air that a cell has lost by the end of any sweep, in either order
    SHEARED_SPEED,    // m/s: see sheared_speed()
    LAYERS_FROM_LOW,  // layers along z, counted from the low face, that hold all the air's contents
    LAYERS_FROM_HIGH, // the same, counted from the high face
    OUTFLOW_TOTALS,   // those so far are found by smoke_outflow
    FASTEST_FINE_LOSS = OUTFLOW_TOTALS, // as FASTEST_LOSS, for a subcell; 0 without `detail`
    FLOW_MAXIMA
};

// The turns of a loop of substeps. The order of the axes alternates from each to the next, as in Strang
// splitting, which cancels the first-order error.
struct substep_loop {
    uint32_t count;
    uint32_t left; // the condition of the loop
    uint32_t is_reversed;
    float cells_per_speed; // one substep over the size of the air's cells
};

struct transport_plan {
    float maxima[FLOW_MAXIMA];
    struct substep_loop coarse;
    struct substep_loop fine; // within each coarse substep
    float slightest_gain;     // a cell whose volume changes by less than this share keeps its temperature
    uint32_t is_still;        // nothing is carried, but the loop turns once for the emitters
    uint32_t is_capped;
};

INLINE int axis_of_sweep(const struct substep_loop *loop, int32_t sweep) {
    return loop->is_reversed ? 2 - sweep : sweep;
}

// One substep's share of the time that a plan covers.
INLINE float substep_share(const struct transport_plan *plan) {
    return 1 / (float)plan->coarse.count;
}

// Rounds up, to between 1 and `most`. NaN gives 1.
INLINE uint32_t whole_substeps(double needed, uint32_t most) {
    const uint32_t whole = needed >= most ? most : needed > 1 ? (uint32_t)needed : 1;
    return whole + (whole < needed && whole < most);
}

// The fine order alternates without a break. After an even number of fine substeps it is back where it began,
// so it follows the coarse order only if their number is odd.
INLINE void begin_fine_loop(struct transport_plan *plan) {
    plan->fine.left = plan->is_still ? 0 : plan->fine.count;
    plan->fine.is_reversed = plan->coarse.is_reversed & plan->fine.count;
}

// One item. It follows the kernels that find the plan's `maxima`.
struct smoke_plan_transport_args {
    struct transport_plan *plan;
    const struct transport_plan *previous; // of the air's last substep, whose alternation goes on
    float cells_per_speed;                 // of the air's whole substep
    float make_up_speed;                   // the fastest inflow of daemon/smoke/solve/balance.h
    uint32_t most_substeps, most_fine_substeps;
};

// At the cap on substeps the smoke falls behind the air, but stays conserved and positive.
KERNEL(smoke_plan_transport) {
    (void)item;
    struct transport_plan *plan = args->plan;
    const double cfl = (double)plan->maxima[FASTEST_LOSS] * args->cells_per_speed,
                 needed = (double)greater(plan->maxima[FASTEST_LOSS], args->make_up_speed) *
                          args->cells_per_speed / MOST_LOST;
    plan->is_still = !(needed > 0);
    plan->is_capped = needed > args->most_substeps;
    plan->slightest_gain = cfl < RESTING_CFL ? 1 : ROUNDING_GAIN;
    plan->coarse.count = plan->coarse.left = whole_substeps(needed, args->most_substeps);
    plan->coarse.is_reversed = args->previous->coarse.is_reversed;
    plan->coarse.cells_per_speed =
        (float)(args->cells_per_speed / (plan->is_capped ? needed : plan->coarse.count));
    plan->fine.count = whole_substeps(
        plan->maxima[FASTEST_FINE_LOSS] * plan->coarse.cells_per_speed / MOST_LOST, args->most_fine_substeps);
    plan->fine.cells_per_speed = plan->coarse.cells_per_speed / (float)plan->fine.count;
    begin_fine_loop(plan);
}

// One item. It ends a turn of the coarse loop, or of the fine one.
struct smoke_count_substep_args {
    struct transport_plan *plan;
    bool is_fine;
};

KERNEL(smoke_count_substep) {
    (void)item;
    struct substep_loop *loop = args->is_fine ? &args->plan->fine : &args->plan->coarse;
    loop->left--;
    loop->is_reversed ^= 1;
    if (!args->is_fine)
        begin_fine_loop(args->plan);
}
