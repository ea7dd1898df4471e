// The centres that a surface passes over in one step. Missing one would let smoke through the surface,
// while taking one too many only moves a cell's smoke to a neighbour on its own side.
#pragma once

#include "daemon/smoke/outline.h"
#include "kernels/smoke/grid.h"

// Sets CELL_SWEPT in those cells' flags; a solid leaves out those that it covers, before or after. The two
// outlines are of one shape, and have the same vertex count.
void sweep_mark(const struct smoke_grid *grid, const struct outline *from, const struct outline *to,
                int32_t *flags);
