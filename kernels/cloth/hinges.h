// Bending, in the mixed form of Hellan, Herrmann and Johnson: each inner edge carries a torque, the
// three torques of a triangle give it a uniform bending moment, and a hinge's angle is what the moments
// of its two triangles make it. A hinge by itself would be up to a fifth too soft on some meshes.
#pragma once

#include "kernels/cloth/element.h"

#define HALF_TURN 3.14159265f

// atan2(rise, run), to 2e-5.
INLINE lanes angle_of(lanes rise, lanes run) {
    lanes across = magnitude(rise), along = magnitude(run);
    lanes slope = minimum(across, along) / (maximum(across, along) + TINY), square = slope * slope;
    lanes angle =
        slope *
        (0.9998660f +
         square * (-0.3302995f + square * (0.1801410f + square * (-0.0851330f + square * 0.0208351f))));
    angle = choose(across > along, HALF_TURN / 2 - angle, angle);
    angle = choose(run < 0.0f, HALF_TURN - angle, angle);
    return choose(rise < 0.0f, -angle, angle);
}

// Corners 0 and 1 are the edge; 2 and 3 are the tips of its flaps.
struct hinge {
    lanes rise, run;     // of its angle, which is zero when flat
    lanes3 gradients[4]; // of the angle, by corner
};

INLINE struct hinge hinge_of(lanes3 edge, lanes3 left, lanes3 right) {
    lanes3 left_normal = cross(edge, left), right_normal = cross(right, edge);
    lanes squared = dot(edge, edge), length = square_root(squared), per_squared = 1.0f / (squared + TINY);
    // Keeps the gradients finite when a flap is crushed to a line.
    lanes crushed = squared * squared * 1e-10f + TINY;
    struct hinge hinge;
    hinge.rise = length * dot(left_normal, right);
    hinge.run = dot(left_normal, right_normal);
    hinge.gradients[2] = scale(left_normal, length / (dot(left_normal, left_normal) + crushed));
    hinge.gradients[3] = scale(right_normal, length / (dot(right_normal, right_normal) + crushed));
    hinge.gradients[1] = subtract(scale(hinge.gradients[2], dot(left, edge) * -per_squared),
                                  scale(hinge.gradients[3], dot(right, edge) * per_squared));
    hinge.gradients[0] = negate(add(add(hinge.gradients[1], hinge.gradients[2]), hinge.gradients[3]));
    return hinge;
}

struct hinge_block {
    float_row rest_angle;
    float_row torque; // from its last turn, in N·m; between two rows that no pass writes, for shifted loads
    float_row geometry, memory;
    float_row couplings[4]; // the angle that each neighbour's torque gives this hinge, where `bend` is 1
    // The torques of the other hinges of its two triangles, in floats from the first block of all. A
    // bundle's are four runs, and only their starts are given.
    union {
        index_row neighbours[4];
        uint32_t neighbour_runs[4];
    };
};

struct bend_hinges_args {
    struct sweep sweep;
    const void *corners;
    struct hinge_block *blocks;
    const float *all_blocks;
    struct modulus bend;
};

struct bend_hinges_work {
    struct hinge_block *block;
    struct element_corners corners;
    struct hinge hinge;
    lanes preload, bent, mobility, pull;
};

INLINE void gather_hinge(const struct bend_hinges_args *args, struct item item,
                         struct bend_hinges_work *work) {
    const struct hinge_block *block = work->block = BLOCK_OF(args->blocks, item);
    const int32_t lane = LANE_OF(item);
    find_corners(&args->sweep, args->corners, item, 4, &work->corners);
    lanes preload = splat(0);
    EACH_CORNER (k, 4)
        preload += load(block->couplings[k] + lane) *
                   (is_bundled(&args->sweep) ? load(args->all_blocks + block->neighbour_runs[k] + lane)
                                             : look_up(args->all_blocks, block->neighbours[k] + lane));
    work->preload = preload;
}

INLINE void measure_hinge(const struct bend_hinges_args *args, struct bend_hinges_work *work) {
    work->hinge = hinge_of(span_between(&args->sweep, &work->corners, 4, 0, 1),
                           span_between(&args->sweep, &work->corners, 4, 0, 2),
                           span_between(&args->sweep, &work->corners, 4, 0, 3));
}

INLINE void find_bend(const struct bend_hinges_args *args, struct bend_hinges_work *work) {
    const int32_t lane = work->corners.lane;
    // A fold that passes through flat-shut goes on turning, and does not jump by a whole turn.
    lanes bent = angle_of(work->hinge.rise, work->hinge.run) - load(work->block->rest_angle + lane);
    lanes jump = bent - load(work->block->memory + lane), mobility = splat(0);
    work->bent = bent - choose(jump > HALF_TURN, splat(2 * HALF_TURN),
                               choose(jump < -HALF_TURN, splat(-2 * HALF_TURN), splat(0)));
    EACH_CORNER (k, 4)
        mobility += inverse_mass_at(&args->sweep, &work->corners, k) *
                    dot(work->hinge.gradients[k], work->hinge.gradients[k]);
    work->mobility = mobility;
}

INLINE void tense_hinge(const struct bend_hinges_args *args, struct bend_hinges_work *work) {
    const float per_second_squared = args->sweep.per_second * args->sweep.per_second;
    const int32_t lane = work->corners.lane;
    // Where the sweep leaves a hinge little compliance of its own, its coupling must shrink with it, and both
    // ways alike: forces that are not mutual would feed a vibration.
    lanes compliance = load(work->block->geometry + lane) * args->bend.compliance;
    lanes share = minimum(own_compliance(compliance, work->mobility) / (compliance * 0.8f), splat(1));
    lanes preload = work->preload * (args->bend.compliance / per_second_squared) * share;
    work->pull = where_present(&args->sweep, &work->corners,
                               tension_with(work->bent, preload, work->mobility, compliance,
                                            args->bend.damping, work->block->memory + lane));
    store(work->block->torque + lane, work->pull * per_second_squared * share);
}

INLINE void turn_hinge(const struct bend_hinges_args *args, struct bend_hinges_work *work) {
    const lanes pulls[4] = {-work->pull, -work->pull, -work->pull, -work->pull};
    push_corners(&args->sweep, &work->corners, 4, work->hinge.gradients, pulls);
}

#define HINGE_STAGES(STAGE) STAGE(measure_hinge) STAGE(find_bend) STAGE(tense_hinge) STAGE(turn_hinge)
STAGED_KERNEL(bend_hinges, gather_hinge, HINGE_STAGES, is_bundled(&args->sweep))
