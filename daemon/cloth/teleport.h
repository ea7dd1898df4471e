// Jumps: pins and obstacles that a patch moves without sweeping, and the cloth that the pins hold.
#pragma once

#include "daemon/cloth/cast.h"

// `cast` has taken over, for `next`.
void teleport_cast(const struct cast *cast, const struct scene *previous, const struct scene *next);
