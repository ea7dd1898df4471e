// How a CUDA launch covers a range: one item to a thread, in blocks that tile it.
#pragma once

#include "kernels/kernel.h"

enum { BLOCK_THREADS = 128 };

struct extent {
    uint32_t x, y, z;
};

// The second parameter of every entry point; the first is the kernel's arguments.
struct launch {
    struct extent items;
    // A grid may be 2³¹ − 1 blocks long, but only 65,535 high and deep. Past that, all the blocks are
    // launched in one row, and these say how many belong along x and y. Otherwise they are zero.
    uint32_t folded_x, folded_y;
    const uint32_t *count; // if not NULL, only the blocks of MAX_LANES items that hold so many are run
};

// The item of one thread. False if the thread lies outside the range.
INLINE bool launch_item(struct launch launch, struct extent block, struct extent block_size,
                        struct extent thread, struct item *item) {
    if (launch.folded_x) {
        const uint32_t row = block.x / launch.folded_x;
        block.x %= launch.folded_x;
        block.y = row % launch.folded_y;
        block.z = row / launch.folded_y;
    }
    const uint32_t x = block.x * block_size.x + thread.x, y = block.y * block_size.y + thread.y,
                   z = block.z * block_size.z + thread.z;
    item->x = (int32_t)x;
    item->y = (int32_t)y;
    item->z = (int32_t)z;
    return x < launch.items.x && y < launch.items.y && z < launch.items.z &&
           (!launch.count || x - x % MAX_LANES < *launch.count);
}
