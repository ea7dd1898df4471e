// How cloth and smoke meet. In each step the cloth moves first, in the air of the step before, and lists
// the colliders and its shells; the smoke then moves round them, and leaves with each what the air will do to
// it next. Smoke with a `rate` of its own does so once in a period of several steps, in the last of them.
#pragma once

#include "daemon/geometry/collider.h"
#include "daemon/list.h"
#include "kernels/air_load.h"

// One cloth as the air sees it. Its topology may differ from one step to the next.
struct coupled_shell {
    uint32_t node_count, padded_count, triangle_count;
    const uint32_t (*triangles)[3];     // nodes, wound one way in each piece
    const struct quad *before, *after;  // by node, where it was as the period began and ended; w: its area
    const struct quad *teleported_from; // where the last period left it, or NULL
    const struct quad *positions;       // `after`, padded, on the device
    struct air_load air_load;           // for the smoke to fill
};

// Valid until the end of the step.
struct coupling {
    bool closes_period;    // the smoke steps now
    double grid_origin[3]; // where the smoke's grid is, which may have followed something
    LIST(const struct collider *)
    colliders; // but for pivots, in the scene's order, each with its sweep for this step
    LIST(struct coupled_shell) shells; // empty unless the scene has cloth, and smoke that steps now
};
