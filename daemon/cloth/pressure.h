// Gas within a cloth, at a given pressure.
#pragma once

#include "daemon/cloth/system.h"

// Finds which way is out, if it has any pressure in this step. False when memory runs out.
bool pressure_begin_step(const struct particle_system *system, struct cloth *cloth,
                         const struct cloth_def *def);

// Before each substep.
void pressure_push(struct cloth *cloth, float seconds);
