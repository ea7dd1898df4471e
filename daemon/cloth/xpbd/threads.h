// The passes over a list of threads, be they the weave's own, cords or struts.
#pragma once

#include "daemon/cloth/xpbd/elements.h"

// Zero to begin with.
struct threads {
    struct elements elements;
    bool goes_slack; // and never pushes
    struct modulus tuning;
    uint32_t *marks; // on the device, by block, once they may be limited
};

// Leaves it zeroed.
void threads_release(struct threads *threads, struct device *device);

// Brings them up to date with a modulus, and with the masses that `sweep` has.
void threads_tune(struct threads *threads, const struct cloth *cloth, struct sweep sweep,
                  struct modulus stretch);

void threads_sweep(const struct threads *threads, const struct cloth *cloth, struct sweep sweep,
                   enum colour_kind kind);

// Begins a step in which they are limited. False when memory runs out.
bool threads_begin_limits(struct threads *threads, struct device *device);

// Takes up stretch beyond a limit, where there was any as the round began.
void threads_limit(const struct threads *threads, const struct cloth *cloth, struct sweep sweep,
                   enum colour_kind kind, bool begins_round);
