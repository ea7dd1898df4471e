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

// Beside the kernel, NAME_row() does the items from `item` up to `end` along x, `stride` at a call.
#define KERNEL(name)                                                                                        \
    INLINE void name(const struct name##_args *args, struct item item);                                     \
    INLINE void name##_row(const struct name##_args *args, struct item item, int32_t end, int32_t stride) { \
        for (; item.x < end; item.x += stride)                                                              \
            name(args, item);                                                                               \
    }                                                                                                       \
    INLINE void name(const struct name##_args *args, struct item item)

// A kernel with a long chain of dependent operations leaves a processor waiting. It is written in stages
// that hand on a struct NAME_work: first(args, item, work), and then stage(args, work) for each that
// STAGES(X) lists. A row takes a batch of items through one stage at a time, so that their chains overlap.
enum { STAGE_BATCH = 8 };

#define STAGE_FOR_ONE(stage) stage(args, &work);
#define STAGE_FOR_BATCH(stage)          \
    for (int32_t k = 0; k < count; k++) \
        stage(args, &work[k]);

#define STAGED_KERNEL(name, first, STAGES)                                                                  \
    INLINE void name(const struct name##_args *args, struct item item) {                                    \
        struct name##_work work;                                                                            \
        first(args, item, &work);                                                                           \
        STAGES(STAGE_FOR_ONE)                                                                               \
    }                                                                                                       \
    INLINE void name##_row(const struct name##_args *args, struct item item, int32_t end, int32_t stride) { \
        while (item.x < end) {                                                                              \
            struct name##_work work[STAGE_BATCH];                                                           \
            int32_t count = 0;                                                                              \
            for (; count < STAGE_BATCH && item.x < end; item.x += stride)                                   \
                first(args, item, &work[count++]);                                                          \
            STAGES(STAGE_FOR_BATCH)                                                                         \
        }                                                                                                   \
    }
