// The passes over a list of threads, be they the weave's own, cords or struts.
#pragma once

#include "daemon/cloth/xpbd/elements.h"

// Zero to begin with.
struct threads {
    struct elements elements;
    struct modulus tuning;
    uint32_t *marks, mark; // on the device, by block, once they may be limited; see limit_threads
};

void threads_release(struct threads *threads, struct device *device);

// Brings them up to date with a modulus, and with the masses that `sweep` has.
void threads_tune(struct threads *threads, const struct cloth *cloth, struct sweep sweep,
                  struct modulus stretch);

void threads_sweep(const struct threads *threads, const struct cloth *cloth, struct sweep sweep,
                   enum colour_kind kind, bool goes_slack);

// False when memory runs out.
bool threads_allow_limits(struct threads *threads, struct device *device);

// Takes up stretch beyond STRAIN_LIMIT, where the last search found any. A step must begin with a search.
void threads_limit(struct threads *threads, const struct cloth *cloth, struct sweep sweep,
                   enum colour_kind kind, bool searches);
