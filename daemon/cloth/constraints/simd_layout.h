// A grid's nodes in the SIMD layout of kernels/cloth/constraints/simd_layout.h, where they stay between
// substeps. Pins, air and contact work on the cloth's own arrays, so the nodes are scattered to those and
// gathered again on demand.
#pragma once

#include "daemon/cloth/particles/cloth.h"
#include "kernels/cloth/constraints/simd_layout.h"

// All zero for a cloth that does not use the layout.
struct simd_layout {
    uint32_t columns, rows;
    bool is_wrapped;                                  // see kernels/cloth/constraints/simd_layout.h
    uint32_t width;                                   // nodes in a segment
    uint32_t tile_count, tile_bounds[MAX_PATCHES][2]; // in lanes; tiles are bands of rows
    uint32_t tile_rows, gap; // rows in each tile but the last; unused blocks between tiles
    uint32_t tile_patches;   // a patch is an even share of `tile_rows`
    uint32_t added_block;    // the first of those that end the last tile, and hold the nodes that cuts add
    const void *family;      // see struct tiles; it is the same for every layout of one cloth
    struct grid_blocks grid;
    const struct vector_block *mean_acceleration[2]; // as in gather_blocks
    bool has_base;                                   // the blocks hold this step's `base` and masses
    uint64_t mass_changes;               // the cloth's `mass_changes` when the masses were gathered
    bool has_displacement, has_velocity; // the blocks hold these, and the cloth's own are out of date
    const uint32_t *scattered_if;        // the `only_if` flag of the last scatter: see cloth_expose()
};

// Whether a cloth that was a `grid` of so many columns and rows before any cut fills enough of the lanes.
bool simd_layout_suits(const struct cloth *cloth, const uint32_t grid[2]);

// False when memory runs out. It begins zeroed, and is to be released either way.
bool simd_layout_create(struct simd_layout *layout, const struct cloth *cloth, const uint32_t grid[2]);
void simd_layout_release(struct simd_layout *layout, struct device *device);

// `base` has changed since the last step. The two slow levels' mean accelerations are to act in this one;
// `middle` may be NULL.
void simd_layout_begin_step(struct simd_layout *layout, const struct vector_block *outer,
                            const struct vector_block *middle);

// Copies from the cloth's arrays whatever the blocks lack.
void simd_layout_gather(struct simd_layout *layout, const struct cloth *cloth);

// Copies `displacement` back to the cloth's arrays and, if `with_velocity`, the corrected velocities too. The
// copy is skipped if `only_if` points to a zero on the device.
void simd_layout_scatter(struct simd_layout *layout, const struct cloth *cloth, bool with_velocity,
                         const uint32_t *only_if);

static inline bool simd_layout_is_used(const struct simd_layout *layout) {
    return layout->width > 0;
}

static inline uint32_t simd_layout_block_count(const struct simd_layout *layout) {
    return layout->tile_bounds[layout->tile_count - 1][1] / MAX_LANES;
}

// Where a node is, in floats: its block × NODE_BLOCK_FLOATS + its lane.
static inline uint32_t simd_layout_offset_of(const struct simd_layout *layout, uint32_t node) {
    const uint32_t added = node - layout->rows * layout->columns;
    if (node >= layout->rows * layout->columns)
        return (layout->added_block + added / MAX_LANES) * NODE_BLOCK_FLOATS + added % MAX_LANES;
    const uint32_t row = node / layout->columns, column = node % layout->columns;
    if (layout->is_wrapped) {
        const uint32_t place = row / 2 * layout->columns + column;
        return (place % layout->width * 2 + row % 2) * NODE_BLOCK_FLOATS + place / layout->width;
    }
    const uint32_t block =
        row * layout->width + row / layout->tile_rows * layout->gap + column % layout->width;
    return block * NODE_BLOCK_FLOATS + column / layout->width;
}

static inline uint32_t simd_layout_tile_of(const struct simd_layout *layout, uint32_t block) {
    return layout->is_wrapped || block >= layout->added_block
               ? layout->tile_count - 1
               : block / (layout->tile_rows * layout->width + layout->gap);
}

// For a block of the uncut grid.
static inline uint32_t simd_layout_patch_of(const struct simd_layout *layout, uint32_t block) {
    if (layout->is_wrapped)
        return 0;
    const uint32_t row = (block - simd_layout_tile_of(layout, block) * layout->gap) / layout->width;
    return row / (layout->tile_rows / layout->tile_patches);
}

static inline struct tiles simd_layout_tiles(const struct simd_layout *layout) {
    return (struct tiles){layout->family, layout->tile_bounds[0], 2, layout->tile_count,
                          (simd_layout_block_count(layout) - (layout->tile_count - 1) * layout->gap) *
                              MAX_LANES};
}
