// An exclusive prefix sum in two passes over groups of items. With about √n groups, both take linear time.
#pragma once

#include "kernels/kernel.h"

enum { SCAN_COUNTS = 4 };

// Several lists are counted at once.
struct __attribute__((aligned(16))) scan_item {
    uint32_t counts[SCAN_COUNTS];
};

struct scan {
    struct scan_item *items; // replaced by the sums of those before; the total follows the last
    struct scan_item *group_sums;
    const uint32_t *count;
    uint32_t group_size;
};

INLINE struct scan_item add_counts(struct scan_item a, struct scan_item b) {
    for (int k = 0; k < SCAN_COUNTS; k++)
        a.counts[k] += b.counts[k];
    return a;
}

struct sum_groups_args {
    struct scan scan;
};

KERNEL(sum_groups) {
    const struct scan *scan = &args->scan;
    const uint32_t first = item.x * scan->group_size, count = *scan->count;
    struct scan_item sum = {{0, 0, 0, 0}};
    for (uint32_t k = first; k < first + scan->group_size && k < count; k++)
        sum = add_counts(sum, scan->items[k]);
    scan->group_sums[item.x] = sum;
}

// The groups must cover one item more than the count.
struct scan_groups_args {
    struct scan scan;
};

KERNEL(scan_groups) {
    const struct scan *scan = &args->scan;
    const uint32_t first = item.x * scan->group_size, count = *scan->count;
    struct scan_item sum = {{0, 0, 0, 0}};
    for (int32_t group = 0; first <= count && group < item.x; group++)
        sum = add_counts(sum, scan->group_sums[group]);
    for (uint32_t k = first; k < first + scan->group_size && k <= count; k++) {
        const struct scan_item own = scan->items[k];
        scan->items[k] = sum;
        sum = add_counts(sum, own);
    }
}

// Where a place in a list of `wanted` items falls, when the list is thinned evenly to fit `room`.
INLINE uint32_t thinned_place(uint32_t place, uint32_t wanted, uint32_t room) {
    return wanted <= room ? place : (uint32_t)((uint64_t)place * room / wanted);
}
