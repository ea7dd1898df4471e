// The kernels of a geometric multigrid V-cycle for A·x = b, where A is the negated Laplacian over open faces.
// A coarse cell joins eight finer ones, and a coarse face's weight is half the sum of its four finer ones.
#pragma once

#include "kernels/smoke/grid/apertures.h"

// The matrix A of one level. The finest level derives it from the cells' flags, and the others store weights.
struct grid_level {
    struct smoke_grid grid;
    const int32_t *flags;
    float softness;              // the weight of a soft face, or 0 if there are none
    struct vector_field weights; // of each cell's low faces
    float *diagonal;
    const int32_t *apertures; // of the finest; NULL if no cell is cut
};

// The smoother is a Chebyshev iteration of degree two: two Jacobi steps with these weights.
#define FIRST_DAMPING 0.566f
#define SECOND_DAMPING 1.577f

INLINE bool may_be_soft(const struct grid_level *level, int32_t cell) {
    return __builtin_expect(
        level->softness != 0 && any(has_flag(load_ints(level->flags + cell), CELL_AT_MOVING_WALL)), 0);
}

INLINE mask is_soft(const struct grid_level *level, int32_t cell, int axis, int side) {
    return has_flag(load_ints(level->flags + cell), CELL_AIR) &
           has_flag(load_ints(level->flags + cell + side * stride_of(&level->grid, axis)), FACE_SOFT(axis));
}

// A cell's row of A, applied to some x. The product means nothing where the diagonal is zero.
struct matrix_row {
    lanes diagonal, product;
};

// Adds the terms of soft faces to a row. `x` may be NULL, for the diagonal alone.
INLINE struct matrix_row with_soft_faces(struct matrix_row row, const struct grid_level *level,
                                         const float *x, int32_t cell) {
    lanes count = splat(0), rise = splat(0);
    UNROLLED_FOR (int face = 0; face < 6; face++) {
        const int32_t step = step_across(&level->grid, face / 2, face % 2);
        const mask soft = is_soft(level, cell, face / 2, face % 2);
        count = count + only_where(soft, splat(1));
        if (x)
            rise = rise + only_where(soft, load(x + cell + step) - load(x + cell));
    }
    row.diagonal = row.diagonal + level->softness * count;
    row.product = row.product - level->softness * rise;
    return row;
}

// Adds the terms of fractional faces to a row. `x` may be NULL here too.
INLINE struct matrix_row with_apertures(struct matrix_row row, const struct grid_level *level, const float *x,
                                        int32_t cell, ints flags) {
    lanes widened = splat(0), rise = splat(0);
    UNROLLED_FOR (int face = 0; face < 6; face++) {
        const lanes extra = extra_aperture(level->apertures + cell, &level->grid, flags, face / 2, face % 2);
        widened = widened + extra;
        if (x)
            rise = rise +
                   extra * (beyond_link(x + cell, &level->grid, flags, face / 2, face % 2) - load(x + cell));
    }
    row.diagonal = row.diagonal + widened;
    row.product = choose(flags < 0, row.product - rise, row.product);
    return row;
}

// `finest` is a constant in every kernel, so each is compiled for one kind of level.
INLINE lanes level_diagonal(const struct grid_level *level, bool finest, int32_t cell) {
    if (!finest)
        return load(level->diagonal + cell);
    const ints flags = load_ints(level->flags + cell);
    struct matrix_row row = {open_count(flags), splat(0)};
    if (any_is_cut(flags))
        row = with_apertures(row, level, 0, cell, flags);
    return may_be_soft(level, cell) ? with_soft_faces(row, level, 0, cell).diagonal : row.diagonal;
}

INLINE lanes coarse_weight(const struct grid_level *level, int32_t cell, int axis, int side) {
    return load(level->weights.along[axis] + cell + side * stride_of(&level->grid, axis));
}

// The weight of one face of a cell. It is zero for a cell that holds no air, or lies outside the level.
INLINE lanes level_weight(const struct grid_level *level, bool finest, int32_t cell, int axis, int side) {
    if (!finest)
        return only_where(load(level->diagonal + cell) > 0.0f, coarse_weight(level, cell, axis, side));
    const lanes soft = may_be_soft(level, cell)
                           ? only_where(is_soft(level, cell, axis, side), splat(level->softness))
                           : splat(0);
    const ints flags = load_ints(level->flags + cell);
    const lanes extra = any_is_cut(flags)
                            ? extra_aperture(level->apertures + cell, &level->grid, flags, axis, side)
                            : splat(0);
    return choose(has_flag(flags, CELL_AIR | FACE_LINKED(axis, side)), 1.0f + extra, soft);
}

