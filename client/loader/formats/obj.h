// Wavefront OBJ, with its vertices neither reordered nor split, since pins and caches count on their order.
#pragma once

#include "client/loader/base/mesh.h"

// A zero byte must follow the text. `path` only names it in errors. False on failure.
bool obj_parse(const char *path, const char *text, size_t bytes, struct mesh *mesh, struct simd_error *error);
