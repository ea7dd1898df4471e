// The cells of air that an emitter's shape covers in one pose.
#pragma once

#include "daemon/smoke/sources/samples.h"

// In both lists the amount is the share of each cell that the shape fills, and no cell is listed twice.
struct coverage {
    cell_runs held;             // the cells that it holds; none if it reaches no air
    cell_runs sources;          // those that it adds smoke to, which are often the same
    double held_cells, centres; // the second counts solid cells too
    bool is_whole;              // it fills its cells
    struct samples samples;
    struct device_list scratch;
};

// The grid, its flags and its surfaces must be given in `samples.visibility`. Only a shape that `emits` needs
// exact sources.
void coverage_find(struct coverage *coverage, const struct grid_shape *shape, bool emits);

// Whether memory has run out.
bool coverage_failed(const struct coverage *coverage);

void coverage_free(struct coverage *coverage);
