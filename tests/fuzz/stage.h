// Where the fuzzers' worlds live: on one thread of the CPU, under a small memory limit.
#pragma once

#include "daemon/world/world.h"

struct resources *stage_resources(void);

// The patch that puts a scene on the CPU.
struct value *stage_backend(void);

// Accepts NULL. Aborts unless all that was charged to the limit has come back.
void stage_destroy(struct world *world);
