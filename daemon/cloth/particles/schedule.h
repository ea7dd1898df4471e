// How many substeps and outer substeps a cloth's step has.
#pragma once

#include "daemon/cloth/particles/method.h"

#define LONGEST_OUTER_SUBSTEP (1.0 / 480) // in seconds: air needs to be worked out this often

// `given` is the scene's number of substeps, or 0 for auto.
void cloth_divide_step(struct cloth *cloth, uint32_t given, double seconds);
