// The unit of work that a device queues and a backend runs.
#pragma once

#include <stddef.h>
#include <stdint.h>

// A pass is one kernel run over a range of items. `item_ns` is roughly what one item costs a CPU core: it
// decides how many threads share the pass, and never its result.
struct range {
    int32_t x, y, z;
    float item_ns;
};

static inline float range_ns(struct range range) {
    return (float)range.x * (float)range.y * (float)range.z * range.item_ns;
}

// Cache blocking, on the CPU. A list may be cut into tiles, with unused items between them. Consecutive
// passes with the same `family` promise that no tile depends on another, so a thread takes each tile through
// all those passes while it is in that core's cache, with no barrier.
struct tiles {
    const void *family;
    // Tile t runs from bounds[t × stride] to the next number, counted from bounds[0]. They are multiples of
    // MAX_LANES, on the host, and must last until the passes have run.
    const uint32_t *bounds;
    uint32_t stride, count;
    uint32_t items; // in all the tiles
};

struct pass {
    uint32_t kernel; // enum kernel_id
    uint32_t args_bytes;
    struct range range;
    struct tiles tiles; // all zero if it has none
    const void *args;
    const uint32_t *count; // see struct list_range; NULL if the whole range is run
};
