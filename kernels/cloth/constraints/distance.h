// Distance constraints along the warp or the weft. Per area, their energy is ½·stretch·ε².
#pragma once

#include "kernels/cloth/constraints/compliance.h"

// The inverse effective mass of a distance constraint does not depend on its strain, so the coefficients
// of compliance.h are precomputed whenever the masses or the modulus change.
struct distance_block {
    float_row rest_length;
    float_row gain;             // the multiplier for each metre of stretch beyond the dashpot's
    float_row retention;        // the fraction of its strain that the dashpot keeps through a sweep
    float_row dashpot_strain;   // in metres
    float_row yield_multiplier; // negative; see MOST_YIELD
    float_row unit_stiffness;
};

struct precompute_distances_args {
    struct sweep sweep;
    const void *corners;
    struct distance_block *blocks;
    struct modulus stretch;
    float buckling; // π² × the bending modulus × h²
};

INLINE lanes inverse_mass_of_ends(const struct sweep *sweep, const struct constraint_corners *ends) {
    return inverse_mass_at(sweep, ends, 0) + inverse_mass_at(sweep, ends, 1);
}

KERNEL(precompute_distances) {
    struct distance_block *block = BLOCK_OF(args->blocks, item);
    struct constraint_corners ends;
    find_corners(&args->sweep, args->corners, item, 2, &ends);
    lanes inverse_effective_mass =
        where_present(&args->sweep, &ends, inverse_mass_of_ends(&args->sweep, &ends));
    const struct compliant_response response =
        respond(inverse_effective_mass, load(block->unit_stiffness + ends.lane), args->stretch, 0);
    store(block->gain + ends.lane, where_present(&args->sweep, &ends, response.gain));
    store(block->retention + ends.lane, response.retention);
    store(block->yield_multiplier + ends.lane,
          where_present(&args->sweep, &ends,
                        -args->buckling * load(block->unit_stiffness + ends.lane) /
                            load(block->rest_length + ends.lane)));
}

struct solve_distances_args {
    struct sweep sweep;
    const void *corners;
    struct distance_block *blocks;
};

struct solve_distances_work {
    struct distance_block *block;
    struct constraint_corners ends;
    lanes3 span;
    lanes length, multiplier_per_length;
};

INLINE void measure_distance(const struct solve_distances_args *args, struct item item,
                             struct solve_distances_work *work) {
    work->block = BLOCK_OF(args->blocks, item);
    find_corners(&args->sweep, args->corners, item, 2, &work->ends);
    work->span = span_between(&args->sweep, &work->ends, 2, 0, 1);
    work->length = length_of(work->span);
}

INLINE void find_distance_multiplier(const struct solve_distances_args *args,
                                     struct solve_distances_work *work) {
    struct distance_block *block = work->block;
    const int32_t lane = work->ends.lane;
    const struct compliant_response response = {load(block->gain + lane), load(block->retention + lane),
                                                splat(0)};
    const lanes rest_length = load(block->rest_length + lane);
    const lanes multiplier = solve_yielding_multiplier(
        work->length - rest_length, inverse_mass_of_ends(&args->sweep, &work->ends), response,
        load(block->yield_multiplier + lane), MOST_YIELD * rest_length, block->dashpot_strain + lane);
    work->multiplier_per_length = multiplier / (work->length + 1e-12f);
}

INLINE void correct_distance(const struct solve_distances_args *args, struct solve_distances_work *work) {
    const lanes3 spans[2] = {work->span, work->span};
    const lanes amounts[2] = {work->multiplier_per_length, -work->multiplier_per_length};
    push_corners(&args->sweep, &work->ends, 2, spans, amounts);
}

#define DISTANCE_STAGES(STAGE) STAGE(find_distance_multiplier) STAGE(correct_distance)
STAGED_KERNEL(solve_distances, measure_distance, DISTANCE_STAGES, is_batched(&args->sweep))
