// An edge of a GarmentCode panel: straight, a quadratic or cubic Bézier curve, or an arc of a circle.
#pragma once

#include "client/loader/pattern/triangulate.h"

#include <jansson.h>

enum { CURVE_SEGMENTS = 128 };

struct curve {
    struct point points[CURVE_SEGMENTS + 1];
    double lengths[CURVE_SEGMENTS + 1]; // from the start to each
    bool is_straight;
};

// `curvature` is the edge's member of that name, or NULL. False on failure.
bool curve_read(struct curve *curve, struct point start, struct point end, const json_t *curvature,
                struct simd_error *error);

// The point at a share of its length.
struct point curve_at(const struct curve *curve, double share);
