// Where a walk through a tree has got to, so that an error can name the key. A NULL path is the root.
#pragma once

#include "proto/error.h"

#include <stdint.h>

struct path {
    const struct path *parent;
    const char *name; // NULL for an item of a list
    uint32_t index;
};

// Sets the error's path, as in "timeline.3.patch.air".
void path_blame(const struct path *path, struct error *error);

// As FAIL, with the path.
#define FAIL_AT(path, error, ...) (error_set(error, __VA_ARGS__), path_blame(path, error), false)
