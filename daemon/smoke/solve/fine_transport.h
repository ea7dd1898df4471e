// Transports the smoke on the finer grid of its `detail`. Each function does nothing in a grid that has none.
#pragma once

#include "daemon/smoke/solve/transport.h"

// Reconstructs the velocity within the cells, and finds the plan's FASTEST_FINE_LOSS.
void fine_transport_plan(struct air *air);

// About the longest that fine_transport_substep() could take one CPU core.
float fine_transport_ns(const struct air *air);

// Follows a substep of the air's own cells, and replaces their smoke and pigments with the means of their
// subcells.
void fine_transport_substep(const struct transport *transport, struct air *air);

// Passes on to the subcells whatever else has changed in the air's cells, and fades their pattern as
// `diffused_seconds` of diffusion would.
void fine_transport_refine(struct air *air, double diffused_seconds);
