#pragma once

#include "client/lib/client.h"

// Writes a field as a NumPy .npy file of format 1.0, whole or not at all. False on failure.
bool npy_save(const struct simd_field *field, const char *path, struct simd_error *error);
