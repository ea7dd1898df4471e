// Points and vectors in double precision, for geometry on the host.
#pragma once

#include <math.h>

typedef double coords[3];

static inline double coords_dot(const coords a, const coords b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static inline void coords_subtract(const coords a, const coords b, coords difference) {
    for (int axis = 0; axis < 3; axis++)
        difference[axis] = a[axis] - b[axis];
}

static inline void coords_cross(const coords a, const coords b, coords product) {
    product[0] = a[1] * b[2] - a[2] * b[1];
    product[1] = a[2] * b[0] - a[0] * b[2];
    product[2] = a[0] * b[1] - a[1] * b[0];
}

// A triangle's normal, twice as long as its area.
static inline void coords_normal(const coords a, const coords b, const coords c, coords normal) {
    coords sides[2];
    coords_subtract(b, a, sides[0]);
    coords_subtract(c, a, sides[1]);
    coords_cross(sides[0], sides[1], normal);
}

// Grows a box to hold a point.
static inline void coords_enclose(const coords at, coords low, coords high) {
    for (int axis = 0; axis < 3; axis++) {
        low[axis] = at[axis] < low[axis] ? at[axis] : low[axis];
        high[axis] = at[axis] > high[axis] ? at[axis] : high[axis];
    }
}

// Declares the corners of a box that holds nothing.
#define EMPTY_BOX(low, high) \
    coords low = {INFINITY, INFINITY, INFINITY}, high = {-INFINITY, -INFINITY, -INFINITY}
