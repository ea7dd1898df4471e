// What the cloth solver says in world.info.
#pragma once

#include "daemon/cloth/step.h"
#include "daemon/troubles.h"

// These do what `report` and `list_troubles` in struct solver_type promise.
void system_report(const struct particle_system *system, const struct contact_figures *figures,
                   struct report *report);
void system_list_troubles(const struct particle_system *system, const struct contact_figures *figures,
                          struct troubles *troubles);
