// Groups of cloths that may touch each other in the coming step. Each group is stepped by itself.
#pragma once

#include "daemon/cloth/cast.h"
#include "daemon/list.h"

struct island {
    struct cloth **cloths;
    uint32_t count;
};

// Zero to begin with.
struct islands {
    LIST(struct island) list;
    LIST(struct cloth *) members;
    LIST(struct box) reaches; // by cloth
    LIST(uint32_t) sets;
};

// The pins must have their goals, and the obstacles have begun the step. False faults the world.
bool islands_find(struct islands *islands, const struct cast *cast, const struct scene *scene,
                  struct error *error);
void islands_release(struct islands *islands);
