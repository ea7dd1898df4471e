#include "daemon/cloth/constraints/time_scale.h"

#include "kernels/cloth/constraints/compliance.h"

#include <assert.h>
#include <string.h>

void time_scale_add(struct time_scale_histogram *histogram, float inverse_effective_mass,
                    float unit_stiffness, float share) {
    const float per_second_squared = inverse_effective_mass * SWEEP_COMPLIANCE * unit_stiffness / share;
    uint32_t bits;
    memcpy(&bits, &per_second_squared, sizeof bits);
    const uint32_t bin = (bits >> 22) % TIME_SCALE_BINS; // the exponent, and one bit more
    histogram->counts[bin]++;
    histogram->total++;
    histogram->largest[bin] = maximum(per_second_squared, histogram->largest[bin]);
}

void time_scale_merge(struct time_scale_histogram *histogram, const struct time_scale_histogram *other) {
    for (int bin = 0; bin < TIME_SCALE_BINS; bin++) {
        histogram->counts[bin] += other->counts[bin];
        histogram->largest[bin] = maximum(other->largest[bin], histogram->largest[bin]);
    }
    histogram->total += other->total;
}

double time_scale_seconds(const struct time_scale_histogram *histogram) {
    uint64_t counted = 0;
    for (int bin = 0; histogram->total > 0; bin++) {
        assert(bin < TIME_SCALE_BINS);
        counted += histogram->counts[bin];
        if (10 * counted >= 9 * (uint64_t)histogram->total)
            return 1 / sqrt((double)histogram->largest[bin]);
    }
    return INFINITY;
}
