// The pressure projection: solve A·p = b, where b is each cell's net inflow (the negated divergence) plus its
// sources, and then set u ← u − ∇p. Differences are not divided by h, so p is in m/s, and is the physical
// pressure times substep/(air density·h). It is zero beyond an outflow.
#pragma once

#include "kernels/smoke/grid/multigrid.h"
#include "kernels/smoke/grid/sums.h"
#include "kernels/smoke/solve/convergence.h"

#define PRESSURE_KEPT (1 - 1.0f / 8192) // the share that one solve keeps as the next one's first guess

struct smoke_divergence_args {
    struct grid_level level;
    struct vector_field velocity;
    float *b, *pressure;
    float pressure_scale;     // converts the last pressure to the units of this substep
    struct partial_sums sums; // of velocity²; smoke_residual's sums are later added up with these
};

// Finds b, and warm-starts the solve from the last pressure. In a sealed space the pressure is defined only
// up to a constant, and fading it keeps that constant from drifting until it costs precision.
KERNEL(smoke_divergence) {
    lanes speed_sum = splat(0);
    EACH_TERM (part, item, &args->level.grid) {
        const int32_t cell = cell_at(&args->level.grid, part);
        prefetch_cells(args->level.flags + cell);
        prefetch_cells(args->b + cell);
        prefetch_cells(args->pressure + cell);
        prefetch_vectors(&args->velocity, cell + args->level.grid.stride[2]);
        const mask solved = level_diagonal(&args->level, true, cell) > 0.0f;
        const lanes3 velocity = load_vectors(&args->velocity, cell);
        lanes inflow = splat(0);
        const struct grid_level *level = &args->level;
        const ints flags = load_ints(level->flags + cell);
        UNROLLED_FOR (int axis = 0; axis < 3; axis++) {
            const float *faces = args->velocity.along[axis];
            inflow = inflow + (face_flow(faces, level->apertures, cell, &level->grid, flags, axis, 0) -
                               face_flow(faces, level->apertures, cell, &level->grid, flags, axis, 1));
        }
        store(args->b + cell, only_where(solved, inflow));
        store(args->pressure + cell,
              only_where(solved, load(args->pressure + cell) * (args->pressure_scale * PRESSURE_KEPT)));
        speed_sum = speed_sum + only_where(solved, dot(velocity, velocity));
    }
    store_partial(&args->sums, SPEED_NORM, item, speed_sum);
}

struct smoke_clear_args {
    struct smoke_grid grid;
    float *field;
};

KERNEL(smoke_clear) {
    store(args->field + cell_at(&args->grid, item), splat(0));
}

struct smoke_residual_args {
    struct grid_level level;
    const float *b, *pressure;
    float *residual, *guess;
    struct partial_sums sums; // of residual² and b²
};

KERNEL(smoke_residual) {
    lanes residual_sum = splat(0), b_sum = splat(0);
    EACH_TERM (part, item, &args->level.grid) {
        const int32_t cell = cell_at(&args->level.grid, part);
        prefetch_cells(args->residual + cell);
        prefetch_cells(args->guess + cell);
        const struct matrix_row row = level_row(&args->level, true, args->pressure, cell);
        const lanes diagonal = row.diagonal, residual = residual_of(row, args->b + cell);
        const lanes b = only_where(diagonal > 0.0f, load(args->b + cell));
        store(args->residual + cell, residual);
        store(args->guess + cell, first_guess(residual, diagonal));
        residual_sum = residual_sum + residual * residual;
        b_sum = b_sum + b * b;
    }
    store_partial(&args->sums, RESIDUAL_NORM, item, residual_sum);
    store_partial(&args->sums, RIGHT_SIDE_NORM, item, b_sum);
}

// The three kernels of a conjugate-gradient iteration. Its scalars stay on the device.

struct smoke_precondition_args {
    struct jacobi_step step;  // the V-cycle's last smoothing step, which gives z
    struct partial_sums sums; // of r·z
};

KERNEL(smoke_precondition) {
    lanes sum = splat(0);
    EACH_TERM (part, item, &args->step.level.grid) {
        const int32_t cell = cell_at(&args->step.level.grid, part);
        sum = sum + load(args->step.b + cell) * take_jacobi_step(&args->step, true, cell);
    }
    store_partial(&args->sums, 0, item, sum);
}

