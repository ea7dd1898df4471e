// What becomes of the cells that a surface has passed over. Their smoke goes to the nearest cell that
// they were linked to before, which is still on that side, or else into a solid beside them, or else as
// sides.h says. Those that hold air again take the smoke, the heat and the pressure of the nearest that they
// are linked to now.
#pragma once

#include "daemon/smoke/boundaries/sides.h"
#include "daemon/smoke/grid/air.h"
#include "daemon/smoke/grid/cell_map.h"
#include "kernels/smoke/boundaries/redistribution.h"

struct redistribution {
    DEVICE_LIST(int32_t) changed; // cells
    DEVICE_LIST(struct cell_transfer) evictions, heirs;
    struct cell_map chains; // from a partner to the last eviction that it takes
    struct sides sides;
    bool has_abandoned_smoke; // in the last step, a space closed on much of it
};

// Finds the changed cells in the host's flags, and gives them their heat and pressure. False when memory runs
// out.
bool redistribution_plan(struct redistribution *redistribution, struct air *air, int32_t *flags);

static inline bool redistribution_has_work(const struct redistribution *redistribution) {
    return redistribution->evictions.count + redistribution->heirs.count > 0;
}

// The rest of the plan, once there is an array for the debts.
void redistribution_move_smoke(struct redistribution *redistribution, const struct air *air,
                               const struct channels *debts);

// Enters what left the grid in the ledger, and notes smoke that had nowhere to go. After a device_wait().
void redistribution_account(struct redistribution *redistribution, struct air *air);

void redistribution_free(struct redistribution *redistribution, struct device *device);
