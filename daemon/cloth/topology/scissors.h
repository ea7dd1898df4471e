// Scissors. While their blades close on cloth, they cut it along the plane in which they shear, wherever it
// is about as near to both as it is thick. They remember nothing: a snip that runs beside an earlier cut
// leaves the cloth there alone, and goes on from where that cut ends.
#pragma once

#include "daemon/cloth/particles/cloth.h"
#include "daemon/cloth/topology/cutter.h"
#include "daemon/geometry/collider.h"

// What snips keep only so as not to allocate again. Zero to begin with.
struct snip {
    LIST(struct bite {
        uint32_t triangle;
        float ends[2][3]; // as its corners' weights
    })
    bites;
    LIST(uint32_t) lips; // the sides that were severed before
};

// Follows a step in which the blades have moved; the cloth's `host` arrays must be up to date. False when
// memory runs out.
bool snip_cloth(struct snip *snip, struct cutter *cutter, const struct cloth *cloth,
                struct collider *const blades[2]);

void snip_release(struct snip *snip);
