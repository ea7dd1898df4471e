// Sorts elements into colours, within which no two share a node, and gives each a slot in a list of
// blocks. Each colour begins a block. The order depends on nothing but the elements.
#pragma once

#include "daemon/list.h"

#include <stdint.h>

// The colours that a node has been given.
struct node_colours {
    uint64_t first_64;
    uint32_t beyond;
};

// Zero to begin with. It keeps its memory, so colouring again allocates only to grow.
struct colouring {
    LIST(uint32_t) slots;       // by element
    LIST(uint32_t) first_slots; // by colour, and then the end of the last: multiples of MAX_LANES
    LIST(uint32_t) cursors;
    LIST(struct node_colours) taken;
};

// Element k's nodes, all below `node_count`, are the first `corners` words at records + k·stride bytes.
// False when memory runs out.
bool colouring_run(struct colouring *colouring, const void *records, size_t stride, uint32_t count,
                   uint32_t corners, uint32_t node_count);

static inline uint32_t colouring_slot_count(const struct colouring *colouring) {
    return colouring->first_slots.items[colouring->first_slots.count - 1];
}

void colouring_release(struct colouring *colouring);
