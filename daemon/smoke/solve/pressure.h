// The projection, which makes each cell's outflow what its sources ask for.
#pragma once

#include "daemon/smoke/grid/air.h"

// Gives the right-hand side for air with no sources, to which the caller may add some. The grid's own
// faces must hold their velocity. It leaves partial sums for pressure_project(), so sum nothing in between.
float *pressure_begin(struct air *air);

// Takes that array back. False if the flow is not finite, or the device has failed.
bool pressure_project(struct air *air, float *b, struct error *error);
