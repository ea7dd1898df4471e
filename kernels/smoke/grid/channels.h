// What the air carries. Each channel is an array with a value for each cell.
#pragma once

#include "kernels/kernel.h"

enum channel { CHANNEL_SMOKE, CHANNEL_HEAT, CHANNEL_COUNT };

struct channels {
    float *of[CHANNEL_COUNT];
};

// An amount, such as smoke, is never negative and is conserved exactly: it stays behind when air leaves a
// sealed space. Any other channel is a property of the air, such as its temperature, and gains no new
// extremes.
INLINE bool channel_is_amount(int channel) {
    return channel == CHANNEL_SMOKE;
}
