// Every springs kernel.
#pragma once

#include "kernels/springs/integrators.h"

#define SPRINGS_KERNELS(WIDE, SCALAR) \
    WIDE(springs_kick) WIDE(springs_drift) WIDE(springs_probe) WIDE(springs_finish)
