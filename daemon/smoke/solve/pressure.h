// The pressure projection, which makes each cell's divergence equal to its sources. It solves by conjugate
// gradients with a multigrid preconditioner, or by red-black SOR.
#pragma once

#include "daemon/smoke/grid/air.h"

// Returns the right-hand side in a borrowed array, to which the caller may add sources. The boundary faces
// must already hold their velocity. It leaves partial sums for pressure_project(), so run no summing kernel
// in between.
float *pressure_begin(struct air *air);

// Solves, subtracts the pressure's gradient from the velocity, and gives `b` back to the scratch arrays.
void pressure_project(struct air *air, float *b);

// Adds a solve to the air's figures. False if the flow is not finite.
bool pressure_account(struct air *air, const struct pressure_progress *solve, struct error *error);
