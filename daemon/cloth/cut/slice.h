// Follows a blade's edge across a cloth's triangles through one step, and cuts along its way.
#pragma once

#include "daemon/cloth/cloth.h"
#include "daemon/cloth/cut/blade.h"
#include "daemon/cloth/cut/cutter.h"

struct slice {
    struct cutter *cutter;
    const struct cloth *cloth; // its body is fitted to the step
    struct node_list *fronts;  // receives the nodes from which the next step's cuts go on
};

void slice_along(const struct slice *slice, const struct blade_edge *edge);
