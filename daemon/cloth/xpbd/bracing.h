// What takes the place of substeps where there are too few for the fabric: the elements of cords.h, and the
// remedies of kernels/cloth/limits.h.
#pragma once

#include "daemon/cloth/xpbd/tethers.h"

enum brace { WARP_CORDS, WEFT_CORDS, STRUT_CORDS, STRUTS, BRACE_KINDS };

// Zero to begin with. Each part is made when it is needed, and keeps nothing that a snapshot must hold.
struct bracing {
    struct threads lists[BRACE_KINDS];
    double moduli[BRACE_KINDS]; // in this step; 0 for a list that is not used
    uint32_t shortfalls[2];     // that a grid's cords along the warp and the weft were made for

    const struct threads *limited[3]; // in this step: any of the warp, the weft and the struts
    uint32_t limited_count;

    struct tethers tethers;
    uint64_t tethered_weighing; // of the cloth, that they were made for; 0 if there are none
};

// Begins a step. False when memory runs out.
bool bracing_plan(struct bracing *bracing, struct weave *weave, const struct cloth *cloth,
                  const struct strips *strips, double substep_seconds);
void bracing_release(struct bracing *bracing, struct device *device);

// As threads_tune(), for the lists in use.
void bracing_tune(struct bracing *bracing, const struct cloth *cloth, struct sweep sweep);

// Each sweeps what is in use of: one list, the limits, and the tethers.
void bracing_sweep(const struct bracing *bracing, enum brace brace, const struct cloth *cloth,
                   struct sweep sweep, enum colour_kind kind);
void bracing_limit(const struct bracing *bracing, const struct cloth *cloth, struct sweep sweep,
                   enum colour_kind kind, bool begins_round);
void bracing_tether(const struct bracing *bracing, const struct cloth *cloth, struct sweep sweep);
