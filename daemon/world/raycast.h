// Picks a point on the cloth of a frame.
#pragma once

#include "proto/frame.h"

#include <stdbool.h>

struct pick {
    char cloth[FIELD_NAME_BYTES];
    uint32_t triangle, vertex; // the triangle's nearest corner
    double weights[3], point[3], distance;
};

// The first cloth that a ray meets, from either side. False if it meets none. `direction` is not zero.
bool raycast(const struct frame_header *frame, const double origin[3], const double direction[3],
             struct pick *pick);
