// A coloured list of one kind of constraint, on the device.
#pragma once

#include "daemon/archive.h"
#include "daemon/cloth/cloth.h"
#include "daemon/cloth/colouring.h"

struct elements {
    void *blocks;
    uint32_t corners, block_bytes;
    struct colours colours;
    uint32_t *sources; // by slot: the triangle or the side that it stands for; NO_INDEX for padding
};

// The list while it is made, with its blocks on the host.
struct element_draft {
    LIST(struct element) list; // their tiles are filled in for the maker
    void *blocks;              // with their nodes filled in and every other row 1, which padding keeps
    uint32_t *slots;           // by place in the list
};

// Colours the draft's list and lays out its blocks, for the maker to fill. Both are false when memory
// runs out, and either way the draft and the elements are to be released.
bool elements_lay_out(struct elements *elements, struct element_draft *draft, const struct cloth *cloth,
                      uint32_t corners, size_t block_bytes);
bool elements_upload(struct elements *elements, const struct element_draft *draft, struct device *device);

void element_draft_release(struct element_draft *draft);
void elements_release(struct elements *elements, struct device *device);

// One colour of a list, as a pass takes it.
struct colour_pass {
    uint32_t colour;
    struct tiles tiles;
    void *blocks;
};

// Past the last colour, only `colour` is set.
struct colour_pass elements_pass(const struct elements *elements, const struct cloth *cloth, uint32_t colour);

#define EACH_COLOUR(pass, elements, cloth, kind)                                                    \
    for (struct colour_pass pass = elements_pass(elements, cloth, (elements)->colours.first[kind]); \
         (pass).colour < (elements)->colours.first[(kind) + 1];                                     \
         (pass) = elements_pass(elements, cloth, (pass).colour + 1))

// Brings the spans of one kind of colour up to date with the cloth's `base`.
void elements_measure(const struct elements *elements, const struct cloth *cloth, enum colour_kind kind);

// One number that each element keeps between steps: in a row of its block, or else in `by_slot`.
struct element_numbers {
    const char *name;
    const struct elements *elements;
    size_t source_count, row_offset;
    float *by_slot;
};

// Writes or reads them by source, with zeros where there is no element; nothing if the list is empty.
bool elements_archive(const struct element_numbers *numbers, struct device *device, struct archive *archive,
                      struct error *error);
