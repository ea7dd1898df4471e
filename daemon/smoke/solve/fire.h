// Burns the air's fuel. Each of these does nothing in a grid that has none.
#pragma once

#include "daemon/smoke/boundaries/components.h"
#include "daemon/smoke/grid/air.h"
#include "kernels/smoke/solve/fire.h"
#include "kernels/smoke/sources/runs.h"

struct fire {
    DEVICE_LIST(struct cell_run) open_air; // where flame expands; sealed air burns at constant volume
};

// Lists the air that can expand, given this step's walls. False when memory runs out.
bool fire_plan(struct fire *fire, struct components *components, const struct air *air, const int32_t *flags);

// Adds the last substep's expansion to the right-hand side of the pressure solve.
void fire_expand(const struct fire *fire, const struct air *air, float *b);

// Call it in each substep, after transport.
void fire_burn(const struct air *air);

// Adds the fuel that a substep burned to the ledger.
void fire_account(struct air *air, const float totals[FIRE_TOTALS]);

void fire_free(struct fire *fire, struct device *device);
