#include "daemon/cloth/colouring.h"

#include "kernels/lanes.h"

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

static enum colour_kind kind_of(const struct element *element) {
    return element->tile & ON_SEAM ? SEAM_COLOURS : INNER_COLOURS;
}

// Notes in `slots` the colour and tile of each element of one kind, and counts them in `cursors`.
static bool colour_kind(struct colouring *colouring, const struct element *elements, uint32_t corners,
                        enum colour_kind kind) {
    struct colours *colours = &colouring->colours;
    const size_t count = colouring->slots.count;
    for (size_t k = 0; k < count; k++)
        for (uint32_t corner = 0; kind_of(&elements[k]) == kind && corner < corners; corner++)
            colouring->taken.items[elements[k].nodes[corner]] = (struct node_colours){0};
    for (size_t k = 0; k < count; k++) {
        if (kind_of(&elements[k]) != kind)
            continue;
        const uint32_t colour =
            colours->first[kind] + take_colour(colouring->taken.items, elements[k].nodes, corners);
        while (colouring->cursors.count < (size_t)(colour + 1) * colours->tile_count)
            if (!LIST_APPEND(&colouring->cursors, 0))
                return false;
        const uint32_t tile = elements[k].tile & ~ON_SEAM;
        colours->has_tiled_seams |= kind == SEAM_COLOURS && tile > 0;
        colouring->slots.items[k] = colour * colours->tile_count + tile;
        colouring->cursors.items[colouring->slots.items[k]]++;
    }
    colours->first[kind + 1] = (uint32_t)(colouring->cursors.count / colours->tile_count);
    return true;
}

bool colouring_run(struct colouring *colouring, const struct element *elements, size_t count,
                   uint32_t corners, uint32_t node_count, uint32_t tile_count) {
    struct colours *colours = &colouring->colours;
    if (!LIST_RESERVE(&colouring->slots, count) || !LIST_RESERVE(&colouring->taken, count ? node_count : 0))
        return false;
    colouring->slots.count = count;
    colouring->cursors.count = colours->starts.count = 0;
    colours->tile_count = tile_count;
    colours->has_tiled_seams = false;
    colours->gap = tile_count > 1 ? colouring->gap : 0;
    if (!colour_kind(colouring, elements, corners, INNER_COLOURS) ||
        !colour_kind(colouring, elements, corners, SEAM_COLOURS))
        return false;
    const uint32_t slots_each = colouring->by_blocks ? MAX_LANES : 1;
    uint32_t start = 0, *cursors = colouring->cursors.items;
    for (size_t part = 0; part < colouring->cursors.count; part++) {
        const uint32_t members = cursors[part];
        if (!LIST_APPEND(&colours->starts, cursors[part] = start))
            return false;
        const bool has_gap = members > 0 && part / tile_count < colours->first[SEAM_COLOURS];
        start += whole_blocks(members * slots_each) + (has_gap ? colours->gap : 0);
    }
    for (size_t k = 0; k < count; k++) {
        uint32_t *cursor = &cursors[colouring->slots.items[k]];
        colouring->slots.items[k] = *cursor;
        *cursor += slots_each;
    }
    return LIST_APPEND(&colours->starts, start);
}

void colouring_release(struct colouring *colouring) {
    free(colouring->colours.starts.items);
    free(colouring->slots.items);
    free(colouring->cursors.items);
    free(colouring->taken.items);
    *colouring = (struct colouring){0};
}
