#include "daemon/smoke/solve/pressure.h"

#include "kernels/list.h"

#include <math.h>
#include <sys/param.h>

enum { SWEEPS_BETWEEN_CHECKS = 8 };

// For each cell, on one core: a sweep of SOR, and an iteration of conjugate gradients.
#define SWEEP_NS 1.3f
#define ITERATION_NS 6.0f

_Static_assert(R_DOT_Z < (int)TOTAL_SLOTS, "the solve's scalars fit among the totals");

struct solve {
    struct air *air;
    struct grid_level level;
    float *b, *residual, *guess, *preconditioned, *direction, *product;
};

float *pressure_begin(struct air *air) {
    float *b = scratch_borrow(&air->scratch);
    for (int axis = 0; axis < 3; axis++)
        grid_wrap_along(&air->grid, air->device, air->velocity.along[axis], axis);
    DEVICE_RUN(air->device, smoke_divergence, sums_range(&air->sums, 0.6f),
               .level = air->multigrid.levels[0].level, .velocity = air->velocity, .b = b,
               .pressure = air->pressure, .pressure_scale = air_pressure_scale(air),
               .sums = air->sums.partial);
    air->pressure_seconds = air_substep_seconds(air);
    return b;
}

static void measure(const struct solve *solve) {
    struct air *air = solve->air;
    grid_wrap(&air->grid, air->device, air->pressure);
    DEVICE_RUN(air->device, smoke_residual, sums_range(&air->sums, 1), .level = solve->level, .b = solve->b,
               .pressure = air->pressure, .residual = solve->residual, .guess = solve->guess,
               .sums = air->sums.partial);
    sums_add_up(&air->sums, NORM_COUNT, air->totals);
}

static void check_convergence(const struct air *air, enum pressure_stage stage) {
    const bool by_sor = air->def.pressure == PRESSURE_SOR;
    const double cells = (double)air->grid.cells[0] * air->grid.cells[1] * air->grid.cells[2];
    DEVICE_RUN(air->device, smoke_check_convergence, ((struct range){1, 1, 1, 10}), &air->record->solve,
               air->totals, air_previous_record(air)->plan.maxima + FASTEST_LOSS, cells, stage,
               by_sor ? SWEEPS_BETWEEN_CHECKS : 1, by_sor ? MAX_RELAXATION_SWEEPS : MAX_PRESSURE_ITERATIONS);
}

static void start_from_zero(void *context) {
    const struct solve *solve = context;
    struct air *air = solve->air;
    DEVICE_RUN(air->device, smoke_clear, grid_cells(&air->grid, 0.1f), .grid = air->grid,
               .field = air->pressure);
    measure(solve);
    check_convergence(air, ZERO_GUESS);
}

static void iterate_conjugate_gradients(void *context) {
    const struct solve *solve = context;
    struct air *air = solve->air;
    float *r_dot_z = air->totals + R_DOT_Z, *curvature = air->totals + CURVATURE;
    const struct jacobi_step last_step = multigrid_cycle(&air->multigrid);
    DEVICE_RUN(air->device, smoke_precondition, sums_range(&air->sums, 0.7f), last_step, air->sums.partial);
    sums_add_up(&air->sums, 1, r_dot_z);
    grid_wrap(&air->grid, air->device, solve->preconditioned);
    DEVICE_RUN(air->device, smoke_direction, sums_range(&air->sums, 0.7f), .level = solve->level,
               .preconditioned = solve->preconditioned, .direction = solve->direction,
               .product = solve->product, .r_dot_z = r_dot_z, .progress = &air->record->solve,
               .sums = air->sums.partial);
    sums_add_up(&air->sums, 1, curvature);
    DEVICE_RUN(air->device, smoke_descend, sums_range(&air->sums, 0.6f), .level = solve->level,
               .direction = solve->direction, .product = solve->product, .pressure = air->pressure,
               .residual = solve->residual, .guess = solve->guess, .r_dot_z = r_dot_z, .curvature = curvature,
               .sums = air->sums.partial);
    sums_add_up(&air->sums, 1, air->totals + RESIDUAL_NORM);
    check_convergence(air, ITERATION);
}

