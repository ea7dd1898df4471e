// Revisions tell whether bulk data has changed without comparing it.
#pragma once

#include <stdint.h>

// A number that is not 0 and that no other call, on any thread, returns.
uint64_t revision_next(void);

// One that changes whenever either of these does, for what depends on several things.
static inline uint64_t revision_mix(uint64_t first, uint64_t second) {
    return first * 0x9e3779b97f4a7c15 + second;
}
