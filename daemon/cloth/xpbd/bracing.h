// What takes the place of substeps where there are too few for the fabric; cords.h has the elements.
#pragma once

#include "daemon/cloth/xpbd/weave.h"

enum brace { WARP_CORDS, WEFT_CORDS, STRUT_CORDS, STRUTS, BRACE_KINDS };

// Zero to begin with. A list is made when it is first needed, and keeps nothing between steps.
struct bracing {
    struct threads lists[BRACE_KINDS];
    double moduli[BRACE_KINDS]; // in this step; 0 for a list that is not used
    struct threads *limited[3]; // in this step: any of the warp, the weft and the struts
    uint32_t limited_count;
};

// False when memory runs out.
bool bracing_plan(struct bracing *bracing, struct weave *weave, const struct cloth *cloth,
                  const struct strips *strips, double substep_seconds);
void bracing_release(struct bracing *bracing, struct device *device);

// As threads_tune(), for the lists in use.
void bracing_tune(struct bracing *bracing, const struct cloth *cloth, struct sweep sweep);

// Sweeps a list, if it is in use.
void bracing_sweep(const struct bracing *bracing, enum brace brace, const struct cloth *cloth,
                   struct sweep sweep, enum colour_kind kind);

// As threads_limit(), for the lists that need it.
void bracing_limit(const struct bracing *bracing, const struct cloth *cloth, struct sweep sweep,
                   enum colour_kind kind, bool searches);
