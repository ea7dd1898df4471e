// The tethers of kernels/cloth/limits.h. A held node has them if it bears far more of the cloth round it than
// one in a held edge does.
#pragma once

#include "daemon/cloth/xpbd/weave.h"
#include "kernels/cloth/limits.h"

// Zero to begin with. Both lists are on the device.
struct tethers {
    struct anchor *anchors;
    struct tether *tethers;
    uint32_t anchor_count, tether_count;
};

// Along the threads, from the nodes that pins now hold. False when memory runs out; release them
// either way, which leaves them zeroed.
bool tethers_create(struct tethers *tethers, const struct cloth *cloth, const struct strips *strips,
                    const struct weave *weave);
void tethers_release(struct tethers *tethers, struct device *device);

void tethers_sweep(const struct tethers *tethers, const struct cloth *cloth, struct sweep sweep,
                   struct modulus stretch);
