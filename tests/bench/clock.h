#pragma once

#include <stdlib.h>
#include <time.h>

static inline double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

static inline int compare_times(const void *left, const void *right) {
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

// Sorts the times.
static inline double percentile(double *times, size_t count, size_t percent) {
    qsort(times, count, sizeof *times, compare_times);
    return times[count * percent / 100];
}
