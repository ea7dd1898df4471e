#include "daemon/cloth/xpbd/elements.h"

#include "daemon/cloth/xpbd/bundles.h"
#include "kernels/list.h"

#include <string.h>

static size_t block_count(const struct elements *elements) {
    return elements_slot_count(elements) / MAX_LANES;
}

// Takes over the colours, and makes room for a table.
static bool adopt(struct elements *elements, struct element_draft *draft, struct colouring *colouring,
                  size_t table_bytes) {
    SWAP(elements->colours, colouring->colours);
    elements->table_bytes = (uint32_t)table_bytes;
    draft->table = calloc(block_count(elements) + 1, table_bytes);
    return draft->table != NULL;
}

static void write_list(const struct elements *elements, const struct element_draft *draft,
                       const struct cloth *cloth) {
    const struct colours *colours = &elements->colours;
    const size_t rows = LISTED_ROWS(elements->corners);
    index_row *table = draft->table;
    for (size_t part = 0; part + 1 < colours->starts.count; part++) {
        const uint32_t padding = cloth_padding_node(cloth, (uint32_t)(part % colours->tile_count)),
                       end = colours_part_end(colours, part);
        for (uint32_t k = 0; end > colours->starts.items[part] && k < elements->corners * MAX_LANES; k++)
            table[(end / MAX_LANES - 1) * rows + k / MAX_LANES][k % MAX_LANES] = padding;
    }
    for (size_t k = 0; k < draft->list.count; k++)
        for (uint32_t corner = 0; corner < elements->corners; corner++)
            table[draft->slots[k] / MAX_LANES * rows + corner][draft->slots[k] % MAX_LANES] =
                draft->list.items[k].nodes[corner];
}

static bool lay_out_list(struct elements *elements, struct element_draft *draft, const struct cloth *cloth,
                         uint32_t gap) {
    for (struct element *element = draft->list.items; element < draft->list.items + draft->list.count;
         element++) {
        element->tile = cloth_tile_of(cloth, element->nodes[0]);
        for (uint32_t k = 1; k < elements->corners; k++)
            element->tile =
                cloth_tile_of(cloth, element->nodes[k]) == element->tile ? element->tile : ON_SEAM;
    }
    struct colouring colouring = {.gap = gap};
    const bool done = colouring_run(&colouring, draft->list.items, draft->list.count, elements->corners,
                                    cloth->sheet.mesh.node_count, cloth->tile_count) &&
                      adopt(elements, draft, &colouring, LISTED_ROWS(elements->corners) * sizeof(index_row));
    SWAP(draft->slots, colouring.slots.items);
    if (done)
        write_list(elements, draft, cloth);
    colouring_release(&colouring);
    return done;
}

static bool lay_out_bundles(struct elements *elements, struct element_draft *draft,
                            const struct strips *strips, uint32_t gap) {
    struct bundling bundling = {0};
    struct colouring colouring = {.gap = gap, .by_blocks = true};
    const bool done = NEW(draft->slots, draft->list.count) &&
                      bundling_run(&bundling, strips, draft->list.items, draft->list.count, elements->corners,
                                   draft->slots) &&
                      colouring_run(&colouring, bundling.over_ranks.items, bundling.over_ranks.count,
                                    elements->corners, strips_rank_count(strips), strips->tile_count) &&
                      adopt(elements, draft, &colouring, sizeof(struct bundle));
    for (size_t k = 0; done && k < bundling.bundles.count; k++)
        ((struct bundle *)draft->table)[colouring.slots.items[k] / MAX_LANES] = bundling.bundles.items[k];
    for (size_t k = 0; done && k < draft->list.count; k++)
        draft->slots[k] = colouring.slots.items[draft->slots[k] / MAX_LANES] + draft->slots[k] % MAX_LANES;
    bundling_release(&bundling);
    colouring_release(&colouring);
    return done;
}

