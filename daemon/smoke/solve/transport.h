// Carries smoke and heat with the air, in as many substeps as its speed needs.
#pragma once

#include "daemon/smoke/grid/air.h"

// Sets the air's `cfl` and `transport_substeps`, and gives the cells that one m/s covers in a substep.
// False if the device has failed.
bool transport_plan(struct air *air, float *cells_per_speed, struct error *error);

// Reads what transport_plan() has left in the air's `totals`.
void transport_substep(struct air *air, uint32_t substep, float cells_per_speed);

// Lets the smoke decay, waits for the step and enters it in the ledger. False if smoke or heat is not
// finite, or the device has failed.
bool transport_finish(struct air *air, struct error *error);
