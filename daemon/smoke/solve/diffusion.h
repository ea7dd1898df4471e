// Viscosity, and the diffusion of smoke and heat. Each does nothing if its coefficient is zero.
#pragma once

#include "daemon/smoke/grid/air.h"

// Needs bounded velocity.
void diffusion_of_velocity(struct air *air);

void diffusion_of_contents(struct air *air);