INLINE lanes ratio_or_zero(const float *numerator, const float *denominator) {
    return only_where(splat(*denominator) > 0.0f, splat(*numerator) / splat(*denominator));
}

struct smoke_direction_args {
    struct grid_level level;
    const float *preconditioned;
    float *direction, *product; // d and A·d
    const float *r_dot_z;
    const struct pressure_progress *progress;
    struct partial_sums sums; // of d·A·d
};

// d ← z + β·d
KERNEL(smoke_direction) {
    const bool is_first = args->progress->iterations == 0;
    const lanes beta = is_first ? splat(0) : ratio_or_zero(args->r_dot_z, &args->progress->last_r_dot_z);
    lanes sum = splat(0);
    EACH_TERM (part, item, &args->level.grid) {
        const int32_t cell = cell_at(&args->level.grid, part);
        prefetch_cells(args->direction + cell);
        prefetch_cells(args->product + cell);
        lanes direction = load(args->preconditioned + cell);
        const struct matrix_row row = level_row(&args->level, true, args->preconditioned, cell);
        lanes product = only_where(row.diagonal > 0.0f, row.product);
        if (!is_first) {
            direction = direction + beta * load(args->direction + cell);
            product = product + beta * load(args->product + cell);
        }
        store(args->direction + cell, direction);
        store(args->product + cell, product);
        sum = sum + direction * product;
    }
    store_partial(&args->sums, 0, item, sum);
}

struct smoke_descend_args {
    struct grid_level level;
    const float *direction, *product;
    float *pressure, *residual, *guess;
    const float *r_dot_z, *curvature; // r·z and d·A·d
    struct partial_sums sums;         // of r²
};

// p ← p + α·d and r ← r − α·A·d
KERNEL(smoke_descend) {
    const lanes alpha = ratio_or_zero(args->r_dot_z, args->curvature);
    lanes sum = splat(0);
    EACH_TERM (part, item, &args->level.grid) {
        const int32_t cell = cell_at(&args->level.grid, part);
        prefetch_cells(args->residual + cell);
        prefetch_cells(args->product + cell);
        prefetch_cells(args->pressure + cell);
        prefetch_cells(args->direction + cell);
        prefetch_cells(args->guess + cell);
        prefetch_cells(args->level.flags + cell);
        const lanes residual = load(args->residual + cell) - alpha * load(args->product + cell);
        store(args->pressure + cell, load(args->pressure + cell) + alpha * load(args->direction + cell));
        store(args->residual + cell, residual);
        store(args->guess + cell, first_guess(residual, level_diagonal(&args->level, true, cell)));
        sum = sum + residual * residual;
    }
    store_partial(&args->sums, 0, item, sum);
}

struct smoke_sor_args {
    struct jacobi_step step; // its damping is the over-relaxation
    int32_t colour;
};

// Half a red-black sweep of successive over-relaxation.
KERNEL(smoke_sor) {
    const struct jacobi_step *step = &args->step;
    const int32_t cell = cell_at(&step->level.grid, item);
    store(step->to + cell,
          choose(has_colour(item, args->colour), jacobi_value(step, true, cell), load(step->from + cell)));
}

struct smoke_project_args {
    struct smoke_grid grid;
    const int32_t *flags;
    const float *pressure;
    struct vector_field velocity;
};

KERNEL(smoke_project) {
    const int32_t cell = cell_at(&args->grid, item);
    const ints flags = load_ints(args->flags + cell);
    prefetch_cells(args->flags + cell);
    prefetch_cells(args->pressure + cell);
    prefetch_vectors(&args->velocity, cell);
    const float *pressure = args->pressure + cell;
    UNROLLED_FOR (int axis = 0; axis < 3; axis++) {
        const lanes rise =
            rise_across_face(pressure, stride_of(&args->grid, axis), sides_of_face(flags, axis));
        float *face = args->velocity.along[axis] + cell;
        store(face, load(face) - only_where(has_flag(flags, FACE_OPEN(axis, 0)), rise));
    }
}
