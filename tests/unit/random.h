// Seeded random numbers for property tests, which are the same on every machine.
#pragma once

#include <stdint.h>

static uint64_t random_state;

static inline uint32_t random_below(uint32_t limit) {
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(random_state >> 33) % limit;
}

static inline double random_between(double low, double high) {
    return low + (high - low) * random_below(1 << 30) / (1 << 30);
}

// The numbers from 0 to count - 1, in a random order.
static inline void random_order(uint32_t *order, uint32_t count) {
    for (uint32_t k = 0; k < count; k++) {
        const uint32_t other = random_below(k + 1);
        order[k] = other < k ? order[other] : k;
        order[other] = k;
    }
}
