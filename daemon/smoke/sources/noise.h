// An emitter's `noise`: smooth value noise over space and time, which moves and turns with the emitter.
#pragma once

#include "daemon/smoke/grid/air.h"
#include "daemon/smoke/grid/device_list.h"

// Splits the runs from `first` on into single cells, and gives each its `noise` for this step.
void noise_spread(const struct emitter_def *emitter, const struct pose *pose, const struct air *air,
                  cell_runs *runs, uint32_t first);
