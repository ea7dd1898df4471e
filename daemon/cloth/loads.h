// The forces and torques that pins and colliders publish.
#pragma once

#include "daemon/cloth/system.h"

// Gives each collider what cloth and other colliders did to it in the step. Sleeping cloth goes on bearing on
// them. A pivot and the root of a body also get the loads of all that hangs from them.
void loads_sum(const struct particle_system *system, const struct scene *scene);

// Adds to that. The torque is about the collider's pose.
void loads_add(const struct particle_system *system, const struct scene *scene, uint32_t collider,
               const struct load *load);
