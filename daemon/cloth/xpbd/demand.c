#include "daemon/cloth/xpbd/demand.h"

#include "kernels/cloth/element.h"

#include <string.h>

void demand_add(struct demand *demand, float mobility, float geometry, float share) {
    const float per_second_squared = mobility * SWEEP_COMPLIANCE / (geometry * share);
    uint32_t bits;
    memcpy(&bits, &per_second_squared, sizeof bits);
    const uint32_t bin = (bits >> 22) % DEMAND_BINS; // the exponent, and one bit more
    demand->counts[bin]++;
    demand->total++;
    demand->largest[bin] = maximum(per_second_squared, demand->largest[bin]);
}

double demand_seconds(const struct demand *demand) {
    uint64_t counted = 0;
    for (int bin = 0; demand->total > 0; bin++) {
        counted += demand->counts[bin];
        if (10 * counted >= 9 * (uint64_t)demand->total)
            return 1 / sqrt((double)demand->largest[bin]);
    }
    return INFINITY;
}
