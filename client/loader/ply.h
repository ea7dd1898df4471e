// Assimp believes a PLY file: it never returns from a header that is cut short, and makes up the values that
// a body lacks. It also takes binary data that starts with a newline's byte for the end of the header. So
// each file is checked here first, and Assimp gets a tidy copy.
#pragma once

#include "client/lib/client.h"
#include "client/lib/vector.h"

// Fills an empty vector of bytes. A zero byte must follow `bytes`. False on failure.
bool ply_tidy(const char *path, const char *bytes, size_t count, struct vector *tidy,
              struct simd_error *error);
