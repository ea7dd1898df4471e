// Cloth in the air, both ways. Cloth is a moving shell like any other, but that its faces are soft.
//
// The air that a cloth must move can outweigh it many times, without limit where it is nearly trapped,
// so handing the cloth the last step's pressure would be unstable. Instead the projection lets a soft
// face give way to *changes* of pressure as a heavy sheet would, which bounds those changes, and the
// cloth feels the settled pressure, a part of the change, and a matching inertia. Steady pressure moves
// no air through the face and reaches the cloth in full, and smoke never passes.
#pragma once

#include "daemon/coupling.h"
#include "daemon/smoke/cell_map.h"
#include "daemon/smoke/pockets.h"

struct sail_outlines {
    struct outline before, after;
    bool meets_grid;
    uint32_t first_face, end_face; // its soft faces
};

// What a node gathers from the soft faces round it.
struct sail_node {
    coords normal;
    double pressure, weight;
};

struct sails {
    BATCH_OF(struct sail_outlines) outlines;
    struct batch vertices;
    bool met_grid; // in the last step
    double length; // of the largest cloth, in cells, as far as the grid can hold it

    struct cell_map faces;
    BATCH_OF(struct sail_node) nodes;
    BATCH_OF(struct quad) loads;
};

// Sets `changed` if cloth is in the grid, or has just left it. False when memory runs out.
bool sails_place(struct sails *sails, const struct coupling *coupling, struct air *air, bool *changed);

// After every other moving surface.
void sails_add_moving(struct sails *sails, struct obstacles *obstacles, const struct air *air);

// Uploads the soft faces. False when memory runs out.
bool sails_soften(struct obstacles *obstacles, struct pockets *pockets, const struct air *air);

// These go round the projection.
void sails_yield(const struct obstacles *obstacles, const struct air *air);
void sails_feel(struct obstacles *obstacles, const struct air *air);

// Fills each sail's draught, after the device_wait() that follows sails_feel(). False when memory runs out.
bool sails_blow(struct sails *sails, const struct coupling *coupling, const struct obstacles *obstacles,
                const struct air *air, double air_density);

void sails_free(struct sails *sails, struct device *device);
