// A coloured list of one kind of constraint, on the device.
#pragma once

#include "daemon/archive.h"
#include "daemon/cloth/colouring.h"
#include "daemon/cloth/xpbd/strips.h"
#include "kernels/cloth/element.h"

struct elements {
    void *blocks;                               // of the kernel's own kind
    void *table;                                // of their corners: see kernels/cloth/corners.h
    uint32_t corners, block_bytes, table_bytes; // the last two are for each block
    const void *family;                         // of its tiles
    struct colours colours;
    uint32_t *sources; // by slot: the triangle or the side that it stands for; NO_INDEX for padding
    uint64_t weighing; // of the cloth, that it was last brought up to date with
};

// The list while it is made, on the host.
struct element_draft {
    LIST(struct element) list;
    bool is_constant; // no sweep writes its blocks
    void *blocks;     // with every row 1, which padding keeps
    void *table;
    uint32_t *slots; // by place in the list
};

// Colours the draft's list and lays out its blocks, for the maker to fill. They are bundled if the cloth
// is in strips. Both are false when memory runs out, and either way the draft and the elements are to be
// released.
bool elements_lay_out(struct elements *elements, struct element_draft *draft, const struct cloth *cloth,
                      const struct strips *strips, uint32_t corners, size_t block_bytes);
bool elements_upload(struct elements *elements, const struct element_draft *draft, struct device *device);

void element_draft_release(struct element_draft *draft);
void elements_release(struct elements *elements, struct device *device);

static inline uint32_t elements_slot_count(const struct elements *elements) {
    return colours_slot_count(&elements->colours);
}

// One colour of a list, as a pass takes it.
struct colour_pass {
    uint32_t colour;
    struct tiles tiles;
    void *table, *blocks;
};

// Past the last colour, only `colour` is set.
struct colour_pass elements_pass(const struct elements *elements, uint32_t colour);

#define EACH_COLOUR(pass, elements, kind)                                                    \
    for (struct colour_pass pass = elements_pass(elements, (elements)->colours.first[kind]); \
         (pass).colour < (elements)->colours.first[(kind) + 1];                              \
         (pass) = elements_pass(elements, (pass).colour + 1))

// Brings the spans of one kind of colour in a list up to date with the cloth's `base`.
void elements_measure(const struct elements *elements, const struct cloth *cloth, enum colour_kind kind);

// Brings a list up to date with the masses that `sweep` has.
void elements_weigh(struct elements *elements, const struct cloth *cloth, struct sweep sweep);

// A modulus in the sweep's units. A dashpot that is not primed gives way at once, and so learns its strain.
struct modulus modulus_over(double modulus, double damping_seconds, struct sweep sweep, bool primed);

// One number that each element keeps between steps: in a row of its block.
struct element_numbers {
    const char *name;
    const struct elements *elements;
    size_t source_count, row_offset;
};

// Writes or reads them by source, with zeros where there is no element; nothing if the list is empty.
bool elements_archive(const struct element_numbers *numbers, struct device *device, struct archive *archive,
                      struct error *error);
