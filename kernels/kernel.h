// A kernel is a pure function of its arguments and one item of a three-dimensional range:
//
//     struct cool_args { float *heat; float factor; };
//     KERNEL(cool) { store(args->heat + item.x, load(args->heat + item.x) * args->factor); }
//
// Items run in any order and at once, so none may read what another writes. Its family's list.h names
// it as WIDE, to be called with item.x a multiple of LANES and do that many items, or as SCALAR, to be
// called for each item, with plain floats and no lanes. A wide kernel's range is a multiple of MAX_LANES
// along x.
#pragma once

#include "kernels/vector.h"

struct item {
    int32_t x, y, z;
};

#define KERNEL(name) INLINE void name(const struct name##_args *args, struct item item)
