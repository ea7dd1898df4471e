// What the cloth solver says in world.info.
#pragma once

#include "daemon/cloth/cast.h"
#include "daemon/cloth/contact/contact.h"
#include "daemon/report.h"

void cast_report(const struct cast *cast, const struct contact_tally *tally, struct report *report);
