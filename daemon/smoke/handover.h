// What becomes of the cells that a surface has passed over. Their smoke goes to the nearest cell that
// they were linked to before, which is still on that side, or else into a solid beside them. Those
// that hold air again take the heat and the pressure of the nearest that they are linked to now.
#pragma once

#include "daemon/smoke/air.h"
#include "daemon/smoke/cell_map.h"
#include "kernels/smoke/lists.h"

struct handovers {
    BATCH_OF(int32_t) changed; // cells
    BATCH_OF(struct handover) evictions, heirs;
    struct cell_map chains; // from a partner to the last eviction that it takes
};

// Finds the changed cells in the host's flags, and queues their handovers. False when memory runs out.
bool handovers_run(struct handovers *handovers, struct air *air, int32_t *flags);

// Enters what left the grid in the ledger, and notes smoke that had nowhere to go. After a device_wait().
void handovers_account(struct handovers *handovers, struct air *air);

void handovers_free(struct handovers *handovers, struct device *device);
