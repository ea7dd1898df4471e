// Sleep. An island whose nodes have all stayed put for a while is not stepped, until anything that acts on it
// changes.
#pragma once

#include "daemon/cloth/system.h"

// Before a step: sets the island's `is_asleep` and `is_settling`.
void sleep_begin_step(struct island *island, const struct particle_system *system, const struct scene *scene);

// Once the step's survey of its cloths has been taken.
void sleep_end_step(const struct island *island, const struct scene *scene);

bool cloth_is_asleep(const struct cloth *cloth);
