// STL, as text or binary. It shares no vertices, so each triangle has three of its own.
#pragma once

#include "client/loader/base/mesh.h"

// Takes a file's path and content, which a zero byte must follow. False on failure.
bool stl_parse(const char *path, const char *bytes, size_t count, struct mesh *mesh,
               struct simd_error *error);

// Whether a file has the size that a binary header in it would call for. Such a header may hold any bytes.
bool stl_is_binary(const char *bytes, size_t count);
