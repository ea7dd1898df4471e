// What the smoke could not do as the scene asks, as of its last step.
#pragma once

#include "daemon/report.h"
#include "daemon/smoke/smoke.h"

void smoke_warn(const struct smoke *smoke, struct report *report);
