#include "daemon/smoke/boundaries/apertures.h"

#include "kernels/list.h"

#define LEAST_SLOPE \
    0.01 // a wall that follows the grid more closely has no steps to speak of, and whole faces

// Narrower faces would slow the pressure solve, and wider ones the transport.
#define NARROWEST 0.25f
#define WIDEST 3.0f

void apertures_note(struct apertures *apertures, const struct crossing *crossing, int32_t low) {
    const int axis = crossing->axis;
    struct slanted_link link = {low, axis, (float)(crossing->at[axis] - floor(crossing->at[axis])), {0}};
    bool is_slanted = false;
    for (int other = 0; other < 3; other++) {
        link.slope[other] =
            (float)fmax(fmin(-crossing->normal[other] / crossing->normal[axis], 2 * WIDEST), -2 * WIDEST);
        is_slanted |= other != axis && fabsf(link.slope[other]) > LEAST_SLOPE;
    }
    if (is_slanted)
        DEVICE_LIST_ADD(&apertures->links, link);
}

// There is room for it.
static struct cut_cell *cut_cell_at(struct apertures *apertures, int32_t cell) {
    int32_t *place = cell_map_at(&apertures->places, (uint32_t)cell);
    if (*place < 0) {
        *place = (int32_t)apertures->cells.count++;
        apertures->cells.items[*place] = (struct cut_cell){.cell = cell};
    }
    return &apertures->cells.items[*place];
}

// The four faces round a closed face of a cell reach to the wall, in place of ending half a cell from their
// centres. Where the cell beyond such a face has the same wall, each of the two gives half of the estimate.
static void widen_towards_wall(struct apertures *apertures, const struct smoke_grid *grid, int32_t *flags,
                               const struct slanted_link *link, int end) {
    const int32_t cell = link->low + end * grid->stride[link->axis];
    for (int face = 0; face < 6; face++) {
        const int axis = face / 2, side = face % 2;
        const int32_t beyond = cell + step_across(grid, axis, side);
        if (axis == link->axis || !(flags[cell] & FACE_LINKED(axis, side)) || !(flags[beyond] & CELL_AIR))
            continue;
        const float from_low = link->distance + (side ? 0.5f : -0.5f) * link->slope[axis];
        const float share = flags[beyond] & FACE_LINKED(link->axis, !end) ? 1 : 0.5f;
        cut_cell_at(apertures, side ? beyond : cell)->extra[axis] +=
            share * (end ? 0.5f - from_low : from_low - 0.5f);
        flags[cell] |= CELL_CUT;
        flags[beyond] |= CELL_CUT;
    }
}

static int32_t word_of(const struct cut_cell *cut) {
    int32_t word = 0;
    for (int axis = 0; axis < 3; axis++) {
        const long extra = lroundf(fminf(fmaxf(cut->extra[axis], NARROWEST - 1), WIDEST - 1) * APERTURE_UNIT);
        word |= (int32_t)(extra & ((1 << APERTURE_BITS) - 1)) << APERTURE_BITS * axis;
    }
    return word;
}

// Rewrites the listed cells' words on the device.
static bool send_words(struct apertures *apertures, const struct air *air) {
    if (!DEVICE_LIST_UPLOAD(&apertures->words, air->device))
        return false;
    DEVICE_RUN(air->device, smoke_set_apertures, device_list_range(apertures->words.count, 2),
               apertures->words.list.on_device, air->apertures);
    return true;
}

bool apertures_finish(struct apertures *apertures, struct air *air, int32_t *flags) {
    const uint32_t most_cells = 6 * apertures->links.count; // each end of a link, and two cells beyond each
    for (uint32_t k = 0; k < apertures->words.count; k++)
        apertures->words.items[k].word = 0;
    if (apertures->links.list.failed || !send_words(apertures, air) ||
        !cell_map_clear(&apertures->places, most_cells) ||
        !device_list_reserve(&apertures->cells.list, most_cells, sizeof(struct cut_cell)) ||
        (most_cells > 0 && !air_admit_apertures(air)))
        return false;
    apertures->cells.count = apertures->words.count = 0;
    for (uint32_t k = 0; k < apertures->links.count; k++)
        for (int end = 0; end < 2; end++)
            widen_towards_wall(apertures, &air->grid, flags, &apertures->links.items[k], end);
    apertures->links.count = 0;
    for (uint32_t k = 0; k < apertures->cells.count; k++)
        DEVICE_LIST_ADD(&apertures->words, (struct cell_word){apertures->cells.items[k].cell,
                                                              word_of(&apertures->cells.items[k])});
    return send_words(apertures, air);
}

void apertures_free(struct apertures *apertures, struct device *device) {
    device_list_free(&apertures->links.list, device);
    device_list_free(&apertures->cells.list, device);
    device_list_free(&apertures->words.list, device);
    device_list_free(&apertures->places.slots.list, device);
}