bool elements_lay_out(struct elements *elements, struct element_draft *draft, const struct cloth *cloth,
                      const struct strips *strips, uint32_t corners, size_t block_bytes) {
    *elements = (struct elements){.corners = corners,
                                  .block_bytes = (uint32_t)block_bytes,
                                  .family = strips->width ? strips_tiles(strips).family : cloth};
    const uint32_t gap = draft->is_constant ? 0 : device_tile_gap(cloth->device, block_bytes);
    if (!(strips->width ? lay_out_bundles(elements, draft, strips, gap)
                        : lay_out_list(elements, draft, cloth, gap)))
        return false;
    const size_t slot_count = elements_slot_count(elements),
                 numbers = block_count(elements) * block_bytes / sizeof(float);
    float *rows = draft->blocks = malloc((numbers + 1) * sizeof *rows);
    if (!rows || !NEW(elements->sources, slot_count))
        return false;
    for (size_t k = 0; k < numbers; k++)
        rows[k] = 1;
    memset(elements->sources, 0xff, slot_count * sizeof *elements->sources);
    for (size_t k = 0; k < draft->list.count; k++)
        elements->sources[draft->slots[k]] = draft->list.items[k].source;
    return true;
}

bool elements_upload(struct elements *elements, const struct element_draft *draft, struct device *device) {
    elements->blocks = device_clone(device, draft->blocks, block_count(elements) * elements->block_bytes);
    elements->table = device_clone(device, draft->table, block_count(elements) * elements->table_bytes);
    return elements->blocks && elements->table;
}

void element_draft_release(struct element_draft *draft) {
    free(draft->list.items);
    free(draft->blocks);
    free(draft->table);
    free(draft->slots);
}

void elements_release(struct elements *elements, struct device *device) {
    device_release(device, elements->blocks);
    device_release(device, elements->table);
    free(elements->colours.starts.items);
    free(elements->sources);
}

struct colour_pass elements_pass(const struct elements *elements, uint32_t colour) {
    if (colour == elements->colours.first[2])
        return (struct colour_pass){.colour = colour};
    const struct tiles tiles = colour_tiles(&elements->colours, colour, elements->family);
    const size_t block = tiles.starts[0] / MAX_LANES;
    return (struct colour_pass){colour, tiles, (char *)elements->table + block * elements->table_bytes,
                                (char *)elements->blocks + block * elements->block_bytes};
}

void elements_measure(const struct elements *elements, const struct cloth *cloth, enum colour_kind kind) {
    EACH_COLOUR (pass, elements, kind)
        DEVICE_RUN_TILES(cloth->device, measure_spans, pass.tiles, 0.5f * (float)elements->corners,
                         cloth->nodes.base, pass.table, (int32_t)elements->corners);
}

void elements_weigh(struct elements *elements, const struct cloth *cloth, struct sweep sweep) {
    if (elements->weighing != cloth->weighings && is_bundled(&sweep))
        DEVICE_RUN(cloth->device, find_held_bundles,
                   ((struct range){(int32_t)block_count(elements), 1, 1, .item_ns = 40}), sweep.ranks.places,
                   elements->table, (int32_t)elements->corners);
    elements->weighing = cloth->weighings;
}

struct modulus modulus_over(double modulus, double damping_seconds, struct sweep sweep, bool primed) {
    const float damping = (float)damping_seconds * sweep.per_second;
    return (struct modulus){(float)fmin((double)sweep.per_second * sweep.per_second / modulus, 1e18),
                            primed ? damping : lesser(damping, 1e-20f)};
}

bool elements_archive(const struct element_numbers *numbers, struct device *device, struct archive *archive,
                      struct error *error) {
    const struct elements *elements = numbers->elements;
    const uint32_t slot_count = elements_slot_count(elements);
    if (slot_count == 0)
        return true;
    const size_t stride = elements->block_bytes, bytes = slot_count / MAX_LANES * stride;
    char *copy = malloc(bytes);
    if (!copy)
        return FAIL_OUT_OF_MEMORY(error);
    const bool reading = archive_is_reading(archive);
    float *stored = NULL;
    device_download(device, copy, elements->blocks, bytes);
    if (device_wait(device, error))
        stored = reading ? (float *)archive_get(archive, numbers->name, ARCHIVE_F32, numbers->source_count)
                         : archive_add(archive, numbers->name, ARCHIVE_F32, numbers->source_count);
    if (stored && !reading)
        memset(stored, 0, numbers->source_count * sizeof *stored);
    for (uint32_t slot = 0; stored && slot < slot_count; slot++) {
        float *kept = (float *)(copy + slot / MAX_LANES * stride + numbers->row_offset) + slot % MAX_LANES;
        if (elements->sources[slot] != NO_INDEX && reading)
            *kept = stored[elements->sources[slot]];
        else if (elements->sources[slot] != NO_INDEX)
            stored[elements->sources[slot]] = *kept;
    }
    if (stored && reading)
        device_upload(device, elements->blocks, copy, bytes);
    free(copy);
    return stored != NULL;
}
