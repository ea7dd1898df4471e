#pragma once

#include "client/lib/client.h"

// Copies the newest frame for a reader that has taken none, and waits if there is none yet. NULL on failure.
const struct simd_frame *newest_frame(struct simd_reader *reader, struct simd_error *error);
