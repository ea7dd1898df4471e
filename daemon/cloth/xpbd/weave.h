// The elements that resist stretch and shear: threads and cells where the mesh follows the weave, as a
// grid does, and triangles everywhere else.
#pragma once

#include "daemon/cloth/xpbd/elements.h"

enum { WARP, WEFT };

struct weave {
    struct elements threads[2], cells, triangles;
    double stretch_seconds[2], shear_seconds; // see demand_seconds()
};

// False when memory runs out. It begins zeroed, and is to be released either way.
bool weave_create(struct weave *weave, const struct sheet *sheet, struct device *device);
void weave_release(struct weave *weave, struct device *device);
