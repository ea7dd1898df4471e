// Folds the partial sums that kernels leave into totals, which stay on the device.
#pragma once

#include "daemon/smoke/grid/grid.h"
#include "kernels/smoke/grid/sums.h"

enum { MAX_TOTALS = 4 }; // from one kernel

struct sums {
    struct device *device;
    struct partial_sums partial;
    struct range range; // of a summing kernel that costs one nanosecond for each cell
};

void sums_lay_out(struct sums *sums, const struct smoke_grid *grid, struct arena *arena);

// The range of a summing kernel that costs `cell_ns` for each cell.
struct range sums_range(const struct sums *sums, float cell_ns);

void sums_add_up(const struct sums *sums, int count, float *totals);
void sums_find_largest(const struct sums *sums, int count, float *totals);
