// Contact, of every kind, as one constraint: a weighted sum of up to four nodes keeps to one side of a
// moving plane, with Coulomb friction. The host finds the planes, and they serve for a few substeps.
#pragma once

#include "kernels/cloth/corners.h"

struct contact_block {
    index_row nodes[4];
    float_row weights[4];
    float_row normal[3];
    float_row offset; // the gap is offset + normal · (the weighted sum of `moved`, less the travel so far)
    float_row travel[3]; // of an obstacle's surface, through all the substeps
    float_row friction;
    float_row anchor[3]; // where that difference stood after this contact's last turn
};

struct keep_apart_args {
    struct sweep sweep;
    struct contact_block *blocks;
    float_row (*impulses)[3]; // by block: what the cloth has been given, in N·s; or NULL
    int32_t corners;
    float progress; // through the travel, from 0 to 1
};

struct keep_apart_work {
    struct contact_block *block;
    int32_t lane;
    lanes4 corners[4];
    lanes3 place, push;
    lanes mobility;
};

INLINE void gather_contact(const struct keep_apart_args *args, struct item item,
                           struct keep_apart_work *work) {
    const struct contact_block *block = work->block = BLOCK_OF(args->blocks, item);
    const int32_t lane = work->lane = LANE_OF(item);
    lanes3 place = scale(load_rows(block->travel, lane), splat(-args->progress));
    lanes mobility = splat(TINY);
    for (int32_t k = 0; k < args->corners; k++) {
        lanes weight = load(block->weights[k] + lane);
        lanes4 corner = work->corners[k] = gather_quads(args->sweep.moved, block->nodes[k] + lane);
        place = add_scaled(place, xyz(corner), weight);
        mobility += weight * weight * corner.w;
    }
    work->place = place;
    work->mobility = mobility;
}

INLINE void press_contact(const struct keep_apart_args *args, struct keep_apart_work *work) {
    (void)args;
    struct contact_block *block = work->block;
    const int32_t lane = work->lane;
    lanes3 normal = load_rows(block->normal, lane),
           slip = subtract(work->place, load_rows(block->anchor, lane));
    lanes depth = maximum(-(load(block->offset + lane) + dot(normal, work->place)), splat(0));
    slip = subtract_scaled(slip, normal, dot(slip, normal));
    lanes grip = minimum(load(block->friction + lane) * depth / (length_of(slip) + 1e-20f), splat(1));
    lanes3 correction = subtract_scaled(scale(normal, depth), slip, grip);
    store_rows(block->anchor, lane, add(work->place, correction));
    work->push = scale(correction, 1.0f / work->mobility);
}

INLINE void push_contact(const struct keep_apart_args *args, struct keep_apart_work *work) {
    const struct contact_block *block = work->block;
    const int32_t lane = work->lane;
    for (int32_t k = 0; k < args->corners; k++)
        push_nodes(&args->sweep, block->nodes[k] + lane, work->corners[k], work->push,
                   load(block->weights[k] + lane));
    if (args->impulses) {
        float_row *impulse = args->impulses[block - args->blocks];
        store_rows(impulse, lane,
                   add_scaled(load_rows(impulse, lane), work->push, splat(args->sweep.per_second)));
    }
}

#define CONTACT_STAGES(STAGE) STAGE(press_contact) STAGE(push_contact)
STAGED_KERNEL(keep_apart, gather_contact, CONTACT_STAGES, false)
