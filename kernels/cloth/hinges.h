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
    lanes angle;         // zero when flat
    lanes3 gradients[4]; // of the angle, by corner
};

INLINE struct hinge hinge_of(lanes3 edge, lanes3 left, lanes3 right) {
    lanes3 left_normal = cross(edge, left), right_normal = cross(right, edge);
    lanes squared = dot(edge, edge), length = square_root(squared), per_squared = 1.0f / (squared + TINY);
    // Keeps the gradients finite when a flap is crushed to a line.
    lanes crushed = squared * squared * 1e-10f + TINY;
    struct hinge hinge;
    hinge.angle = angle_of(length * dot(left_normal, right), dot(left_normal, right_normal));
    hinge.gradients[2] = scale(left_normal, length / (dot(left_normal, left_normal) + crushed));
    hinge.gradients[3] = scale(right_normal, length / (dot(right_normal, right_normal) + crushed));
    hinge.gradients[1] = subtract(scale(hinge.gradients[2], dot(left, edge) * -per_squared),
                                  scale(hinge.gradients[3], dot(right, edge) * per_squared));
    hinge.gradients[0] = negate(add(add(hinge.gradients[1], hinge.gradients[2]), hinge.gradients[3]));
    return hinge;
}

struct hinge_block {
    index_row nodes[4];
    float_row spans[3][3];
    float_row rest_angle, geometry, memory;
    index_row neighbours[4]; // the other hinges of its two triangles
    float_row couplings[4];  // the angle that each one's torque gives this hinge, where `bend` is 1
};

struct bend_hinges_args {
    struct sweep sweep;
    struct hinge_block *blocks;
    float *torques; // of every hinge, from its last turn, in N·m
    int32_t first;  // this pass's place in `torques`
    struct modulus bend;
};

KERNEL(bend_hinges) {
    struct hinge_block *block = args->blocks + item.x / MAX_LANES;
    const int32_t lane = item.x % MAX_LANES;
    const float per_second = args->sweep.per_second;
    lanes4 corners[4];
    lanes preload = splat(0), mobility = splat(0);
    EACH_CORNER (k, 4) {
        corners[k] = gather_quads(args->sweep.moved, block->nodes[k] + lane);
        preload += load(block->couplings[k] + lane) * look_up(args->torques, block->neighbours[k] + lane);
    }
    struct hinge hinge = hinge_of(span_now(block->spans[0], lane, corners[0], corners[1]),
                                  span_now(block->spans[1], lane, corners[0], corners[2]),
                                  span_now(block->spans[2], lane, corners[0], corners[3]));
    EACH_CORNER (k, 4)
        mobility += corners[k].w * dot(hinge.gradients[k], hinge.gradients[k]);

    // A fold that passes through flat-shut goes on turning, and does not jump by a whole turn.
    lanes bent = hinge.angle - load(block->rest_angle + lane), jump = bent - load(block->memory + lane);
    bent -= choose(jump > HALF_TURN, splat(2 * HALF_TURN),
                   choose(jump < -HALF_TURN, splat(-2 * HALF_TURN), splat(0)));

    // Where the sweep leaves a hinge little compliance of its own, its neighbours' must shrink with it.
    lanes compliance = load(block->geometry + lane) * args->bend.compliance;
    preload *= minimum(own_compliance(compliance, mobility) / (compliance * 0.8f), splat(1)) *
               (args->bend.compliance / (per_second * per_second));
    lanes pull = tension_with(bent, preload, mobility, compliance, args->bend.damping, block->memory + lane);
    store(args->torques + args->first + item.x, pull * (per_second * per_second));
    EACH_CORNER (k, 4)
        push_nodes(&args->sweep, block->nodes[k] + lane, corners[k], scale(hinge.gradients[k], -pull));
}
