// Which cell of air a point belongs to. The nearest centre may lie beyond a wall that is thinner than a
// cell, so this goes by the surfaces themselves, and not by the faces that they close.
#pragma once

#include "daemon/smoke/boundaries/voxeliser.h"

// A primitive, or one triangle of a mesh.
struct occluder {
    const struct grid_shape *shape;
    const uint32_t *corners;
};

struct visibility {
    const struct smoke_grid *grid;
    const int32_t *flags;
    DEVICE_LIST(const struct grid_shape *) surfaces; // the caller lists them in each step

    coords low, high;
    uint32_t points;
    bool has_occluders; // they are only sought once a point is near a wall
    DEVICE_LIST(struct occluder) occluders;
};

struct visible_cell {
    int32_t cell;   // -1 if the point is outside the grid, or no air is within its reach
    bool is_buried; // the way there starts inside a solid
};

// Readies it for so many points within a box.
void visibility_focus(struct visibility *visibility, const coords low, const coords high, uint32_t points);

// The nearest cell of air on the point's side of every surface, within one or two cells on each axis.
struct visible_cell visibility_find(struct visibility *visibility, const coords at, int reach);

void visibility_free(struct visibility *visibility);
