// Tidies what scissors have severed in a step, before its lips are parted. Snips that are aimed by hand never
// meet exactly, and would leave threads between them, and crumbs where they overlap.
#pragma once

#include "daemon/cloth/topology/cutter.h"

void scraps_tidy(struct cutter *cutter);
