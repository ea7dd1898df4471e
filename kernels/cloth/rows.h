// Cloth kernels keep their data in blocks of MAX_LANES items, each member a row of the block.
#pragma once

#include "kernels/kernel.h"

typedef uint32_t index_row[MAX_LANES];
typedef float float_row[MAX_LANES];

// An item's block, and its first lane there.
#define BLOCK_OF(blocks, item) ((blocks) + (uint32_t)(item).x / MAX_LANES)
#define LANE_OF(item) ((int32_t)((uint32_t)(item).x % MAX_LANES))

INLINE lanes3 load_rows(const float_row rows[3], int32_t lane) {
    return vector(load(rows[0] + lane), load(rows[1] + lane), load(rows[2] + lane));
}

INLINE void store_rows(float_row rows[3], int32_t lane, lanes3 value) {
    store(rows[0] + lane, value.x);
    store(rows[1] + lane, value.y);
    store(rows[2] + lane, value.z);
}
