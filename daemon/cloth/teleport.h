// Jumps: pins and colliders that a patch moves without sweeping, and the cloth that the pins hold.
#pragma once

#include "daemon/cloth/system.h"

// `system` has taken over, for `next`.
void system_teleport(const struct particle_system *system, const struct scene *previous,
                     const struct scene *next);
