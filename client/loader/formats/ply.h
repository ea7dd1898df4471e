// PLY, as text or binary: vertices, polygons and triangle strips, with uvs by vertex or by corner.
#pragma once

#include "client/loader/base/mesh.h"

// Takes a file's path and content, which a zero byte must follow. False on failure.
bool ply_parse(const char *path, const char *bytes, size_t count, struct mesh *mesh,
               struct simd_error *error);
