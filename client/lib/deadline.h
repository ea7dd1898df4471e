// Moments on the monotonic clock, in nanoseconds.
#pragma once

#include <stdint.h>
#include <time.h>

static inline int64_t deadline_after(int timeout_ms) {
    if (timeout_ms < 0)
        return INT64_MAX;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec + (int64_t)timeout_ms * 1000000;
}

// The milliseconds left, rounded up, but no more than `most_ms`.
static inline int deadline_left(int64_t deadline, int most_ms) {
    const int64_t left_ns = deadline - deadline_after(0);
    if (left_ns <= 0)
        return 0;
    const int64_t left_ms = (left_ns - 1) / 1000000 + 1;
    return left_ms < most_ms ? (int)left_ms : most_ms;
}
