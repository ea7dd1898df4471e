// Revisions tell whether bulk data has changed without comparing it.
#pragma once

#include <stdint.h>

// A number that is not 0 and that no other call, on any thread, returns.
uint64_t revision_next(void);
