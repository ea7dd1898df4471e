// The parts of a step that change the air's velocity, but for the projection.
#pragma once

#include "daemon/smoke/grid/air.h"

// Fills the ghosts of a velocity field and the faces of the grid that prescribe it.
void velocity_bound(const struct air *air, const struct vector_field *velocity);

// Divides the step by the air's sheared speed, and by the speed that emitters are about to hold.
void velocity_plan_substeps(struct air *air, double held_speed);

void velocity_advect(struct air *air, const struct scene *scene);

// Buoyancy, vorticity confinement and wind. It follows velocity_advect(), and leaves closed faces at rest.
void velocity_accelerate(struct air *air, const struct scene *scene);
