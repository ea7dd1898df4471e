// The parts of a step that change the air's velocity, but for the projection.
#pragma once

#include "daemon/smoke/grid/air.h"

// Fills the ghosts of a velocity field and the faces of the grid that prescribe it.
void velocity_bound(const struct air *air, const struct vector_field *velocity);

// Needs bounded velocity, and leaves closed faces at rest.
void velocity_advect(struct air *air);

// Buoyancy, vorticity confinement and wind. Needs bounded velocity.
void velocity_accelerate(struct air *air, const struct scene *scene);
