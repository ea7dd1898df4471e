// The cords of a grid in strips.
#include "daemon/cloth/xpbd/cords.h"

#include "daemon/cloth/xpbd/thread_draft.h"

enum { STAGGER = 5 }; // links between the places where neighbouring columns are cut

// A row or a column of a grid, from either end.
struct grid_line {
    int64_t first, stride; // in nodes
    uint32_t links;
    uint32_t share; // how many lengths of cord there are
};

// Cut short if the line ends first.
static bool add_straight(struct thread_draft *threads, const struct sheet *sheet,
                         const struct grid_line *line, uint32_t from, uint32_t to) {
    const uint32_t links = (to < line->links ? to : line->links) - from;
    const int64_t start = line->first + from * line->stride, end = start + links * line->stride,
                  middle = start + links / 2 * line->stride;
    const struct element cord = {
        .nodes = {(uint32_t)(start < end ? start : end), (uint32_t)(start < end ? end : start)}};
    const struct thread_size link =
        link_size(sheet, (uint32_t[]){(uint32_t)middle, (uint32_t)(middle + line->stride)});
    return thread_draft_add(
        threads, cord,
        (struct thread_size){point_length(sheet_span(sheet, cord.nodes[0], cord.nodes[1])),
                             link.geometry * (float)(links * line->share)});
}

// Cords end at stops, which are the same in every strip, so that a row's fill a few bundles. In strips 8
// wide, cords of 2 have four stops, and cords of 12 have two and hop three of them. The hop is odd, and a
// last cord leaves a link to another if need be, for a cord's ends must lie in different ranks.
static bool cord_row(struct thread_draft *threads, const struct sheet *sheet, const struct grid_line *row,
                     uint32_t width, uint32_t links, uint32_t shortfall) {
    const uint32_t stops = (uint32_t)fmax(2, round((double)width / links));
    const uint32_t hop = stops > 2 ? 1 : links / width * 2 + 1;
    bool listed = true;
    for (uint32_t from = 0, stop = hop; listed && from < row->links; stop += hop) {
        const uint32_t at_stop = stop * width / stops;
        uint32_t to = at_stop < row->links ? at_stop : row->links;
        if ((to - from) % width == 0)
            to--;
        listed = add_straight(threads, sheet, row, from, to);
        from = to;
    }
    // Further runs of long cords fill the lanes that the first leaves empty, and so cost nothing. There are
    // only as many as leave them all together short of their share.
    const uint32_t runs = shortfall / (row->share * links);
    for (uint32_t stop = 1; listed && (stop + hop) * width / stops <= row->links; stop++)
        if (stop % hop != 0 && stop % hop < runs)
            listed = add_straight(threads, sheet, row, stop * width / stops, (stop + hop) * width / stops);
    return listed;
}

// From their two ends in turn.
bool row_cords_create(struct elements *cords, const uint32_t *lengths, uint32_t shortfall,
                      const struct cloth *cloth, const struct strips *strips) {
    const uint32_t last = strips->columns - 1, share = cord_length_count(lengths);
    struct thread_draft threads = {0};
    bool listed = true;
    for (const uint32_t *links = lengths; *links; links++)
        for (uint32_t row = 0; listed && row < strips->rows; row++) {
            const struct grid_line line = {row * strips->columns + row % 2 * last, row % 2 ? -1 : 1, last,
                                           share};
            listed = cord_row(&threads, &cloth->sheet, &line, strips->width, *links, shortfall);
        }
    return thread_draft_finish(cords, &threads, listed, cloth, strips);
}

static bool cord_column(struct thread_draft *threads, const struct sheet *sheet,
                        const struct grid_line *column, uint32_t offset, uint32_t links) {
    bool listed = true;
    for (uint32_t from = 0, to = offset ? offset : links; listed && from < column->links;
         from = to, to += links)
        listed = add_straight(threads, sheet, column, from, to);
    return listed;
}

// Columns are staggered by their places in a strip, and so are the lengths: cords that end at the same
// nodes are a tenth softer together.
bool column_cords_create(struct elements *cords, const uint32_t *lengths, const struct cloth *cloth,
                         const struct strips *strips) {
    const uint32_t share = cord_length_count(lengths);
    struct thread_draft threads = {0};
    bool listed = true;
    for (uint32_t k = 0; k < share; k++)
        for (uint32_t column = 0; listed && column < strips->columns; column++) {
            const struct grid_line line = {column, strips->columns, strips->rows - 1, share};
            const uint32_t offset = (column % strips->width * STAGGER + k) % lengths[k];
            listed = cord_column(&threads, &cloth->sheet, &line, offset, lengths[k]);
        }
    return thread_draft_finish(cords, &threads, listed, cloth, strips);
}
