// Groups the cloths that may touch in one step, and finds the colliders near each group.
#pragma once

#include "daemon/cloth/system.h"

// Zero to begin with. It keeps its memory.
struct islands {
    LIST(struct island) list;
    LIST(struct cloth *) members;
    LIST(struct seam *) seams;
    LIST(struct island_collider) colliders;
    LIST(struct collider_impulse { wide_word along[6]; }) impulses;
    LIST(struct box) reaches; // by cloth
    LIST(uint32_t) sets;
    struct island *with_bodies; // the one that the rigid bodies go with, or NULL
};

// The colliders must have begun the step, and the pins have their goals; `dynamics` is NULL between steps. It
// waits for the device only if a cloth has been disturbed. False if that fails, or memory runs out.
bool islands_find(struct islands *islands, const struct particle_system *system,
                  const struct dynamics *dynamics, const struct scene *scene, struct error *error);
void islands_release(struct islands *islands);
