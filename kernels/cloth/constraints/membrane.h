// An orthotropic membrane on any triangle. Per area, its energy is ½·stretch·ε² along the warp and the weft,
// and ½·shear·γ². Its three constraints act on the columns of the deformation gradient, and are solved in
// turn, with stretch last, because a Jacobi update of all three can diverge.
#pragma once

#include "kernels/cloth/constraints/compliance.h"

#define MEMBRANE_REDUNDANCY 0.5f // see residual_share(): two triangles carry the load along each edge

// See MOST_YIELD. Triangles lock more than a grid's cells, which fold about their diagonals, so they give way
// a little further. With more, a heap of coarse cloth would lose a tenth of its area.
#define MEMBRANE_YIELD 0.11f

enum membrane_strain { SHEAR_STRAIN, WARP_STRAIN, WEFT_STRAIN, MEMBRANE_STRAINS };

struct membrane_block {
    float_row warp[2], weft[2]; // the inverse rest matrix: each axis as weights of the sides from corner 0
    float_row stretch_area, shear_area; // its area, times the painted factor of each
    float_row dashpot_strain[MEMBRANE_STRAINS];
};

struct solve_membrane_args {
    struct sweep sweep;
    const void *corners;
    struct membrane_block *blocks;
    struct modulus warp, weft, shear;
    float buckling_load; // the Euler load as a multiplier, which does not depend on the triangle's size
};

// A column of the deformation gradient: the deformed unit vector of the warp or the weft. A `push` changes
// this column by push × its inverse effective mass, and the other column by push × their `coupling`.
struct material_axis {
    lanes3 now, push;
    lanes inverse_effective_mass;
};

struct solve_membrane_work {
    struct membrane_block *block;
    struct constraint_corners corners;
    struct material_axis warp, weft;
    lanes coupling;
};

INLINE void gather_triangle(const struct solve_membrane_args *args, struct item item,
                            struct solve_membrane_work *work) {
    work->block = BLOCK_OF(args->blocks, item);
    PREFETCH_BLOCK(work->block + STAGE_BATCH, LANE_OF(item));
    find_corners(&args->sweep, args->corners, item, 3, &work->corners);
}

// Each corner's weight in a material axis.
INLINE lanes3 corner_weights(const float_row of_spans[2], int32_t lane) {
    lanes second = load(of_spans[0] + lane), third = load(of_spans[1] + lane);
    return vector(-(second + third), second, third);
}

INLINE void find_deformation_gradient(const struct solve_membrane_args *args,
                                      struct solve_membrane_work *work) {
    const struct sweep *sweep = &args->sweep;
    const struct constraint_corners *corners = &work->corners;
    lanes3 first = span_between(sweep, corners, 3, 0, 1), second = span_between(sweep, corners, 3, 0, 2);
    lanes3 in_warp = corner_weights(work->block->warp, work->corners.lane),
           in_weft = corner_weights(work->block->weft, work->corners.lane);
    lanes3 inverse_mass = vector(inverse_mass_at(sweep, corners, 0), inverse_mass_at(sweep, corners, 1),
                                 inverse_mass_at(sweep, corners, 2));
    work->warp.now = add_scaled(scale(first, in_warp.y), second, in_warp.z);
    work->weft.now = add_scaled(scale(first, in_weft.y), second, in_weft.z);
    work->warp.inverse_effective_mass = dot(multiply(in_warp, inverse_mass), in_warp);
    work->weft.inverse_effective_mass = dot(multiply(in_weft, inverse_mass), in_weft);
    work->coupling = dot(multiply(in_warp, inverse_mass), in_weft);
}

INLINE struct compliant_response membrane_response(const struct solve_membrane_work *work, const float *area,
                                                   lanes inverse_effective_mass, struct modulus modulus) {
    return respond(inverse_effective_mass, load(area + work->corners.lane), modulus, MEMBRANE_REDUNDANCY);
}

INLINE void apply_pushes(struct material_axis *axis, const struct material_axis *other, lanes coupling) {
    axis->now =
        add_scaled(add_scaled(axis->now, axis->push, axis->inverse_effective_mass), other->push, coupling);
}

INLINE void solve_triangle_shear(const struct solve_membrane_args *args, struct solve_membrane_work *work) {
    struct material_axis *warp = &work->warp, *weft = &work->weft;
    lanes shear = dot(warp->now, weft->now);
    lanes inverse_effective_mass = warp->inverse_effective_mass * dot(weft->now, weft->now) +
                                   weft->inverse_effective_mass * dot(warp->now, warp->now) +
                                   2.0f * work->coupling * shear;
    lanes multiplier = -solve_multiplier(
        shear, inverse_effective_mass,
        membrane_response(work, work->block->shear_area, inverse_effective_mass, args->shear),
        work->block->dashpot_strain[SHEAR_STRAIN] + work->corners.lane);
    warp->push = scale(weft->now, multiplier);
    weft->push = scale(warp->now, multiplier);
}

INLINE void solve_axis_stretch(const struct solve_membrane_args *args, const struct solve_membrane_work *work,
                               enum membrane_strain which, struct material_axis *axis,
                               struct modulus stretch) {
    const lanes length = length_of(axis->now);
    const lanes multiplier = solve_yielding_multiplier(
        length - 1.0f, axis->inverse_effective_mass,
        membrane_response(work, work->block->stretch_area, axis->inverse_effective_mass, stretch),
        splat(-args->buckling_load), splat(MEMBRANE_YIELD),
        work->block->dashpot_strain[which] + work->corners.lane);
    axis->push = subtract_scaled(axis->push, axis->now, multiplier / (length + 1e-12f));
}

INLINE void solve_warp_stretch(const struct solve_membrane_args *args, struct solve_membrane_work *work) {
    apply_pushes(&work->warp, &work->weft, work->coupling);
    solve_axis_stretch(args, work, WARP_STRAIN, &work->warp, args->warp);
}

INLINE void solve_weft_stretch(const struct solve_membrane_args *args, struct solve_membrane_work *work) {
    apply_pushes(&work->weft, &work->warp, work->coupling);
    solve_axis_stretch(args, work, WEFT_STRAIN, &work->weft, args->weft);
}

INLINE void correct_triangle(const struct solve_membrane_args *args, struct solve_membrane_work *work) {
    const struct membrane_block *block = work->block;
    lanes3 in_warp = corner_weights(block->warp, work->corners.lane),
           in_weft = corner_weights(block->weft, work->corners.lane);
    lanes3 on_second = add_scaled(scale(work->warp.push, in_warp.y), work->weft.push, in_weft.y);
    lanes3 on_third = add_scaled(scale(work->warp.push, in_warp.z), work->weft.push, in_weft.z);
    const lanes3 pushes[3] = {add(on_second, on_third), on_second, on_third};
    const lanes one = where_present(&args->sweep, &work->corners, splat(1)), signs[3] = {-one, one, one};
    push_corners(&args->sweep, &work->corners, 3, pushes, signs);
}

// clang-format off
#define MEMBRANE_STAGES(STAGE)                                                      \
    STAGE(find_deformation_gradient) STAGE(solve_triangle_shear) \
    STAGE(solve_warp_stretch) STAGE(solve_weft_stretch) STAGE(correct_triangle)
// clang-format on
STAGED_KERNEL(solve_membrane, gather_triangle, MEMBRANE_STAGES, false)
