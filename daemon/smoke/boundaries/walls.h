// The cells' flags, as the host draws them: which faces are closed, and which cells are solid.
#pragma once

#include "daemon/smoke/grid/air.h"

// The bits that only the host uses, above those that kernels read.
enum {
    WAS_LINKED_SHIFT = 21,                // the links of the last step
    CELL_WAS_AIR = FIRST_HOST_FLAG << 6,  // in the last step
    CELL_WAS_VENT = FIRST_HOST_FLAG << 7, // it had an open face on an outflow
    CELL_SWEPT = FIRST_HOST_FLAG << 8,    // a surface has passed over its centre
    CELL_PENDING = FIRST_HOST_FLAG << 9,  // redistribution.c has yet to find it a partner
    CELL_CLAIMED = CELL_PENDING,          // before redistribution.c runs: a container has arrived in it
    CELL_DRIVEN = CELL_AT_MOVING_WALL,    // in a solid cell: its faces have been given its velocity
    STAYS_AIR = CELL_AIR | CELL_WAS_AIR,
};

_Static_assert(FIRST_HOST_FLAG == 1 << WAS_LINKED_SHIFT, "the host's flags follow the kernels'");

// `flags` is an array over the grid on the host, addressed like the others.

// Resets the flags to an empty grid, whose only walls are its own six faces.
void walls_clear(const struct air *air, int32_t *flags);

// Starts a step from the flags in `fixed`, or from the grid's own faces if that is NULL, and remembers the
// last step's.
void walls_restart(const struct air *air, int32_t *flags, const int32_t *fixed);

// Shifts the last step's walls against a grid that has moved, so that they keep their place in the world.
// Cells that enter the grid hold air.
void walls_shift(const struct air *air, int32_t *flags, struct grid_shift shift);

// Closes one face of a cell of the grid, from both sides.
void walls_close(const struct smoke_grid *grid, int32_t *flags, int32_t cell, int axis, int side);

void walls_make_solid(const struct smoke_grid *grid, int32_t *flags, int32_t cell);

// Fills the periodic ghosts, uploads the flags to the device, and rebuilds the multigrid's coarse levels.
// `uploaded` is a copy of what the device has, or NULL if `flags` is the device's own memory.
void walls_upload(struct air *air, int32_t *flags, int32_t *uploaded);
