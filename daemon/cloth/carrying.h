// The rigid bodies within an island's step, and the pins that they carry.
#pragma once

#include "daemon/cloth/system.h"

// Tells each body what its pins hold, and each pin that it has no body yet. It precedes dynamics_foresee().
void carrying_weigh_pins(const struct particle_system *system, const struct scene *scene);

// For the island that the bodies go with. False faults the world.
bool carrying_begin_step(struct dynamics *dynamics, const struct island *island,
                         const struct particle_system *system, const struct scene *scene,
                         struct error *error);

// Precedes each of an island's substeps, and follows the last. It does nothing for an island without bodies.
void carrying_substep(const struct island *island, const struct particle_system *system, uint32_t substep);
