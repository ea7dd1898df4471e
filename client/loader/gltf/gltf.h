// The meshes of a glTF file's default scene, joined in the order of its nodes. Each is as a viewer would
// first show it: with its default morph weights, and placed by its skin or else by its node.
#pragma once

#include "client/loader/base/mesh.h"

// Takes a file's path and content, which a zero byte must follow. False on failure.
bool gltf_parse(const char *path, const char *bytes, size_t count, struct mesh *mesh,
                struct simd_error *error);
