// simview without a window: one picture, a sequence of them, or a video.
#pragma once

#include "client/simview/options.h"

// False on failure. The pictures that were finished by then stay.
bool capture_run(const struct options *options, struct simd_error *error);
