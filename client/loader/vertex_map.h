// A number for each vertex of a cloth, from a mesh file's vertex colours or from the names of a pattern's
// panels.
#pragma once

#include "client/loader/pattern/pattern.h"
#include "client/loader/source.h"

// Replaces a map with the array. `pattern` is the cloth's, or NULL. False on failure.
bool vertex_map_expand(struct source *source, const struct pattern *pattern, struct node *map,
                       struct simd_error *error);
