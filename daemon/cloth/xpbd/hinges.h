// The elements that resist bending: one for each inner edge.
#pragma once

#include "daemon/cloth/xpbd/elements.h"

struct hinges {
    struct elements elements;
    float *torques; // on the device, by slot
    double seconds; // see demand_seconds()
};

// False when memory runs out. They begin zeroed, and are to be released either way.
bool hinges_create(struct hinges *hinges, const struct cloth *cloth);
void hinges_release(struct hinges *hinges, struct device *device);
