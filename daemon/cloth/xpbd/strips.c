#include "daemon/cloth/xpbd/strips.h"

#include "kernels/list.h"

bool strips_suit(const struct sheet *sheet) {
    return sheet->grid[0] >= 3 * MAX_LANES / 2;
}

static void list_nodes(const struct strips *strips, const struct cloth *cloth, index_row *nodes) {
    for (uint32_t rank = 0; rank < strips_rank_count(strips); rank++)
        for (uint32_t lane = 0; lane < MAX_LANES; lane++)
            nodes[rank][lane] = cloth_padding_node(cloth, strips_tile_of(strips, rank));
    for (uint32_t node = 0; node < strips->rows * strips->columns; node++) {
        const uint32_t place = strips_place_of(strips, node);
        nodes[place / RANK_FLOATS][place % RANK_FLOATS] = node;
    }
}

// As many as the cloth has, if there are rows for them.
static void cut_into_bands(struct strips *strips, const struct cloth *cloth) {
    strips->tile_rows = (strips->rows + cloth->tile_count - 1) / cloth->tile_count;
    strips->tile_count = (strips->rows + strips->tile_rows - 1) / strips->tile_rows;
    strips->gap =
        strips->tile_count > 1 ? device_tile_gap(cloth->device, sizeof(struct rank_vectors)) / MAX_LANES : 0;
    for (uint32_t tile = 0; tile <= strips->tile_count; tile++) {
        const uint32_t rows = tile < strips->tile_count ? tile * strips->tile_rows : strips->rows;
        strips->tile_starts[tile] = (rows * strips->width + tile * strips->gap) * MAX_LANES;
    }
}

bool strips_create(struct strips *strips, const struct cloth *cloth) {
    const uint32_t columns = cloth->sheet.grid[0];
    *strips = (struct strips){columns, cloth->sheet.grid[1], .width = whole_blocks(columns) / MAX_LANES};
    cut_into_bands(strips, cloth);
    const size_t count = strips_rank_count(strips);
    struct ranks *ranks = &strips->ranks;
    index_row *nodes;
    if (!NEW(nodes, count))
        return false;
    list_nodes(strips, cloth, nodes);
    ranks->nodes = device_clone(cloth->device, nodes, count * sizeof *nodes);
    ranks->places = device_allocate(cloth->device, count * sizeof *ranks->places);
    ranks->motions = device_allocate(cloth->device, count * sizeof *ranks->motions);
    free(nodes);
    return ranks->nodes && ranks->places && ranks->motions;
}

void strips_release(struct strips *strips, struct device *device) {
    device_release(device, strips->ranks.nodes);
    device_release(device, strips->ranks.places);
    device_release(device, strips->ranks.motions);
}

void strips_lift(struct strips *strips, const struct cloth *cloth) {
    if (!strips->has_moved)
        DEVICE_RUN_TILES(cloth->device, lift_nodes, strips_tiles(strips), 1, strips->ranks, cloth->nodes,
                         !strips->has_velocity, !strips->has_base);
    strips->has_base = strips->has_moved = strips->has_velocity = true;
}

void strips_lower(struct strips *strips, const struct cloth *cloth, bool with_velocity) {
    if (!(with_velocity ? strips->has_velocity : strips->has_moved))
        return;
    strips_lift(strips, cloth);
    DEVICE_RUN_TILES(cloth->device, lower_nodes, strips_tiles(strips), 1, strips->ranks, cloth->nodes,
                     with_velocity, cloth->unabsorbed);
    strips->has_moved = false;
    strips->has_velocity = !with_velocity;
}
