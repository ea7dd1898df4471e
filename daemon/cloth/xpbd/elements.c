#include "daemon/cloth/xpbd/elements.h"

#include "kernels/list.h"

#include <string.h>

static size_t bytes_before(const struct elements *elements, uint32_t slot) {
    return (size_t)(slot / MAX_LANES) * elements->block_bytes;
}

static void lay_out_blocks(const struct elements *elements, struct element_draft *draft,
                           const struct cloth *cloth) {
    const struct colours *colours = &elements->colours;
    const size_t numbers = elements->block_bytes / sizeof(float);
    for (size_t part = 0; part + 1 < colours->starts.count; part++) {
        const uint32_t padding = cloth_padding_node(cloth, (uint32_t)(part % colours->tile_count));
        for (uint32_t slot = colours->starts.items[part]; slot < colours->starts.items[part + 1];
             slot += MAX_LANES) {
            void *block = (char *)draft->blocks + bytes_before(elements, slot);
            size_t word = 0;
            for (; word < elements->corners * MAX_LANES; word++)
                ((uint32_t *)block)[word] = padding;
            for (; word < numbers; word++)
                ((float *)block)[word] = 1;
        }
    }
    memset(elements->sources, 0xff, colours_slot_count(colours) * sizeof *elements->sources);
    for (size_t k = 0; k < draft->list.count; k++) {
        elements->sources[draft->slots[k]] = draft->list.items[k].source;
        index_row *nodes = (void *)((char *)draft->blocks + bytes_before(elements, draft->slots[k]));
        for (uint32_t corner = 0; corner < elements->corners; corner++)
            nodes[corner][draft->slots[k] % MAX_LANES] = draft->list.items[k].nodes[corner];
    }
}

bool elements_lay_out(struct elements *elements, struct element_draft *draft, const struct cloth *cloth,
                      uint32_t corners, size_t block_bytes) {
    for (struct element *element = draft->list.items; element < draft->list.items + draft->list.count;
         element++) {
        element->tile = cloth_tile_of(cloth, element->nodes[0]);
        for (uint32_t k = 1; k < corners; k++)
            element->tile =
                cloth_tile_of(cloth, element->nodes[k]) == element->tile ? element->tile : ON_SEAM;
    }
    struct colouring colouring = {0};
    bool done = colouring_run(&colouring, draft->list.items, draft->list.count, corners,
                              cloth->sheet.mesh.node_count, cloth->tile_count);
    if (done) {
        *elements = (struct elements){NULL, corners, (uint32_t)block_bytes, colouring.colours, NULL};
        draft->slots = colouring.slots.items;
        colouring.colours.starts.items = colouring.slots.items = NULL;
        draft->blocks = malloc(bytes_before(elements, colours_slot_count(&elements->colours)) + 1);
        done = draft->blocks && NEW(elements->sources, colours_slot_count(&elements->colours));
    }
    if (done)
        lay_out_blocks(elements, draft, cloth);
    colouring_release(&colouring);
    return done;
}

bool elements_upload(struct elements *elements, const struct element_draft *draft, struct device *device) {
    elements->blocks =
        device_clone(device, draft->blocks, bytes_before(elements, colours_slot_count(&elements->colours)));
    return elements->blocks != NULL;
}

void element_draft_release(struct element_draft *draft) {
    free(draft->list.items);
    free(draft->blocks);
    free(draft->slots);
}

void elements_release(struct elements *elements, struct device *device) {
    device_release(device, elements->blocks);
    free(elements->colours.starts.items);
    free(elements->sources);
}

struct colour_pass elements_pass(const struct elements *elements, const struct cloth *cloth,
                                 uint32_t colour) {
    if (colour == elements->colours.first[2])
        return (struct colour_pass){.colour = colour};
    const struct tiles tiles = colour_tiles(&elements->colours, colour, cloth);
    return (struct colour_pass){colour, tiles,
                                (char *)elements->blocks + bytes_before(elements, tiles.starts[0])};
}

void elements_measure(const struct elements *elements, const struct cloth *cloth, enum colour_kind kind) {
    EACH_COLOUR (pass, elements, cloth, kind)
        DEVICE_RUN_TILES(cloth->device, measure_spans, pass.tiles, 0.5f * (float)elements->corners,
                         cloth->nodes.base, pass.blocks, (int32_t)elements->corners,
                         (int32_t)(elements->block_bytes / sizeof(float_row)));
}

bool elements_archive(const struct element_numbers *numbers, struct device *device, struct archive *archive,
                      struct error *error) {
    const struct elements *elements = numbers->elements;
    const uint32_t slot_count = colours_slot_count(&elements->colours);
    if (slot_count == 0)
        return true;
    const size_t stride = numbers->by_slot ? sizeof(float_row) : elements->block_bytes,
                 bytes = slot_count / MAX_LANES * stride;
    void *on_device = numbers->by_slot ? numbers->by_slot : elements->blocks;
    char *copy = malloc(bytes);
    if (!copy)
        return FAIL_OUT_OF_MEMORY(error);
    const bool reading = archive_is_reading(archive);
    float *stored = NULL;
    device_download(device, copy, on_device, bytes);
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
        device_upload(device, on_device, copy, bytes);
    free(copy);
    return stored != NULL;
}
