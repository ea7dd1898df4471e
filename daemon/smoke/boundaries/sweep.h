// The centres that a surface passes over in one step. Missing one would let smoke through the surface,
// while taking one too many only moves a cell's smoke to a neighbour on its own side.
#pragma once

#include "daemon/smoke/boundaries/grid_shape.h"
#include "kernels/smoke/grid/grid.h"

// Sets CELL_SWEPT in those cells' flags; a solid leaves out those that it covers, before or after. The two
// shapes are of one kind, and have the same vertex count.
void sweep_mark(const struct smoke_grid *grid, const struct grid_shape *from, const struct grid_shape *to,
                int32_t *flags);
