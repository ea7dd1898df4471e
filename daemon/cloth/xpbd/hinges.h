// The elements that resist bending: one for each inner edge.
#pragma once

#include "daemon/cloth/xpbd/elements.h"

struct hinges {
    struct elements elements;
    double seconds; // see demand_seconds()
};

// False when memory runs out. They begin zeroed, and are to be released either way. Given the hinges
// from before a cut, they keep their time scale.
bool hinges_create(struct hinges *hinges, const struct cloth *cloth, const struct strips *strips,
                   const struct hinges *uncut);
