// What of a sharp collider does the cutting: its edges, as segments that sweep through one step.
#pragma once

#include "daemon/cloth/contact/obstacle.h"
#include "daemon/list.h"

struct blade_edge {
    point from[2], to[2];
};

// Zero to begin with.
struct blade {
    LIST(struct blade_edge) edges;
};

// The cloth nearest to a blade, as the step ends.
struct blade_target {
    point normal; // of unit length
    point travel; // in the step
    float spacing;
};

// From an obstacle that is placed for the whole step; docs/cutting.md says what each shape cuts with.
// False when memory runs out.
bool blade_find_edges(struct blade *blade, const struct obstacle *obstacle,
                      const struct blade_target *target);
