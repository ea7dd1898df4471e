// What the air carries. Each channel is an array with a value for each cell.
#pragma once

#include "kernels/kernel.h"

// Colour is carried as three pigments: the smoke's density times its lack of red, of green and of blue. White
// smoke has none, so a grid has no such arrays until an emitter has another colour.
enum channel { CHANNEL_SMOKE, CHANNEL_HEAT, CHANNEL_CYAN, CHANNEL_MAGENTA, CHANNEL_YELLOW, CHANNEL_COUNT };
enum { PLAIN_CHANNELS = CHANNEL_CYAN };

struct channels {
    float *of[CHANNEL_COUNT];
    int32_t count; // PLAIN_CHANNELS, or all
};

#define EACH_CHANNEL(channel, channels) for (int channel = 0; (channel) < (channels)->count; (channel)++)
#define EACH_PIGMENT(channel, channels) \
    for (int channel = CHANNEL_CYAN; (channel) < (channels)->count; (channel)++)

// An amount, such as smoke, is never negative and is conserved exactly: it stays behind when air leaves a
// sealed space. Any other channel is a property of the air, such as its temperature, and gains no new
// extremes.
INLINE bool channel_is_amount(int channel) {
    return channel != CHANNEL_HEAT;
}
