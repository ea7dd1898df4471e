// Gathers a grid's elements into the bundles of kernels/cloth/corners.h.
#pragma once

#include "daemon/cloth/colouring.h"
#include "daemon/cloth/xpbd/strips.h"
#include "kernels/cloth/corners.h"

// Zero to begin with. Both lists are by bundle.
struct bundling {
    LIST(struct bundle) bundles;
    LIST(struct element) over_ranks; // to be coloured: its nodes are ranks
};

// Sets `places`, by element, to its bundle × MAX_LANES + its lane. No element may have two corners in one
// rank. False when memory runs out; release it either way.
bool bundling_run(struct bundling *bundling, const struct strips *strips, const struct element *elements,
                  size_t count, uint32_t corners, uint32_t *places);
void bundling_release(struct bundling *bundling);
