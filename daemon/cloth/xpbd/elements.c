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
    for (size_t k = 0; k < draft->list.count; k++) {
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
        *elements = (struct elements){NULL, corners, (uint32_t)block_bytes, colouring.colours};
        draft->slots = colouring.slots.items;
        colouring.colours.starts.items = colouring.slots.items = NULL;
        draft->blocks = malloc(bytes_before(elements, colours_slot_count(&elements->colours)) + 1);
        done = draft->blocks != NULL;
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
