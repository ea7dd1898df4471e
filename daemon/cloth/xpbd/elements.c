#include "daemon/cloth/xpbd/elements.h"

#include "daemon/cloth/colouring.h"
#include "kernels/list.h"

static void lay_out_blocks(const struct elements *elements, struct element_draft *draft,
                           uint32_t padding_node) {
    const size_t block_rows = elements->block_bytes / sizeof(float_row);
    index_row *indices = draft->blocks;
    float_row *numbers = draft->blocks;
    for (size_t line = 0; line < elements_slot_count(elements) / MAX_LANES * block_rows; line++)
        for (int lane = 0; lane < MAX_LANES; lane++) {
            if (line % block_rows < elements->corners)
                indices[line][lane] = padding_node;
            else
                numbers[line][lane] = 1;
        }
    for (size_t k = 0; k < draft->list.count; k++)
        for (uint32_t corner = 0; corner < elements->corners; corner++)
            indices[draft->slots[k] / MAX_LANES * block_rows + corner][draft->slots[k] % MAX_LANES] =
                draft->list.items[k].nodes[corner];
}

bool elements_lay_out(struct elements *elements, struct element_draft *draft, const struct sheet *sheet,
                      uint32_t corners, size_t block_bytes) {
    struct colouring colouring = {0};
    bool done = colouring_run(&colouring, draft->list.items, sizeof *draft->list.items,
                              (uint32_t)draft->list.count, corners, sheet->mesh.node_count);
    if (done) {
        *elements = (struct elements){.corners = corners,
                                      .block_bytes = (uint32_t)block_bytes,
                                      .colour_count = (uint32_t)colouring.first_slots.count - 1,
                                      .first_slots = colouring.first_slots.items};
        draft->slots = colouring.slots.items;
        colouring.first_slots.items = colouring.slots.items = NULL;
        draft->blocks = malloc(elements_slot_count(elements) / MAX_LANES * block_bytes + 1);
        done = draft->blocks != NULL;
    }
    if (done)
        lay_out_blocks(elements, draft, sheet->mesh.node_count);
    colouring_release(&colouring);
    return done;
}

bool elements_upload(struct elements *elements, const struct element_draft *draft, struct device *device) {
    elements->blocks = device_clone(
        device, draft->blocks, (size_t)(elements_slot_count(elements) / MAX_LANES) * elements->block_bytes);
    return elements->blocks != NULL;
}

void element_draft_release(struct element_draft *draft) {
    free(draft->list.items);
    free(draft->blocks);
    free(draft->slots);
}

void elements_release(struct elements *elements, struct device *device) {
    device_release(device, elements->blocks);
    free(elements->first_slots);
}

void elements_measure(const struct elements *elements, const struct cloth *cloth) {
    const struct range range = {(int32_t)elements_slot_count(elements), 1, 1,
                                0.5f * (float)elements->corners};
    DEVICE_RUN(cloth->device, measure_spans, range, .base = cloth->nodes.base, .blocks = elements->blocks,
               .corners = (int32_t)elements->corners,
               .block_rows = (int32_t)(elements->block_bytes / sizeof(float_row)));
}
