// Jumps: pins and colliders that a patch moves without sweeping, and the cloth that the pins hold.
#pragma once

#include "daemon/cloth/system.h"

// `system` has taken over, for `next`.
void system_teleport(struct particle_system *system, const struct scene *previous, const struct scene *next);

// Before the colliders begin a step: teleports those whose animation is cut, with the cloths that are bound
// to them.
void system_follow_animation_cuts(const struct particle_system *system, const struct scene *scene);
