#include "daemon/cloth/colouring.h"

#include "kernels/lanes.h"

static const uint32_t *nodes_of(const void *records, size_t stride, uint32_t element) {
    return (const uint32_t *)((const char *)records + element * stride);
}

// The lowest of the first 64 colours that is free at every corner. Past those, as at the hub of a fan,
// the next that none has had: that wastes colours, but keeps the time linear.
static uint32_t take_colour(struct node_colours *taken, const uint32_t *nodes, uint32_t corners) {
    uint64_t used = 0;
    uint32_t beyond = 0;
    for (uint32_t k = 0; k < corners; k++) {
        used |= taken[nodes[k]].first_64;
        beyond = taken[nodes[k]].beyond > beyond ? taken[nodes[k]].beyond : beyond;
    }
    const uint32_t colour = ~used ? (uint32_t)__builtin_ctzll(~used) : 64 + beyond;
    for (uint32_t k = 0; k < corners; k++) {
        if (colour < 64)
            taken[nodes[k]].first_64 |= (uint64_t)1 << colour;
        else
            taken[nodes[k]].beyond = beyond + 1;
    }
    return colour;
}

bool colouring_run(struct colouring *colouring, const void *records, size_t stride, uint32_t count,
                   uint32_t corners, uint32_t node_count) {
    if (!LIST_RESERVE(&colouring->slots, count) || !LIST_RESERVE(&colouring->taken, count ? node_count : 0))
        return false;
    uint32_t *slots = colouring->slots.items;
    colouring->slots.count = count;
    colouring->cursors.count = colouring->first_slots.count = 0;
    for (uint32_t k = 0; k < count; k++)
        for (uint32_t corner = 0; corner < corners; corner++)
            colouring->taken.items[nodes_of(records, stride, k)[corner]] = (struct node_colours){0};
    for (uint32_t k = 0; k < count; k++) {
        slots[k] = take_colour(colouring->taken.items, nodes_of(records, stride, k), corners);
        if (slots[k] == colouring->cursors.count && !LIST_APPEND(&colouring->cursors, 0))
            return false;
        colouring->cursors.items[slots[k]]++;
    }
    uint32_t first = 0;
    for (size_t colour = 0; colour < colouring->cursors.count; colour++) {
        const uint32_t members = colouring->cursors.items[colour];
        colouring->cursors.items[colour] = first;
        if (!LIST_APPEND(&colouring->first_slots, first))
            return false;
        first += whole_blocks(members);
    }
    for (uint32_t k = 0; k < count; k++)
        slots[k] = colouring->cursors.items[slots[k]]++;
    return LIST_APPEND(&colouring->first_slots, first);
}

void colouring_release(struct colouring *colouring) {
    free(colouring->slots.items);
    free(colouring->first_slots.items);
    free(colouring->cursors.items);
    free(colouring->taken.items);
    *colouring = (struct colouring){0};
}
