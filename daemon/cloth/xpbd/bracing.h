// What takes the place of substeps where there are too few for the fabric; cords.h has the elements.
#pragma once

#include "daemon/cloth/xpbd/weave.h"

enum brace { WARP_CORDS, WEFT_CORDS, STRUT_CORDS, STRUTS, BRACE_KINDS };

// Zero to begin with. A list is made when it is first needed, and keeps nothing between steps.
struct bracing {
    struct elements lists[BRACE_KINDS];
    double moduli[BRACE_KINDS]; // in this step; 0 for a list that is not used
};

// False when memory runs out.
bool bracing_plan(struct bracing *bracing, const struct weave *weave, const struct cloth *cloth,
                  double substep_seconds);
void bracing_release(struct bracing *bracing, struct device *device);
