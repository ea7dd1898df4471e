#pragma once

#include "client/lib/client.h"
#include "client/lib/vector.h"

// Reads a whole file, or standard input if `path` is NULL, into an empty vector of bytes. A zero byte follows
// them. False on failure, which leaves the vector empty.
bool file_read(const char *path, struct vector *bytes, struct simd_error *error);
