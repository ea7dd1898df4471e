#include "daemon/cloth/constraints/list.h"

#include "daemon/cloth/constraints/batching.h"
#include "kernels/list.h"

#include <assert.h>
#include <string.h>
#include <sys/param.h>

static size_t block_count(const struct constraint_list *list) {
    return constraint_list_slot_count(list) / MAX_LANES;
}

// The floats in its blocks.
static size_t number_count(const struct constraint_list *list) {
    return block_count(list) * list->block_bytes / sizeof(float);
}

static bool allocate_corner_table(struct constraint_list *list, struct constraint_draft *draft,
                                  size_t table_bytes) {
    list->table_bytes = (uint32_t)table_bytes;
    draft->table = calloc(block_count(list) + 1, table_bytes);
    return draft->table != NULL;
}

// Points a listed slot's corners at the padding node of its tile.
static void pad_slot(const struct constraint_list *list, index_row *table, const struct cloth *cloth,
                     uint32_t tile, uint32_t slot) {
    for (uint32_t corner = 0; corner < list->corners; corner++)
        table[slot / MAX_LANES * LISTED_ROWS(list->corners) + corner][slot % MAX_LANES] =
            cloth_padding_node(cloth, tile);
}

static void pad_listed(const struct constraint_list *list, index_row *table, const struct cloth *cloth) {
    const struct pass_table *passes = &list->passes;
    for (uint32_t tile = 0; tile < passes->tile_count; tile++)
        for (uint32_t slot = *pass_table_bounds(passes, tile); slot < pass_table_tile_end(passes, tile);
             slot++)
            if (list->sources[slot] == NO_INDEX)
                pad_slot(list, table, cloth, tile, slot);
}

static void write_corner_table(const struct constraint_list *list, const struct constraint_draft *draft,
                               const struct cloth *cloth) {
    const size_t rows = LISTED_ROWS(list->corners);
    index_row *table = draft->table;
    pad_listed(list, table, cloth);
    for (size_t k = 0; k < draft->constraints.count; k++)
        for (uint32_t corner = 0; corner < list->corners; corner++)
            table[draft->slots[k] / MAX_LANES * rows + corner][draft->slots[k] % MAX_LANES] =
                draft->constraints.items[k].nodes[corner];
}

static void find_patches(struct constraint *constraint, uint32_t corners, const struct cloth *cloth) {
    uint32_t lowest = UINT32_MAX, highest = 0;
    for (uint32_t k = 0; k < corners; k++) {
        lowest = MIN(lowest, constraint->nodes[k]);
        highest = MAX(highest, constraint->nodes[k]);
    }
    constraint->patches[0] = (uint16_t)cloth_patch_of(cloth, lowest);
    constraint->patches[1] = (uint16_t)cloth_patch_of(cloth, highest);
}

// The list of a cut region is not divided: all its constraints count as being in one patch.
static bool lay_out_listed(struct constraint_list *list, struct constraint_draft *draft,
                           const struct cloth *cloth, bool is_divided, uint32_t gap) {
    const uint32_t count = (uint32_t)draft->constraints.count,
                   tile_count = is_divided ? cloth->tiling.tile_count : 1;
    for (uint32_t k = 0; is_divided && k < count; k++)
        find_patches(&draft->constraints.items[k], list->corners, cloth);
    const struct tiling tiling = {tile_count, cloth->tiling.patch_count / tile_count, gap, .slots_each = 1};
    const struct constraint_graph graph = {draft->constraints.items, count, list->corners,
                                           cloth->rest.mesh.node_count};
    return tiling_lay_out(&tiling, &graph, &list->passes, draft->slots) &&
           allocate_corner_table(list, draft, LISTED_ROWS(list->corners) * sizeof(index_row));
}

static bool lay_out_batched(struct constraint_list *list, struct constraint_draft *draft,
                            const struct simd_layout *layout, uint32_t gap) {
    struct batching batching = {0};
    uint32_t *batch_slots = NULL;
    bool done = batching_run(&batching, layout, draft->constraints.items, draft->constraints.count,
                             list->corners, draft->slots) &&
                NEW(batch_slots, batching.batches.count);
    const struct tiling tiling = {layout->tile_count, layout->tile_patches, gap, .slots_each = MAX_LANES};
    const struct constraint_graph graph = {batching.over_blocks.items, (uint32_t)batching.over_blocks.count,
                                           list->corners, simd_layout_block_count(layout)};
    done = done && tiling_lay_out(&tiling, &graph, &list->passes, batch_slots) &&
           allocate_corner_table(list, draft, sizeof(struct constraint_batch));
    for (size_t k = 0; done && k < batching.batches.count; k++)
        ((struct constraint_batch *)draft->table)[batch_slots[k] / MAX_LANES] = batching.batches.items[k];
    for (size_t k = 0; done && k < draft->constraints.count; k++)
        draft->slots[k] = batch_slots[draft->slots[k] / MAX_LANES] + draft->slots[k] % MAX_LANES;
    batching_release(&batching);
    free(batch_slots);
    return done;
}

