// A jitter buffer for poses that carry the times of their measuring. Each such patch becomes a ramp that ends
// as long after the one before as its stamp is later, so uneven arrival does not show in the motion.
#pragma once

#include "daemon/scene/tree/value.h"

enum { STAMP_TRACKS = 64 };

// Starts zeroed. Each object has a track of its own, since devices differ in their rates and clocks.
struct stamps {
    struct stamp_track {
        uint64_t object;     // a hash of its path
        double stamp, until; // of its last patch
    } tracks[STAMP_TRACKS];
};

// The world's clock.
struct stamp_clock {
    double now, step_seconds; // simulated; `now` is when the patch applies
    double speed;
};

// The simulated time at which a patch with this stamp is to be reached.
double stamps_arrival(const struct stamps *stamps, const struct value *patch, double stamp,
                      struct stamp_clock clock);

// Remembers a patch that was accepted.
void stamps_note(struct stamps *stamps, const struct value *patch, double stamp, double until);
