// The elements that resist stretch and shear: threads and cells where the mesh follows the weave, as a
// grid does, and triangles everywhere else.
#pragma once

#include "daemon/cloth/xpbd/threads.h"

// See demand_add(). Threads carry their loads one after another, and then the sweep's compliance comes out
// exactly. Cells and triangles also work side by side, and soften by about the square of this share.
#define SHARE_OF_THREADS 0.95f
#define SHARE_OF_CELLS 0.3f
#define SHARE_OF_TRIANGLES 0.2f

enum { WARP, WEFT };

struct weave {
    struct threads threads[2];
    struct elements cells, triangles;
    double stretch_seconds[2], shear_seconds; // see demand_seconds()
};

// Whether a triangle's warp and weft are square enough to make cells.
bool weave_is_square(const struct sheet *sheet, uint32_t triangle);

// False when memory runs out. It begins zeroed, and is to be released either way. Given the weave
// from before a cut, it keeps its time scales.
bool weave_create(struct weave *weave, const struct cloth *cloth, const struct strips *strips,
                  const struct weave *uncut);
void weave_release(struct weave *weave, struct device *device);
