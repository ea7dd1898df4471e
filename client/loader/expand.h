// Replaces each key of a source that names a file with the keys that the daemon takes: for meshes, skeletons,
// sewing patterns and maps by vertex.
#pragma once

#include "client/loader/source.h"

// False on failure, with the path of the key at fault.
bool expand_files(struct source *source, struct simd_error *error);

// Gives the root the arrays of one mesh file.
bool expand_mesh_file(struct source *source, const char *path, struct simd_error *error);
