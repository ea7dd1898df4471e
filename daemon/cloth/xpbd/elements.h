// A coloured list of one kind of constraint, on the device.
#pragma once

#include "daemon/cloth/cloth.h"
#include "daemon/list.h"

struct elements {
    void *blocks;
    uint32_t corners, block_bytes;
    uint32_t colour_count;
    uint32_t *first_slots; // by colour, and then the end of the last
};

// An element while its list is made. `source` is the maker's own way to know it again.
struct element {
    uint32_t nodes[4];
    uint32_t source;
};

// The blocks on the host, with their nodes filled in and every other row 1, which padding keeps.
struct element_draft {
    LIST(struct element) list;
    void *blocks;
    uint32_t *slots; // by place in the list
};

// Colours the draft's list and lays out its blocks, for the maker to fill. Both are false when memory
// runs out, and either way the draft and the elements are to be released.
bool elements_lay_out(struct elements *elements, struct element_draft *draft, const struct sheet *sheet,
                      uint32_t corners, size_t block_bytes);
bool elements_upload(struct elements *elements, const struct element_draft *draft, struct device *device);

void element_draft_release(struct element_draft *draft);
void elements_release(struct elements *elements, struct device *device);

static inline uint32_t elements_slot_count(const struct elements *elements) {
    return elements->first_slots[elements->colour_count];
}

static inline struct range elements_range(const struct elements *elements, uint32_t colour,
                                          float element_ns) {
    return (struct range){(int32_t)(elements->first_slots[colour + 1] - elements->first_slots[colour]), 1, 1,
                          element_ns};
}

static inline void *elements_blocks(const struct elements *elements, uint32_t colour) {
    return (char *)elements->blocks +
           (size_t)(elements->first_slots[colour] / MAX_LANES) * elements->block_bytes;
}

// Brings the spans up to date with the cloth's `base`.
void elements_measure(const struct elements *elements, const struct cloth *cloth);
