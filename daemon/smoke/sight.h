// Which cell of air a point belongs to. The nearest centre may lie beyond a wall that is thinner than a
// cell, so this goes by the surfaces themselves, and not by the faces that they close.
#pragma once

#include "daemon/smoke/lattice.h"

// A primitive, or one triangle of a mesh.
struct screen {
    const struct outline *outline;
    const uint32_t *corners;
};

struct sight {
    const struct smoke_grid *grid;
    const int32_t *flags;
    BATCH_OF(const struct outline *) surfaces; // the caller lists them in each step

    coords low, high;
    uint32_t points;
    bool has_screens; // they are only sought once a point is near a wall
    BATCH_OF(struct screen) screens;
};

struct sighting {
    int32_t cell;   // -1 if the point is outside the grid, or no air is within its reach
    bool is_buried; // the way there starts inside a solid
};

// Readies it for so many points within a box.
void sight_focus(struct sight *sight, const coords low, const coords high, uint32_t points);

// The nearest cell of air on the point's side of every surface, within one or two cells on each axis.
struct sighting sight_find(struct sight *sight, const coords at, int reach);

void sight_free(struct sight *sight);
