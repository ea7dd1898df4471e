#include "daemon/cloth/constraints/batching.h"

#include <assert.h>
#include <string.h>
#include <sys/param.h>

// Linked lists of the batches whose first corner is in each node block.
struct chains {
    uint32_t *latest;  // by block: 1 + a batch, or 0
    uint32_t *earlier; // by batch: 1 + the previous batch in its list, or 0
};

// Fills in the `starts` of the batch that a constraint belongs in, and returns its lane in that batch.
static uint32_t batch_for(const struct simd_layout *layout, const uint32_t *nodes, uint32_t corners,
                          struct constraint_batch *batch) {
    uint32_t least_lane = MAX_LANES;
    for (uint32_t k = 0; k < corners; k++) {
        batch->starts[k] = simd_layout_offset_of(layout, nodes[k]);
        const uint32_t lane = batch->starts[k] % NODE_BLOCK_FLOATS;
        least_lane = lane < least_lane ? lane : least_lane;
    }
    for (uint32_t k = 0; k < corners; k++)
        batch->starts[k] -= least_lane;
    return least_lane;
}

// A batch as a single constraint whose nodes are node blocks, for graph colouring.
static struct constraint over_blocks(const struct simd_layout *layout, const struct constraint_batch *batch,
                                     uint32_t corners) {
    struct constraint constraint = {.patches = {MAX_PATCHES, 0}};
    for (uint32_t k = 0; k < corners; k++) {
        constraint.nodes[k] = batch->starts[k] / NODE_BLOCK_FLOATS;
        for (uint32_t other = 0; other < k; other++)
            assert(constraint.nodes[other] != constraint.nodes[k]); // or its lanes would share nodes
        const uint16_t patch = (uint16_t)simd_layout_patch_of(layout, constraint.nodes[k]);
        constraint.patches[0] = MIN(constraint.patches[0], patch);
        constraint.patches[1] = MAX(constraint.patches[1], patch);
    }
    return constraint;
}

// Returns 1 + the index of the batch that has the same starts as `wanted`, or 0 if there is none.
static uint32_t find(const struct batching *batching, const struct chains *chains,
                     const struct constraint_batch *wanted) {
    uint32_t found = chains->latest[wanted->starts[0] / NODE_BLOCK_FLOATS];
    while (found &&
           memcmp(batching->batches.items[found - 1].starts, wanted->starts, sizeof wanted->starts) != 0)
        found = chains->earlier[found - 1];
    return found;
}

bool batching_run(struct batching *batching, const struct simd_layout *layout,
                  const struct constraint *constraints, size_t count, uint32_t corners, uint32_t *places) {
    struct chains chains = {0};
    bool done = NEW(chains.latest, simd_layout_block_count(layout)) && NEW(chains.earlier, count);
    for (size_t k = 0; done && k < count; k++) {
        struct constraint_batch batch = {0};
        const uint32_t lane = batch_for(layout, constraints[k].nodes, corners, &batch);
        uint32_t found = find(batching, &chains, &batch);
        if (!found) {
            uint32_t *latest = &chains.latest[batch.starts[0] / NODE_BLOCK_FLOATS];
            done = LIST_APPEND(&batching->batches, batch) &&
                   LIST_APPEND(&batching->over_blocks, over_blocks(layout, &batch, corners));
            if (!done)
                break;
            chains.earlier[batching->batches.count - 1] = *latest;
            found = *latest = (uint32_t)batching->batches.count;
        }
        assert(!(batching->batches.items[found - 1].present >> lane & 1)); // no constraint is listed twice
        batching->batches.items[found - 1].present |= 1u << lane;
        places[k] = (found - 1) * MAX_LANES + lane;
    }
    free(chains.latest);
    free(chains.earlier);
    return done;
}

void batching_release(struct batching *batching) {
    free(batching->batches.items);
    free(batching->over_blocks.items);
}
