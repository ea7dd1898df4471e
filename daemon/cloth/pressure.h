// Gas within a cloth, at a given pressure.
#pragma once

#include "daemon/cloth/particles/cloth.h"

// Finds which way is out, if it has any pressure in this step. False when memory runs out.
bool pressure_begin_step(struct cloth *cloth, const struct cloth_def *def);

// Before each substep.
void pressure_push(struct cloth *cloth, float seconds);
