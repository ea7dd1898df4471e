// One cloth of a world.
#pragma once

#include "daemon/backend/device.h"
#include "daemon/cloth/sheet.h"
#include "kernels/cloth/rings.h"

struct cloth_method;

struct cloth {
    char name[NAME_SIZE];
    struct device *device;
    struct sheet sheet;
    struct fabric fabric; // as it stands in this step

    // Its share of the world's node arrays. At least one node of padding follows the last real one:
    // held, at rest and massless, for the padding of element lists to name.
    struct nodes nodes;
    uint32_t first, padded_count;

    struct rings rings;       // on the device
    uint32_t *node_of_vertex; // on the device
    uint32_t *diverged;       // on the device

    const struct cloth_method *method;
    void *method_state;

    // If not 0, `moved` may differ from `predicted` by corrections, from a substep that comes this many
    // times a second, which the velocities still lack.
    float unabsorbed;
    uint32_t substeps, rounds; // of the last step
};

// A cloth without nodes: node_store_arrange() gives it those. NULL on failure.
struct cloth *cloth_create(struct device *device, const struct cloth_def *def, struct error *error);

// Accepts NULL.
void cloth_destroy(struct cloth *cloth);

// Brings the velocities up to date with the last substep's corrections.
void cloth_absorb(struct cloth *cloth);

static inline struct range cloth_range(const struct cloth *cloth, float node_ns) {
    return (struct range){(int32_t)cloth->padded_count, 1, 1, node_ns};
}
