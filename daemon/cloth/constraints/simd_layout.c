#include "daemon/cloth/constraints/simd_layout.h"

#include "kernels/list.h"

#include <assert.h>
#include <sys/param.h>

// Whether wrapping at this width would put two corners of a constraint in one block. A block takes every
// other row, and corners are up to two columns apart in one row, or two rows and up to one column apart.
static bool folds_onto_itself(uint32_t columns, uint32_t width) {
    return width <= 2 || (columns - 1) % width == 0 || columns % width == 0 || (columns + 1) % width == 0;
}

// The length of the segments if it is better to wrap the grid, and otherwise 0. Patches are bands of rows, so
// only a cloth of one patch can be wrapped.
static uint32_t wrapped_width(const struct cloth *cloth, const uint32_t grid[2]) {
    enum { LEAST_SIDE = 8 };
    const uint32_t columns = grid[0], rows = grid[1];
    if (cloth->tiling.patch_count > 1 || columns < LEAST_SIDE || rows < LEAST_SIDE)
        return 0;
    uint32_t width = whole_blocks((rows + 1) / 2 * columns) / MAX_LANES;
    while (folds_onto_itself(columns, width))
        width++;
    return columns <= MAX_LANES || 2 * width < rows * whole_blocks(columns) / MAX_LANES ? width : 0;
}

bool simd_layout_suits(const struct cloth *cloth, const uint32_t grid[2]) {
    return grid[0] >= 3 * MAX_LANES / 2 || wrapped_width(cloth, grid) > 0;
}

static void list_nodes(const struct simd_layout *layout, const struct cloth *cloth, index_row *nodes) {
    for (uint32_t block = 0; block < simd_layout_block_count(layout); block++)
        for (uint32_t lane = 0; lane < MAX_LANES; lane++)
            nodes[block][lane] = cloth_padding_node(cloth, simd_layout_tile_of(layout, block));
    for (uint32_t node = 0; node < layout->rows * layout->columns + cloth->room_for_cuts; node++) {
        const uint32_t place = simd_layout_offset_of(layout, node);
        nodes[place / NODE_BLOCK_FLOATS][place % NODE_BLOCK_FLOATS] = node;
    }
}

// Makes as many tiles as the cloth has, if there are enough rows.
static void cut_into_bands(struct simd_layout *layout, const struct cloth *cloth) {
    layout->tile_patches = cloth->tiling.patch_count / cloth->tiling.tile_count;
    layout->tile_rows = howmany(layout->rows, cloth->tiling.patch_count) * layout->tile_patches;
    layout->tile_count = (layout->rows + layout->tile_rows - 1) / layout->tile_rows;
    layout->gap = device_tile_gap(sizeof(struct vector_block)) / MAX_LANES;
    for (uint32_t tile = 0; tile < layout->tile_count; tile++)
        for (uint32_t end = 0; end < 2; end++) {
            const uint32_t row = MIN((tile + end) * layout->tile_rows, layout->rows);
            layout->tile_bounds[tile][end] = (row * layout->width + tile * layout->gap) * MAX_LANES;
        }
}

bool simd_layout_create(struct simd_layout *layout, const struct cloth *cloth, const uint32_t grid[2]) {
    assert(simd_layout_suits(cloth, grid) && cloth->room_for_cuts % MAX_LANES == 0);
    const uint32_t wrapped = wrapped_width(cloth, grid);
    *layout = (struct simd_layout){grid[0],
                                   grid[1],
                                   wrapped > 0,
                                   .width = wrapped ? wrapped : whole_blocks(grid[0]) / MAX_LANES,
                                   .family = &cloth->method_state,
                                   .tile_count = 1,
                                   .tile_patches = 1,
                                   .tile_bounds = {{0, 2 * wrapped * MAX_LANES}}};
    if (!wrapped)
        cut_into_bands(layout, cloth);
    layout->added_block = simd_layout_block_count(layout);
    layout->tile_bounds[layout->tile_count - 1][1] += cloth->room_for_cuts;
    const size_t count = simd_layout_block_count(layout);
    struct grid_blocks *blocks = &layout->grid;
    index_row *nodes;
    if (!NEW(nodes, count))
        return false;
    list_nodes(layout, cloth, nodes);
    blocks->nodes = device_clone(cloth->device, nodes, count * sizeof *nodes);
    blocks->places = device_allocate(cloth->device, count * sizeof *blocks->places);
    blocks->motions = device_allocate(cloth->device, count * sizeof *blocks->motions);
    free(nodes);
    return blocks->nodes && blocks->places && blocks->motions;
}

void simd_layout_release(struct simd_layout *layout, struct device *device) {
    device_release(device, layout->grid.nodes);
    device_release(device, layout->grid.places);
    device_release(device, layout->grid.motions);
}

void simd_layout_begin_step(struct simd_layout *layout, const struct vector_block *outer,
                            const struct vector_block *middle) {
    assert(!layout->has_velocity);
    layout->has_base = false;
    layout->mean_acceleration[0] = outer;
    layout->mean_acceleration[1] = middle;
}

void simd_layout_gather(struct simd_layout *layout, const struct cloth *cloth) {
    assert(simd_layout_is_used(layout));
    if (!layout->has_displacement)
        DEVICE_RUN_TILES(
            cloth->device, gather_blocks, simd_layout_tiles(layout), 1, layout->grid, cloth->nodes,
            {layout->mean_acceleration[0], layout->mean_acceleration[1]}, !layout->has_velocity,
            !layout->has_base || layout->mass_changes != cloth->mass_changes, layout->scattered_if);
    layout->mass_changes = cloth->mass_changes;
    layout->has_base = layout->has_displacement = layout->has_velocity = true;
}

void simd_layout_scatter(struct simd_layout *layout, const struct cloth *cloth, bool with_velocity,
                         const uint32_t *only_if) {
    if (!(with_velocity ? layout->has_velocity : layout->has_displacement || layout->scattered_if))
        return;
    simd_layout_gather(layout, cloth);
    DEVICE_RUN_TILES(cloth->device, scatter_blocks, simd_layout_tiles(layout), 1, layout->grid, cloth->nodes,
                     with_velocity, cloth->unabsorbed, only_if);
    layout->scattered_if = only_if;
    layout->has_displacement = false;
    layout->has_velocity = !with_velocity;
}
