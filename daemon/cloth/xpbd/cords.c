#include "daemon/cloth/xpbd/cords.h"

#include "kernels/cloth/weave.h"

#include <string.h>

// Cords come in these lengths, in threads, and each length makes up an equal share of what is lacking.
static const uint32_t cord_threads[] = {36, 12, 4};
enum { CORD_LENGTHS = sizeof cord_threads / sizeof *cord_threads };

struct cord_size {
    float length, geometry;
};

struct cord_maker {
    const struct element_draft *threads;
    uint32_t (*at_node)[2]; // the threads that meet there
    bool *taken;            // by thread
    struct element_draft draft;
    LIST(struct cord_size) sizes;
    uint32_t runs, span; // so far, and the threads in each cord
};

static bool add_cord(struct cord_maker *maker, uint32_t from, uint32_t to, struct cord_size size) {
    return LIST_APPEND(&maker->draft.list, (struct element){.nodes = {from, to}}) &&
           LIST_APPEND(&maker->sizes, size);
}

// Follows the threads from one end of `thread`. Neighbouring runs are cut in different places.
static bool follow_run(struct cord_maker *maker, uint32_t thread, uint32_t node) {
    const struct element_draft *threads = maker->threads;
    struct cord_size size = {0};
    uint32_t start = node, spanned = 0, wanted = 1 + maker->runs++ * 3 % maker->span;
    while (thread != NO_INDEX && !maker->taken[thread]) {
        const uint32_t *ends = threads->list.items[thread].nodes, slot = threads->slots[thread];
        const struct thread_block *block = (const struct thread_block *)threads->blocks + slot / MAX_LANES;
        size.length += block->length[slot % MAX_LANES];
        size.geometry += CORD_LENGTHS * block->geometry[slot % MAX_LANES];
        maker->taken[thread] = true;
        node = ends[ends[0] == node];
        thread = maker->at_node[node][maker->at_node[node][0] == thread];
        if (++spanned == wanted || thread == NO_INDEX) {
            if (node != start && !add_cord(maker, start, node, size))
                return false;
            size = (struct cord_size){0};
            start = node;
            spanned = 0;
            wanted = maker->span;
        }
    }
    return true;
}

// Runs are followed from their ends first, and what is then left is in loops.
static bool follow_runs(struct cord_maker *maker, uint32_t node_count) {
    memset(maker->taken, 0, maker->threads->list.count * sizeof *maker->taken);
    for (int in_loops = 0; in_loops < 2; in_loops++)
        for (uint32_t node = 0; node < node_count; node++) {
            const uint32_t *met = maker->at_node[node];
            if (met[0] != NO_INDEX && !maker->taken[met[0]] && (in_loops || met[1] == NO_INDEX) &&
                !follow_run(maker, met[0], node))
                return false;
        }
    return true;
}

static bool list_cords(struct cord_maker *maker, uint32_t node_count) {
    const struct element *threads = maker->threads->list.items;
    const uint32_t count = (uint32_t)maker->threads->list.count;
    if (!NEW(maker->at_node, node_count) || !NEW(maker->taken, count))
        return false;
    memset(maker->at_node, 0xff, node_count * sizeof *maker->at_node);
    for (uint32_t thread = 0; thread < count; thread++)
        for (int end = 0; end < 2; end++) {
            uint32_t *met = maker->at_node[threads[thread].nodes[end]];
            met[met[0] != NO_INDEX] = thread;
        }
    for (int length = 0; length < CORD_LENGTHS; length++) {
        maker->span = cord_threads[length];
        if (!follow_runs(maker, node_count))
            return false;
    }
    return true;
}

bool cords_create(struct elements *cords, const struct element_draft *threads, const struct cloth *cloth) {
    struct cord_maker maker = {.threads = threads};
    struct element_draft *draft = &maker.draft;
    bool made = list_cords(&maker, cloth->sheet.mesh.node_count) &&
                elements_lay_out(cords, draft, cloth, 2, sizeof(struct thread_block));
    for (size_t k = 0; made && k < draft->list.count; k++) {
        struct thread_block *block = (struct thread_block *)draft->blocks + draft->slots[k] / MAX_LANES;
        block->length[draft->slots[k] % MAX_LANES] = maker.sizes.items[k].length;
        block->geometry[draft->slots[k] % MAX_LANES] = maker.sizes.items[k].geometry;
    }
    made = made && elements_upload(cords, draft, cloth->device);
    element_draft_release(draft);
    free(maker.at_node);
    free(maker.taken);
    free(maker.sizes.items);
    return made;
}
