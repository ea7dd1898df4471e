// PLY, STL and glTF, through Assimp. A file's meshes are placed by their nodes and joined in the nodes'
// order.
#pragma once

#include "client/loader/mesh.h"

// Each takes a file's path and content, and is false on failure.
bool import_ply(const char *path, const char *bytes, size_t count, struct mesh *mesh,
                struct simd_error *error);
bool import_stl(const char *path, const char *bytes, size_t count, struct mesh *mesh,
                struct simd_error *error);
bool import_gltf(const char *path, const char *bytes, size_t count, struct mesh *mesh,
                 struct simd_error *error);
