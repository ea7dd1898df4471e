// Decides, on the device, when a pressure solve has converged.
#pragma once

#include "kernels/kernel.h"

#define PRESSURE_TOLERANCE 1e-3 // of the right-hand side, in the 2-norm
#define ROUNDING_FLOOR 2e-7     // of the velocity: a divergence below this is rounding error
#define RESTING_SHARE 0.1       // of the tolerance, for air at rest

// The slots among the totals: the squared norms, and then the conjugate-gradient scalars d·A·d and r·z.
enum { RESIDUAL_NORM, RIGHT_SIDE_NORM, SPEED_NORM, NORM_COUNT, CURVATURE = NORM_COUNT, R_DOT_Z };

struct pressure_progress {
    double reference; // the squared norm that the residual is measured against
    float norms[NORM_COUNT];
    float last_r_dot_z;
    uint32_t iterations;
    uint32_t is_unsolved;
    // The conditions of loops.
    uint32_t starts_from_zero; // the last pressure is a worse guess, as when whatever caused it has stopped
    uint32_t should_iterate;
};

enum pressure_stage { FIRST_GUESS, ZERO_GUESS, ITERATION };

// One item. It follows the sums of a residual.
struct smoke_check_convergence_args {
    struct pressure_progress *progress;
    const float *totals;
    const float *fastest; // the air's top speed in the last substep
    double cell_count;
    uint32_t stage;                       // enum pressure_stage
    uint32_t iterations, most_iterations; // that this stage has made, and that a solve may
};

INLINE double greater_double(double a, double b) {
    return a > b ? a : b;
}

// It is the squared norm of the right-hand side, unless the air is much slower. Where the pressure holds up a
// warm layer or the like, the right-hand side far exceeds the air's own speed, and an error relative to it
// would be enough to set the air adrift. `max_speed_norm` is the squared norm of air that has its top speed
// everywhere.
INLINE double reference_norm(const float norms[NORM_COUNT], double max_speed_norm) {
    const double right_side = norms[RIGHT_SIDE_NORM], least = ROUNDING_FLOOR / PRESSURE_TOLERANCE,
                 most = greater_double(max_speed_norm, RESTING_SHARE * RESTING_SHARE * right_side);
    return greater_double(right_side < most ? right_side : most, least * least * norms[SPEED_NORM]);
}

// NaN counts as solved, since no more work should be spent on it.
KERNEL(smoke_check_convergence) {
    (void)item;
    struct pressure_progress *progress = args->progress;
    for (int k = 0; k < NORM_COUNT; k++)
        progress->norms[k] = args->totals[k];
    const float residual = progress->norms[RESIDUAL_NORM];
    progress->reference = reference_norm(progress->norms, args->cell_count * *args->fastest * *args->fastest);
    progress->last_r_dot_z = args->totals[R_DOT_Z];
    progress->iterations = args->stage == ITERATION ? progress->iterations + args->iterations : 0;
    progress->is_unsolved = residual > PRESSURE_TOLERANCE * PRESSURE_TOLERANCE * progress->reference;
    progress->starts_from_zero =
        args->stage == FIRST_GUESS && !(residual <= progress->norms[RIGHT_SIDE_NORM]);
    progress->should_iterate = progress->is_unsolved && progress->iterations < args->most_iterations;
}
