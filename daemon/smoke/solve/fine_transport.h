// Transports the smoke on the finer grid of its `detail`. Each function does nothing in a grid that has none.
#pragma once

#include "daemon/smoke/grid/air.h"

// The arrays that the fine grid shares with the transport of the air's own cells. They are by cell.
struct fine_transport {
    float *vented;         // tallies the smoke that leaves the grid; may be NULL
    struct channels debts; // tally what moving walls take from the air
    float *const *volumes; // two, for the air's volume between sweeps
};

// Reconstructs the velocity within the cells, and finds the plan's FASTEST_FINE_LOSS.
void fine_transport_plan(struct air *air);

// About the longest that fine_transport_substep() could take one CPU core.
float fine_transport_ns(const struct air *air);

// Follows a substep of the air's own cells, and replaces their smoke and pigments with the means of their
// subcells.
void fine_transport_substep(const struct fine_transport *transport, struct air *air);

// Passes on to the subcells whatever else has changed in the air's cells, and fades their pattern as
// `diffused_seconds` of diffusion would.
void fine_transport_refine(struct air *air, double diffused_seconds);
