#include "daemon/smoke/grid/detail.h"

#include "daemon/list.h"

#include <assert.h>
#include <math.h>

static struct fine_layout layout_of(const struct smoke_grid *grid, int32_t detail) {
    struct fine_layout layout = {*grid, detail, grid->stride[1]};
    for (int axis = 1; axis < 3; axis++)
        layout.grid.stride[axis] *= detail * detail * detail;
    return layout;
}

bool detail_fits(const struct smoke_def *def) {
    const struct smoke_grid grid = grid_of(def);
    return (double)grid_values(&grid) * pow(def->detail, 3) < 1 << 30;
}

static struct fine_channel take_channel(const struct smoke_grid *grid, const struct fine_layout *layout,
                                        struct arena *arena) {
    struct fine_channel channel;
    channel.subcells = grid_take(&layout->grid, arena);
    channel.means = grid_take(grid, arena);
    return channel;
}

static size_t lay_out(struct detail *detail, const struct smoke_def *def, enum channel channel, void *block) {
    const struct smoke_grid grid = grid_of(def);
    struct arena arena = {block, 0};
    detail->layout = layout_of(&grid, (int32_t)def->detail);
    detail->of[channel] = take_channel(&grid, &detail->layout, &arena);
    if (channel != CHANNEL_SMOKE)
        return arena.bytes;
    for (int k = 0; k < 2; k++)
        detail->spares[k] = take_channel(&grid, &detail->layout, &arena);
    for (int k = 0; k < 6; k++)
        detail->slopes.of[k / 2][k % 2] = grid_take(&grid, &arena);
    return arena.bytes;
}

size_t detail_footprint(const struct smoke_def *def, bool is_coloured) {
    struct detail measured;
    if (def->detail == 1)
        return 0;
    return lay_out(&measured, def, CHANNEL_SMOKE, NULL) +
           (is_coloured ? 3 * lay_out(&measured, def, CHANNEL_CYAN, NULL) : 0);
}

bool detail_allocate(struct detail *detail, struct device *device, const struct smoke_def *def,
                     enum channel channel) {
    if (def->detail == 1 || detail->blocks[channel])
        return true;
    assert(def->detail == 2 || def->detail == MOST_DETAIL); // the kernels are compiled for these
    assert(channel == CHANNEL_SMOKE || detail->blocks[CHANNEL_SMOKE]);
    detail->blocks[channel] = device_allocate(device, lay_out(&(struct detail){0}, def, channel, NULL));
    lay_out(detail, def, channel, detail->blocks[channel]);
    return detail->blocks[channel] != NULL;
}

void detail_release(struct detail *detail, struct device *device, enum channel channel) {
    device_release(device, detail->blocks[channel]);
    detail->blocks[channel] = NULL;
    detail->of[channel] = (struct fine_channel){0};
}

void detail_configure(struct detail *detail, const struct smoke_grid *grid) {
    detail->layout = layout_of(grid, detail->layout.detail);
}

void detail_shift(struct detail *detail, struct device *device, struct grid_shift shift) {
    EACH_FINE_CHANNEL (channel, detail) {
        for (int32_t first = 0; first < detail_subcells(detail) * detail->layout.row;
             first += detail->layout.row)
            grid_shift_array(&detail->layout.grid, device, shift, detail->of[channel].subcells + first,
                             detail->spares[0].subcells + first, -1, 0);
        SWAP(detail->of[channel].subcells, detail->spares[0].subcells);
    }
}
