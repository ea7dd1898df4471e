// Chooses a reader for a mesh file, by its name.
#pragma once

#include "client/loader/base/mesh.h"

// Fills a mesh that has only its options from an OBJ, PLY, STL or glTF file. False on failure. Destroy it
// either way.
bool mesh_read(const char *path, struct mesh *mesh, struct simd_error *error);
