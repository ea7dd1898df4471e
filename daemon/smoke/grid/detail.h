// The arrays of smoke that is carried on finer cells than the air: see kernels/smoke/solve/detail.h.
#pragma once

#include "daemon/smoke/grid/grid.h"
#include "kernels/smoke/solve/detail.h"

// All zero at a `detail` of 1.
struct detail {
    struct fine_layout layout;
    struct face_slopes slopes;
    struct fine_channel of[CHANNEL_COUNT]; // the smoke and its pigments; NULL for the others
    struct fine_channel spares[2];         // for a pass to write, and exchange for one of those
    void *blocks[CHANNEL_COUNT];           // the first also holds the slopes and the spares
};

#define EACH_FINE_CHANNEL(channel, detail)                        \
    for (int channel = 0; (channel) < CHANNEL_COUNT; (channel)++) \
        if ((detail)->of[channel].subcells)

// Whether an int32_t can index an array of the subcells.
bool detail_fits(const struct smoke_def *def);
size_t detail_footprint(const struct smoke_def *def, bool is_coloured);

// Makes a channel's arrays, if it has none and the smoke has detail. The smoke's own must be first. False
// when memory runs out.
bool detail_allocate(struct detail *detail, struct device *device, const struct smoke_def *def,
                     enum channel channel);
void detail_release(struct detail *detail, struct device *device, enum channel channel);

// Updates the layout after the grid's boundary types, and so its periodic axes, may have changed.
void detail_configure(struct detail *detail, const struct smoke_grid *grid);

// How many subcells a cell has.
static inline int32_t detail_subcells(const struct detail *detail) {
    return detail->layout.detail * detail->layout.detail * detail->layout.detail;
}

// Moves the subcells as the grid moves, but not their means.
void detail_shift(struct detail *detail, struct device *device, struct grid_shift shift);