bool constraint_list_lay_out(struct constraint_list *list, struct constraint_draft *draft,
                             const struct cloth *cloth, const struct simd_layout *layout, uint32_t corners,
                             size_t block_bytes) {
    assert(corners >= 1 && corners <= 4 && block_bytes % sizeof(float_row) == 0);
    const bool is_batched = layout && simd_layout_is_used(layout);
    *list = (struct constraint_list){.corners = corners,
                                     .block_bytes = (uint32_t)block_bytes,
                                     .family = is_batched ? simd_layout_tiles(layout).family : cloth,
                                     .is_batched = is_batched};
    const uint32_t gap = device_tile_gap(block_bytes);
    if (!NEW(draft->slots, draft->constraints.count) ||
        !(is_batched ? lay_out_batched(list, draft, layout, gap)
                     : lay_out_listed(list, draft, cloth, layout != NULL, gap)))
        return false;
    const size_t slot_count = constraint_list_slot_count(list), numbers = number_count(list);
    float *rows = draft->blocks = malloc((numbers + 1) * sizeof *rows);
    if (!rows || !RESIZE(list->sources, slot_count))
        return false;
    for (size_t row = 0; row < numbers; row += MAX_LANES)
        for (size_t lane = 0; lane < MAX_LANES; lane++)
            rows[row + lane] = 1;
    memset(list->sources, 0xff, slot_count * sizeof *list->sources);
    for (size_t k = 0; k < draft->constraints.count; k++)
        list->sources[draft->slots[k]] = draft->constraints.items[k].source;
    if (!is_batched)
        write_corner_table(list, draft, cloth);
    return true;
}

uint32_t *constraint_list_index_sides(const struct constraint_list *list, const struct mesh *mesh) {
    uint32_t *slot_of_side = NULL;
    if (!RESIZE(slot_of_side, 3 * mesh->triangle_count))
        return NULL;
    memset(slot_of_side, 0xff, 3 * mesh->triangle_count * sizeof *slot_of_side);
    for (uint32_t slot = 0; slot < constraint_list_slot_count(list); slot++) {
        const uint32_t side = list->sources[slot];
        if (side == NO_INDEX)
            continue;
        const uint32_t *sides = mesh->edges[mesh->triangle_edges[side / 3][side % 3]].sides;
        slot_of_side[sides[0]] = slot_of_side[sides[1]] = slot;
    }
    return slot_of_side;
}

bool constraint_draft_borrow(struct constraint_draft *draft, const struct constraint_list *list,
                             uint32_t offset, uint32_t *place) {
    *place = (uint32_t)(number_count(list) + draft->borrowed.count);
    return LIST_APPEND(&draft->borrowed, (struct shared_number){offset, *place});
}

static bool upload_shared(struct shared_numbers *shared, const struct shared_number *items, size_t count,
                          struct device *device) {
    shared->count = (uint32_t)count;
    return count == 0 || (shared->items = device_clone(device, items, count * sizeof *items));
}

bool constraint_list_upload(struct constraint_list *list, const struct constraint_draft *draft,
                            struct device *device) {
    list->blocks = device_allocate(device, (number_count(list) + draft->borrowed.count) * sizeof(float));
    if (list->blocks)
        device_upload(device, list->blocks, draft->blocks, number_count(list) * sizeof(float));
    list->table = device_clone(device, draft->table, block_count(list) * list->table_bytes);
    return list->blocks && list->table &&
           upload_shared(&list->borrowed, draft->borrowed.items, draft->borrowed.count, device) &&
           upload_shared(&list->lent, draft->lent.items, draft->lent.count, device);
}

