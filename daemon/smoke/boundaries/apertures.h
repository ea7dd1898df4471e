// Finds the fractional faces of kernels/smoke/grid/apertures.h, for the surfaces at rest.
#pragma once

#include "daemon/smoke/boundaries/voxeliser.h"
#include "daemon/smoke/grid/air.h"
#include "kernels/smoke/grid/apertures.h"

// Where a slanted surface closes the link between two cells.
struct slanted_link {
    int32_t low, axis;
    float distance; // from the low cell's centre, in cells
    float slope[3]; // of that distance, along each axis
};

struct apertures {
    DEVICE_LIST(struct slanted_link) links;
    DEVICE_LIST(struct cell_word) words; // those that are not zero
};

// For each crossing that closes a link within the grid, as the surfaces are drawn.
void apertures_note(struct apertures *apertures, const struct crossing *crossing, int32_t low);

// Once all are drawn into `flags`: marks the cut cells there, gives the air their apertures, and forgets the
// links. False when memory runs out.
bool apertures_finish(struct apertures *apertures, struct air *air, int32_t *flags);

void apertures_free(struct apertures *apertures, struct device *device);
