#include "daemon/cloth/xpbd/thread_draft.h"

#include "kernels/cloth/weave.h"

bool thread_draft_add(struct thread_draft *threads, struct element element, struct thread_size size) {
    return LIST_APPEND(&threads->draft.list, element) && LIST_APPEND(&threads->sizes, size);
}

bool thread_draft_finish(struct elements *elements, struct thread_draft *threads, bool listed,
                         const struct cloth *cloth, const struct strips *strips) {
    struct element_draft *draft = &threads->draft;
    draft->is_constant = true;
    bool made = listed && elements_lay_out(elements, draft, cloth, strips, 2, sizeof(struct thread_block));
    for (size_t k = 0; made && k < draft->list.count; k++) {
        struct thread_block *block = (struct thread_block *)draft->blocks + draft->slots[k] / MAX_LANES;
        block->length[draft->slots[k] % MAX_LANES] = threads->sizes.items[k].length;
        block->geometry[draft->slots[k] % MAX_LANES] = threads->sizes.items[k].geometry;
    }
    made = made && elements_upload(elements, draft, cloth->device);
    element_draft_release(draft);
    free(threads->sizes.items);
    return made;
}

struct thread_size link_size(const struct sheet *sheet, const uint32_t nodes[2]) {
    const float length = point_length(sheet_span(sheet, nodes[0], nodes[1]));
    return (struct thread_size){length,
                                2 * length * length / (sheet->area[nodes[0]] + sheet->area[nodes[1]])};
}
