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

// The smoke that they pushed out of the grid, as a sum of densities. Ask once, after device_wait().
double handovers_collect_vented(struct handovers *handovers);

void handovers_free(struct handovers *handovers, struct device *device);