bool constraint_list_remove(struct constraint_list *list, const struct index_list *slots,
                            const struct cloth *cloth, bool has_moved_padding, struct error *error) {
    const size_t bytes = block_count(list) * list->table_bytes;
    void *table = device_map(cloth->device, list->table, bytes, error);
    if (!table)
        return false;
    uint32_t tile = 0;
    EACH_INDEX (slot, slots) {
        list->sources[slot] = NO_INDEX;
        while (slot >= pass_table_tile_end(&list->passes, tile))
            tile++;
        if (list->is_batched)
            ((struct constraint_batch *)table)[slot / MAX_LANES].present &=
                (uint16_t) ~(1u << slot % MAX_LANES);
        else
            pad_slot(list, table, cloth, tile, slot);
    }
    if (has_moved_padding && !list->is_batched)
        pad_listed(list, table, cloth);
    device_unmap(cloth->device, list->table, table, bytes);
    return true;
}

void constraint_draft_release(struct constraint_draft *draft) {
    free(draft->constraints.items);
    free(draft->blocks);
    free(draft->table);
    free(draft->slots);
    free(draft->borrowed.items);
    free(draft->lent.items);
}

void constraint_list_release(struct constraint_list *list, struct device *device) {
    device_release(device, list->blocks);
    device_release(device, list->table);
    device_release(device, list->borrowed.items);
    device_release(device, list->lent.items);
    pass_table_release(&list->passes);
    free(list->sources);
    free(list->slot_of_side);
}

struct constraint_pass constraint_list_pass(const struct constraint_list *list, uint32_t turn,
                                            bool is_reversed) {
    const uint32_t count = pass_table_count(&list->passes);
    if (turn == count)
        return (struct constraint_pass){.turn = turn};
    const struct tiles tiles =
        pass_table_tiles(&list->passes, is_reversed ? count - 1 - turn : turn, list->family);
    const size_t block = tiles.bounds[0] / MAX_LANES;
    return (struct constraint_pass){turn, tiles, (char *)list->table + block * list->table_bytes,
                                    (char *)list->blocks + block * list->block_bytes};
}

void constraint_list_measure(const struct constraint_list *list, const struct cloth *cloth) {
    EACH_PASS (pass, list, false)
        DEVICE_RUN_TILES(cloth->device, measure_spans, pass.tiles, 0.5f * (float)list->corners,
                         cloth->nodes.base, pass.table, (int32_t)list->corners);
}

void constraint_list_find_pins(const struct constraint_list *list, struct device *device,
                               struct sweep sweep) {
    if (list->is_batched)
        DEVICE_RUN(device, find_held_batches,
                   ((struct range){(int32_t)block_count(list), 1, 1, .item_ns = 40}), sweep.grid.places,
                   list->table, (int32_t)list->corners);
}

struct modulus modulus_over(double modulus, double damping_seconds, struct sweep sweep, bool primed) {
    return (struct modulus){(float)(modulus / sweep.per_second / sweep.per_second),
                            primed ? (float)damping_seconds * sweep.per_second : 0};
}

bool constraint_list_exchange(const struct constraint_list *list, const struct index_list *slots,
                              const struct snapshot_array *array, float *by_source, bool into_list,
                              struct device *device, struct error *error) {
    assert(array->row_offset + sizeof(float_row) <= list->block_bytes);
    const uint32_t count = slots ? slots->count : constraint_list_slot_count(list);
    const size_t stride = list->block_bytes, bytes = block_count(list) * stride;
    if (count == 0)
        return true;
    char *blocks = device_map(device, list->blocks, bytes, error);
    if (!blocks)
        return false;
    for (uint32_t k = 0; k < count; k++) {
        const uint32_t slot = slots ? index_at(slots, k) : k;
        float *kept = (float *)(blocks + slot / MAX_LANES * stride + array->row_offset) + slot % MAX_LANES;
        if (list->sources[slot] != NO_INDEX && into_list)
            *kept = by_source[list->sources[slot]];
        else if (list->sources[slot] != NO_INDEX)
            by_source[list->sources[slot]] = *kept;
    }
    device_unmap(device, list->blocks, blocks, into_list ? bytes : 0);
    return true;
}

void constraint_list_clear(const struct constraint_list *list, const struct snapshot_array *array,
                           struct device *device) {
    const struct range slots = {(int32_t)constraint_list_slot_count(list), 1, 1, 0.1f};
    if (slots.x > 0)
        DEVICE_RUN(device, clear_rows, slots, (float *)((char *)list->blocks + array->row_offset),
                   list->block_bytes / sizeof(float));
}
