// Rips a cloth where its threads are stretched past their limit.
#pragma once

#include "daemon/cloth/particles/cloth.h"
#include "daemon/cloth/topology/cutter.h"

// Makes at most one rip, from the cloth's `host` arrays as a step of `seconds` ends.
void tear_cloth(struct cutter *cutter, struct cloth *cloth, float limit, float seconds);
