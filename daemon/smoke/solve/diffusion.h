// Viscosity, and the diffusion of smoke and heat.
#pragma once

#include "daemon/smoke/grid/air.h"
#include "kernels/smoke/solve/diffuse.h"

// For a viscosity above zero. `wetted` is on the device. It leaves the velocity bounded.
void diffusion_of_velocity(struct air *air, const struct wetted_cell *wetted, uint32_t wetted_count);

void diffusion_of_contents(struct air *air);
