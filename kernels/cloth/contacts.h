// Contact, of every kind, as one constraint: a weighted sum of up to four nodes keeps to one side of a
// moving plane, with Coulomb friction. The host finds the planes, and they serve for a few substeps.
#pragma once

#include "kernels/cloth/element.h"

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

KERNEL(keep_apart) {
    struct contact_block *block = args->blocks + item.x / MAX_LANES;
    const int32_t lane = item.x % MAX_LANES;
    lanes3 place = scale(load_rows(block->travel, lane), splat(-args->progress));
    lanes mobility = splat(TINY);
    lanes4 corners[4];
    EACH_CORNER (k, 4) {
        corners[k] = with_w(zero3(), splat(0));
        if (k < args->corners) {
            lanes weight = load(block->weights[k] + lane);
            corners[k] = gather_quads(args->sweep.moved, block->nodes[k] + lane);
            place = add_scaled(place, xyz(corners[k]), weight);
            mobility += weight * weight * corners[k].w;
        }
    }
    lanes3 normal = load_rows(block->normal, lane), slip = subtract(place, load_rows(block->anchor, lane));
    lanes depth = maximum(-(load(block->offset + lane) + dot(normal, place)), splat(0));
    slip = subtract_scaled(slip, normal, dot(slip, normal));
    lanes grip = minimum(load(block->friction + lane) * depth / (length_of(slip) + 1e-20f), splat(1));
    lanes3 correction = subtract_scaled(scale(normal, depth), slip, grip);
    store_rows(block->anchor, lane, add(place, correction));

    lanes3 push = scale(correction, 1.0f / mobility);
    EACH_CORNER (k, 4)
        if (k < args->corners)
            push_nodes(&args->sweep, block->nodes[k] + lane, corners[k],
                       scale(push, load(block->weights[k] + lane)));
    if (args->impulses) {
        float_row *impulse = args->impulses[item.x / MAX_LANES];
        store_rows(impulse, lane, add_scaled(load_rows(impulse, lane), push, splat(args->sweep.per_second)));
    }
}
