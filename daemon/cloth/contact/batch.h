// The touches of one window, coloured and on the device.
#pragma once

#include "daemon/cloth/cast.h"
#include "daemon/cloth/colouring.h"
#include "daemon/cloth/contact/island.h"
#include "daemon/cloth/contact/search.h"
#include "kernels/cloth/contacts.h"

struct impulse_block {
    float_row impulse[3];
};

// Zero to begin with. It keeps its memory for the next window.
struct batch {
    // By the number of nodes, less one. Those with four are between cloths; the rest have an obstacle.
    struct touch_group {
        LIST(const struct touch *) touches;
        LIST(struct element) elements;
        struct colouring colouring;
        uint32_t first_block;
    } groups[4];
    uint32_t block_count, obstacle_blocks;
    size_t touch_count;
    float deepest_overlap;

    const void *family;           // of the tiles
    LIST(uint32_t) padding_nodes; // by tile

    LIST(struct contact_block) staging;
    LIST(struct impulse_block) staged_impulses;
    struct device *device;
    struct contact_block *blocks; // on the device, as are the impulses
    struct impulse_block *impulses;
    size_t block_room;
};

// Numbers the island's tiles, for the touches of a step. Both are false when memory runs out.
bool batch_begin_step(struct batch *batch, const struct island *island);

// Takes at most the search's `most_touches`, which must last until batch_pay().
bool batch_fill(struct batch *batch, const struct search *search, uint32_t node_count);

// One turn for each contact, the obstacles' last so that nothing ends a substep inside one.
void batch_sweep(const struct batch *batch, struct sweep sweep, float progress);

// Credits the obstacles with the impulses so far: first this, then device_wait(), then batch_pay().
void batch_fetch_impulses(const struct batch *batch);
void batch_pay(const struct batch *batch, const struct cast *cast);

void batch_release(struct batch *batch);