INLINE lanes weighted_pair(const struct grid_level *level, const float *x, int32_t cell, int axis) {
    const int32_t next = stride_of(&level->grid, axis);
    return coarse_weight(level, cell, axis, 0) * load(x + cell - next) +
           coarse_weight(level, cell, axis, 1) * load(x + cell + next);
}

// Whether every lane is linked along y and z, and has no soft or fractional face. Most are, and need fewer
// masks.
INLINE bool is_clear_across(ints flags) {
    const int32_t across = ALL_LINKED & ~(FACE_LINKED(0, 0) | FACE_LINKED(0, 1));
    return !any((flags & (across | CELL_AT_MOVING_WALL | CELL_CUT)) != across);
}

INLINE struct matrix_row level_row(const struct grid_level *level, bool finest, const float *x,
                                   int32_t cell) {
    struct matrix_row row;
    prefetch_cells(x + cell + level->grid.stride[2]);
    if (!finest) {
        prefetch_cells(level->diagonal + cell);
        prefetch_vectors(&level->weights, cell);
        row.diagonal = load(level->diagonal + cell);
        row.product = row.diagonal * load(x + cell) -
                      (weighted_pair(level, x, cell, 0) + weighted_pair(level, x, cell, 1) +
                       weighted_pair(level, x, cell, 2));
        return row;
    }
    prefetch_cells(level->flags + cell);
    const ints flags = load_ints(level->flags + cell);
    row.diagonal = open_count(flags);
    if (is_clear_across(flags)) {
        row.product = row.diagonal * load(x + cell) -
                      (linked_pair(x + cell, &level->grid, flags, 0) + plain_pair(x + cell, &level->grid, 1) +
                       plain_pair(x + cell, &level->grid, 2));
        return row;
    }
    row.product = row.diagonal * load(x + cell) - linked_sum(x + cell, &level->grid, flags);
    if (any_is_cut(flags))
        row = with_apertures(row, level, x, cell, flags);
    return may_be_soft(level, cell) ? with_soft_faces(row, level, x, cell) : row;
}

INLINE lanes residual_of(struct matrix_row row, const float *b) {
    prefetch_cells(b);
    return only_where(row.diagonal > 0.0f, load(b) - row.product);
}

// The first Jacobi step from x = 0 needs no neighbours, so whichever kernel makes b also takes it.
INLINE lanes first_guess(lanes b, lanes diagonal) {
    return only_where(diagonal > 0.0f, FIRST_DAMPING * b / diagonal);
}

struct jacobi_step {
    struct grid_level level;
    const float *b, *from;
    float *to;
    float damping;
};

INLINE lanes jacobi_value(const struct jacobi_step *step, bool finest, int32_t cell) {
    const struct matrix_row row = level_row(&step->level, finest, step->from, cell);
    const lanes change = step->damping * (load(step->b + cell) - row.product) / row.diagonal;
    return only_where(row.diagonal > 0.0f, load(step->from + cell) + change);
}

INLINE lanes take_jacobi_step(const struct jacobi_step *step, bool finest, int32_t cell) {
    prefetch_cells(step->b + cell);
    prefetch_cells(step->to + cell);
    const lanes x = jacobi_value(step, finest, cell);
    store(step->to + cell, x);
    return x;
}

struct smoke_smooth_finest_args {
    struct jacobi_step step;
};

KERNEL(smoke_smooth_finest) {
    take_jacobi_step(&args->step, true, cell_at(&args->step.level.grid, item));
}

struct smoke_smooth_args {
    struct jacobi_step step;
};

KERNEL(smoke_smooth) {
    take_jacobi_step(&args->step, false, cell_at(&args->step.level.grid, item));
}

// LANES coarse cells cover eight vectors of finer cells: two halves in each of four rows. This gives one.
INLINE struct item finer_item(struct item coarse, int half, int row) {
    const struct item fine = {2 * coarse.x + half * LANES, 2 * coarse.y + row % 2, 2 * coarse.z + row / 2};
    return fine;
}

struct restriction {
    struct grid_level fine, coarse;
    const float *fine_b, *fine_x;
    float *b, *x;
};

// Restriction: a coarse cell's b is the sum of the residuals of its eight finer cells.
INLINE void restrict_residual(const struct restriction *args, bool finest, struct item item) {
    lanes halves[2] = {splat(0), splat(0)};
    const mask inside = counting_from(item.x) < args->coarse.grid.cells[0];
    if (any(inside))
        UNROLLED_FOR (int k = 0; k < 8; k++) {
            const int32_t cell = cell_at(&args->fine.grid, finer_item(item, k % 2, k / 2));
            halves[k % 2] = halves[k % 2] + residual_of(level_row(&args->fine, finest, args->fine_x, cell),
                                                        args->fine_b + cell);
        }
    const int32_t cell = cell_at(&args->coarse.grid, item);
    const lanes b = only_where(inside, add_pairs(halves[0], halves[1]));
    store(args->b + cell, b);
    store(args->x + cell, first_guess(b, load(args->coarse.diagonal + cell)));
}

