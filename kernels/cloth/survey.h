// Sums up a cloth's nodes for the host, which plans islands and sleep by it.
#pragma once

#include "kernels/air_load.h"
#include "kernels/atomics.h"
#include "kernels/cloth/nodes.h"

enum { SURVEY_RUN = 16 * MAX_LANES }; // nodes

// The greatest of each of these over the nodes.
enum {
    SURVEY_HIGH = 0,     // x, y and z
    SURVEY_LOW = 3,      // -x, -y and -z
    SURVEY_SPEED = 6,    // squared, like the rest
    SURVEY_DRIFT,        // from `anchor`
    SURVEY_AIR_SPEED,    // of the smoke's air
    SURVEY_AIR_PRESSURE, // likewise
    SURVEY_MEASURES
};

struct node_survey {
    float most[SURVEY_MEASURES];
};

// Along x over the lanes of a block, and along y over runs of nodes. An item takes its lane of each block in
// its run.
struct survey_nodes_args {
    struct nodes nodes;
    struct air_load air; // NULL without smoke
    uint32_t node_count;
    uint32_t *most; // by measure, as ordered_word(); they start at zero
};

INLINE lanes squared_length_at(const struct quad *vectors, uint32_t node) {
    const lanes3 value = vectors ? xyz(load_quads(vectors + node)) : zero3();
    return dot(value, value);
}

KERNEL(survey_nodes) {
    lanes most[SURVEY_MEASURES];
    for (int k = 0; k < SURVEY_MEASURES; k++)
        most[k] = splat(-INFINITY);
    const uint32_t first = item.y * SURVEY_RUN + item.x;
    for (uint32_t node = first; node < first + SURVEY_RUN && node < args->node_count; node += MAX_LANES) {
        const lanes3 at = xyz(load_quads(args->nodes.base + node));
        const lanes3 drift = add(subtract(at, xyz(load_quads(args->nodes.anchor + node))),
                                 xyz(load_quads(args->nodes.displacement + node)));
        const lanes values[SURVEY_MEASURES] = {at.x,
                                               at.y,
                                               at.z,
                                               -at.x,
                                               -at.y,
                                               -at.z,
                                               squared_length_at(args->nodes.velocity, node),
                                               dot(drift, drift),
                                               squared_length_at(args->air.flow, node),
                                               squared_length_at(args->air.load, node)};
        const mask is_real = counting_from((int32_t)node) < (int32_t)args->node_count;
        for (int k = 0; k < SURVEY_MEASURES; k++)
            most[k] = maximum(choose(is_real, values[k], splat(-INFINITY)), most[k]);
    }
    for (int k = 0; k < SURVEY_MEASURES; k++) {
        uint32_t greatest = 0;
        EACH_LANE (lane) {
            const uint32_t word = ordered_word(LANE(most[k], lane));
            greatest = word > greatest ? word : greatest;
        }
        if (greatest > atomic_peek(args->most + k)) // which spares a GPU most of its atomics
            atomic_max(args->most + k, greatest);
    }
}

struct copy_quads_args {
    struct quad *to;
    const struct quad *from;
};

KERNEL(copy_quads) {
    store_packed(args->to + item.x, load_packed(args->from + item.x));
}

struct clear_quads_args {
    struct quad *quads;
};

KERNEL(clear_quads) {
    store_packed(args->quads + item.x, splat_packed(0, 0, 0, 0));
}

// As a cloth falls asleep.
struct halt_nodes_args {
    struct nodes nodes;
};

KERNEL(halt_nodes) {
    store_quads(args->nodes.velocity + item.x, with_w(zero3(), load_quads(args->nodes.velocity + item.x).w));
    store_quads(args->nodes.mean_velocity + item.x, with_w(zero3(), splat(0)));
}