// The over-relaxation factor for the slowest mode of the error, which is half a wave along the longest axis.
static float sor_factor(const struct smoke_grid *grid) {
    const double longest = fmax(fmax(grid->cells[0], grid->cells[1]), fmax(grid->cells[2], 2));
    const int axes = (grid->cells[0] > 1) + (grid->cells[1] > 1) + (grid->cells[2] > 1);
    return (float)grid_overrelaxation(grid, 1 - M_PI * M_PI / (2 * longest * longest) / fmax(axes, 2));
}

static void iterate_sor(void *context) {
    const struct solve *solve = context;
    struct air *air = solve->air;
    float *const iterates[2] = {air->pressure, solve->direction};
    for (int half = 0; half < 2 * SWEEPS_BETWEEN_CHECKS; half++) {
        const struct jacobi_step step = {solve->level, solve->b, iterates[half % 2], iterates[1 - half % 2],
                                         sor_factor(&air->grid)};
        grid_wrap(&air->grid, air->device, iterates[half % 2]);
        DEVICE_RUN(air->device, smoke_sor, grid_cells(&air->grid, 0.6f), step, .colour = half % 2);
    }
    measure(solve);
    check_convergence(air, ITERATION);
}

static void iterate(struct solve *solve) {
    struct air *air = solve->air;
    struct multigrid_level *finest = &air->multigrid.levels[0];
    finest->b = solve->residual;
    finest->x = solve->guess;
    finest->other_x = solve->preconditioned;
    measure(solve);
    check_convergence(air, FIRST_GUESS);
    const bool by_sor = air->def.pressure == PRESSURE_SOR;
    const float most_cell_ns =
        by_sor ? MAX_RELAXATION_SWEEPS * SWEEP_NS : MAX_PRESSURE_ITERATIONS * ITERATION_NS;
    device_loop(air->device, &air->record->solve.starts_from_zero, range_ns(grid_cells(&air->grid, SWEEP_NS)),
                start_from_zero, solve);
    device_loop(air->device, &air->record->solve.should_iterate,
                range_ns(grid_cells(&air->grid, most_cell_ns)),
                by_sor ? iterate_sor : iterate_conjugate_gradients, solve);
}

void pressure_project(struct air *air, float *b) {
    struct solve solve = {.air = air, .level = air->multigrid.levels[0].level, .b = b};
    float **const borrowed[] = {&solve.residual, &solve.guess, &solve.preconditioned, &solve.direction,
                                &solve.product};
    for (size_t k = 0; k < sizeof borrowed / sizeof *borrowed; k++)
        *borrowed[k] = scratch_borrow(&air->scratch);
    iterate(&solve);
    for (size_t k = 0; k < sizeof borrowed / sizeof *borrowed; k++)
        scratch_return(&air->scratch, *borrowed[k]);
    scratch_return(&air->scratch, b);
    grid_wrap(&air->grid, air->device, air->pressure);
    DEVICE_RUN(air->device, smoke_project, air_faces(air, 0.8f), .grid = air->grid, .flags = air->flags,
               .pressure = air->pressure, .velocity = air->velocity);
}

bool pressure_account(struct air *air, const struct pressure_progress *solve, struct error *error) {
    if (!isfinite(solve->norms[RESIDUAL_NORM] + solve->norms[RIGHT_SIDE_NORM] + solve->norms[SPEED_NORM]))
        return FAIL(error, ERROR_FAULTED,
                    "the air's velocity is no longer finite: lower the smoke's vorticity or buoyancy, or the "
                    "speed, temperature or suction of what drives it");
    air->is_capped[CAP_PRESSURE] |= solve->is_unsolved != 0;
    air->pressure_iterations = MAX(air->pressure_iterations, solve->iterations);
    if (solve->reference > 0)
        air->pressure_residual =
            fmax(air->pressure_residual, sqrt(solve->norms[RESIDUAL_NORM] / solve->reference));
    return true;
}
