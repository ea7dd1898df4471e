#include "daemon/cloth/xpbd/bundles.h"

#include <assert.h>
#include <string.h>

// The bundles that start from each rank, chained.
struct chains {
    uint32_t *latest;  // by rank: 1 + a bundle, or 0
    uint32_t *earlier; // the same, by bundle
};

// The bundle that would hold an element by itself. Returns its lane there.
static uint32_t bundle_for(const struct strips *strips, const uint32_t *nodes, uint32_t corners,
                           struct bundle *bundle) {
    uint32_t least_lane = MAX_LANES;
    for (uint32_t k = 0; k < corners; k++) {
        bundle->starts[k] = strips_place_of(strips, nodes[k]);
        const uint32_t lane = bundle->starts[k] % RANK_FLOATS;
        least_lane = lane < least_lane ? lane : least_lane;
    }
    for (uint32_t k = 0; k < corners; k++)
        bundle->starts[k] -= least_lane;
    return least_lane;
}

static struct element over_ranks(const struct strips *strips, const struct bundle *bundle, uint32_t corners) {
    struct element element = {0};
    uint32_t first_tile = MAX_TILES, last_tile = 0;
    for (uint32_t k = 0; k < corners; k++) {
        const uint32_t tile = strips_tile_of(strips, element.nodes[k] = bundle->starts[k] / RANK_FLOATS);
        for (uint32_t other = 0; other < k; other++)
            assert(element.nodes[other] != element.nodes[k]); // or its lanes would share nodes
        first_tile = tile < first_tile ? tile : first_tile;
        last_tile = tile > last_tile ? tile : last_tile;
    }
    element.tile = first_tile + (last_tile > first_tile ? ON_SEAM : 0);
    return element;
}

// 1 + the bundle that has these starts, or 0.
static uint32_t find(const struct bundling *bundling, const struct chains *chains,
                     const struct bundle *wanted) {
    uint32_t found = chains->latest[wanted->starts[0] / RANK_FLOATS];
    while (found &&
           memcmp(bundling->bundles.items[found - 1].starts, wanted->starts, sizeof wanted->starts) != 0)
        found = chains->earlier[found - 1];
    return found;
}

bool bundling_run(struct bundling *bundling, const struct strips *strips, const struct element *elements,
                  size_t count, uint32_t corners, uint32_t *places) {
    struct chains chains = {0};
    bool done = NEW(chains.latest, strips_rank_count(strips)) && NEW(chains.earlier, count);
    for (size_t k = 0; done && k < count; k++) {
        struct bundle bundle = {0};
        const uint32_t lane = bundle_for(strips, elements[k].nodes, corners, &bundle);
        uint32_t found = find(bundling, &chains, &bundle);
        if (!found) {
            uint32_t *latest = &chains.latest[bundle.starts[0] / RANK_FLOATS];
            done = LIST_APPEND(&bundling->bundles, bundle) &&
                   LIST_APPEND(&bundling->over_ranks, over_ranks(strips, &bundle, corners));
            if (!done)
                break;
            chains.earlier[bundling->bundles.count - 1] = *latest;
            found = *latest = (uint32_t)bundling->bundles.count;
        }
        bundling->bundles.items[found - 1].present |= 1u << lane;
        places[k] = (found - 1) * MAX_LANES + lane;
    }
    free(chains.latest);
    free(chains.earlier);
    return done;
}

void bundling_release(struct bundling *bundling) {
    free(bundling->bundles.items);
    free(bundling->over_ranks.items);
}
