// A kernel is a function of its arguments and of one item (x, y, z) of a three-dimensional range. It is
// written once, and compiled for each vector width of the CPU and for CUDA. To add one:
//
// 1. Write its arguments and its body in a header under kernels/. The body sees `args` and `item`.
//
//        struct cool_args { float *heat; float factor; };
//        KERNEL(cool) { store(args->heat + item.x, load(args->heat + item.x) * args->factor); }
//
// 2. Name it in its family's list.h, in one of two ways:
//
//        WIDE(cool)    Each call does LANES items, from item.x on, with the types of lanes.h. item.x is a
//                      multiple of LANES, and the range must be a multiple of MAX_LANES along x.
//        SCALAR(cool)  Each call does one item. It may still use lanes within that item, as EACH_VECTOR does.
//
// 3. Queue it from the daemon, with the members of its argument struct:
//
//        DEVICE_RUN(device, cool, range, .heat = heat, .factor = 0.5f);
//
// Items run in any order and in parallel, so no item may read what another writes. Two items may write the
// same word only through atomics.h or the accumulate functions of lanes.h.
#pragma once

#include "kernels/vector.h"

struct item {
    int32_t x, y, z;
};

// Begins the definition of `void NAME(const struct NAME_args *args, struct item item)`. It also defines
// NAME_row(), the loop along x that the CPU backend calls, whose `stride` is LANES or 1.
#define KERNEL(name)                                                                                        \
    INLINE void name(const struct name##_args *args, struct item item);                                     \
    INLINE void name##_row(const struct name##_args *args, struct item item, int32_t end, int32_t stride) { \
        for (; item.x < end; item.x += stride)                                                              \
            name(args, item);                                                                               \
    }                                                                                                       \
    INLINE void name(const struct name##_args *args, struct item item)