struct smoke_restrict_finest_args {
    struct restriction restriction;
};

KERNEL(smoke_restrict_finest) {
    restrict_residual(&args->restriction, true, item);
}

struct smoke_restrict_args {
    struct restriction restriction;
};

KERNEL(smoke_restrict) {
    restrict_residual(&args->restriction, false, item);
}

struct smoke_prolong_args {
    struct smoke_grid fine, coarse;
    const float *correction;
    float *x;
};

// Piecewise constant prolongation: adds each coarse cell's correction to its finer cells.
KERNEL(smoke_prolong) {
    const struct item row = {0, item.y / 2, item.z / 2};
    float *x = args->x + cell_at(&args->fine, item);
    prefetch_cells(x);
    store(x, load(x) + load_each_twice(args->correction + cell_at(&args->coarse, row), item.x));
}

struct smoke_coarsen_args {
    struct grid_level fine, coarse;
    // Scales the conductance to the outside, which does not halve with each level, since the zero pressure
    // stays half a finest cell beyond the grid.
    float outflow_share;
};

// Whether a fine cell's face is part of the coarse cell's, and leads to another coarse cell.
INLINE mask leaves_coarse_cell(const struct smoke_coarsen_args *args, struct item fine, int axis, int side) {
    const ints coordinate = coordinate_of(fine, axis);
    const int32_t last = side ? args->fine.grid.cells[axis] - 1 : 0;
    return (((coordinate & 1) == side) | (coordinate == last)) &
           (splat_int(args->coarse.grid.cells[axis]) > 1);
}

// The weights of the finer faces that make up one face of a coarse cell, added up.
INLINE lanes weight_across(const struct smoke_coarsen_args *args, bool finest, struct item item, int axis,
                           int side) {
    lanes halves[2] = {splat(0), splat(0)};
    UNROLLED_FOR (int k = 0; k < 8; k++) {
        const struct item fine = finer_item(item, k % 2, k / 2);
        const mask leaves = leaves_coarse_cell(args, fine, axis, side);
        if (any(leaves))
            halves[k % 2] =
                halves[k % 2] + only_where(leaves, level_weight(&args->fine, finest,
                                                                cell_at(&args->fine.grid, fine), axis, side));
    }
    return add_pairs(halves[0], halves[1]);
}

// What a cell's diagonal holds beyond the weights of its faces, which is its conductance to the outside.
INLINE lanes vent_weight(const struct grid_level *level, bool finest, int32_t cell) {
    if (finest && !any(vents_of(load_ints(level->flags + cell)) != 0))
        return splat(0);
    lanes linked = splat(0);
    UNROLLED_FOR (int face = 0; face < 6; face++)
        linked = linked + level_weight(level, finest, cell, face / 2, face % 2);
    const lanes diagonal = level_diagonal(level, finest, cell);
    // A smaller difference is rounding error.
    return only_where(diagonal - linked > 1e-5f * diagonal, diagonal - linked);
}

INLINE lanes weight_to_outside(const struct grid_level *fine, bool finest, struct item item) {
    lanes halves[2] = {splat(0), splat(0)};
    for (int row = 0; row < 4; row++)
        UNROLLED_FOR (int half = 0; half < 2; half++)
            halves[half] =
                halves[half] + vent_weight(fine, finest, cell_at(&fine->grid, finer_item(item, half, row)));
    return add_pairs(halves[0], halves[1]);
}

INLINE void coarsen_level(const struct smoke_coarsen_args *args, bool finest, struct item item) {
    const int32_t cell = cell_at(&args->coarse.grid, item);
    const mask inside = counting_from(item.x) < args->coarse.grid.cells[0];
    if (!any(inside)) {
        store_vectors(&args->coarse.weights, cell, zero3());
        return;
    }
    lanes linked = splat(0);
    UNROLLED_FOR (int face = 0; face < 6; face++) {
        const lanes weight = only_where(inside, 0.5f * weight_across(args, finest, item, face / 2, face % 2));
        if (face % 2 == 0)
            store(args->coarse.weights.along[face / 2] + cell, weight);
        linked = linked + weight;
    }
    const lanes outflow = only_where(inside, weight_to_outside(&args->fine, finest, item));
    store(args->coarse.diagonal + cell, linked + args->outflow_share * outflow);
}

KERNEL(smoke_coarsen) {
    if (args->fine.flags)
        coarsen_level(args, true, item);
    else
        coarsen_level(args, false, item);
}
