// A grid's nodes in the ranks of kernels/cloth/ranks.h, where they spend the substeps. Pins, air and
// contact work on the cloth's own arrays, so the nodes are lowered into those and lifted again as needed.
#pragma once

#include "daemon/cloth/cloth.h"
#include "kernels/cloth/ranks.h"

// Zero for a cloth that is not in strips.
struct strips {
    uint32_t columns, rows;
    uint32_t width;                                  // columns in each strip, and so ranks in each row
    uint32_t tile_count, tile_starts[MAX_TILES + 1]; // in lanes; tiles are bands of rows
    uint32_t tile_rows, gap;                         // in each but the last, and the unused ranks after each
    struct ranks ranks;
    bool has_base;                // and the masses, as they are in this step
    bool has_moved, has_velocity; // and the cloth's own are out of date
};

// Whether the cloth is a whole grid that is wide enough to fill two thirds of the lanes.
bool strips_suit(const struct sheet *sheet);

// False when memory runs out. It begins zeroed, and is to be released either way.
bool strips_create(struct strips *strips, const struct cloth *cloth);
void strips_release(struct strips *strips, struct device *device);

// Lifts whatever the ranks lack.
void strips_lift(struct strips *strips, const struct cloth *cloth);

// Brings the cloth's `moved` up to date, and its velocities if asked, with their corrections.
void strips_lower(struct strips *strips, const struct cloth *cloth, bool with_velocity);

static inline uint32_t strips_rank_count(const struct strips *strips) {
    return strips->tile_starts[strips->tile_count] / MAX_LANES;
}

// A node's rank × RANK_FLOATS + its lane.
static inline uint32_t strips_place_of(const struct strips *strips, uint32_t node) {
    const uint32_t row = node / strips->columns, column = node % strips->columns;
    const uint32_t rank =
        row * strips->width + row / strips->tile_rows * strips->gap + column % strips->width;
    return rank * RANK_FLOATS + column / strips->width;
}

static inline uint32_t strips_tile_of(const struct strips *strips, uint32_t rank) {
    return rank / (strips->tile_rows * strips->width + strips->gap);
}

static inline struct tiles strips_tiles(const struct strips *strips) {
    return (struct tiles){strips->ranks.places, strips->tile_count, strips->tile_starts,
                          strips->gap * MAX_LANES};
}
