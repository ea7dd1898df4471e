// What the smoke does not do as asked.
#pragma once

#include "daemon/report.h"
#include "daemon/smoke/smoke.h"
#include "daemon/troubles.h"

// Warns of keys that have no effect as the scene stands.
void smoke_warn(const struct smoke *smoke, struct report *report);

// Notes what went wrong in the last step.
void smoke_list_troubles(const struct smoke *smoke, struct troubles *troubles);

// Format 1 may hold counts of steps in the smoke's section, in place of the world's troubles. False on
// failure.
bool smoke_load_troubles(struct archive *archive, struct troubles *troubles);
