// The build defines LANES, and CPU_KERNELS as the name of this width's table.
#include "daemon/backend/cpu_kernels.h"

#include "kernels/list.h"

#include <assert.h>

static inline struct item first_item(struct range range, int64_t row_blocks, int64_t block) {
    if (block < row_blocks) // spares short lists two divisions
        return (struct item){(int32_t)block * MAX_LANES, 0, 0};
    const int64_t row = block / row_blocks;
    return (struct item){(int32_t)(block % row_blocks) * MAX_LANES, (int32_t)(row % range.y),
                         (int32_t)(row / range.y)};
}

// The arguments are copied so that the compiler knows that no store changes them.
#define SWEEP(name, stride)                                                                   \
    static void sweep_##name(const struct pass *pass, int64_t block, int64_t end_block) {     \
        const struct name##_args args = *(const struct name##_args *)pass->args;              \
        const struct range range = pass->range;                                               \
        assert(range.x % (stride) == 0);                                                      \
        const int64_t row_blocks = (range.x + MAX_LANES - 1) / MAX_LANES;                     \
        int64_t left = (end_block - block) * MAX_LANES;                                       \
        struct item item = first_item(range, row_blocks, block);                              \
        while (left > 0) {                                                                    \
            const int32_t end = item.x + left < range.x ? (int32_t)(item.x + left) : range.x; \
            left -= row_blocks * MAX_LANES - item.x;                                          \
            name##_row(&args, item, end, stride);                                             \
            item.x = 0;                                                                       \
            if (++item.y == range.y) {                                                        \
                item.y = 0;                                                                   \
                item.z++;                                                                     \
            }                                                                                 \
        }                                                                                     \
    }

#define SWEEP_WIDE(name) SWEEP(name, LANES)
#define SWEEP_SCALAR(name) SWEEP(name, 1)
KERNELS(SWEEP_WIDE, SWEEP_SCALAR)

#define TABLE_ENTRY(name) sweep_##name,
cpu_kernel *const CPU_KERNELS[] = {KERNELS(TABLE_ENTRY, TABLE_ENTRY) NULL};
