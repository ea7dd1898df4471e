// Fills a simple polygon with nearly equilateral triangles: a constrained Delaunay triangulation of its
// outline and of a hexagonal lattice inside it.
#pragma once

#include "client/lib/client.h"
#include "client/lib/vector.h"

struct point {
    double x, y;
};

// `points` holds the outline, in either direction, and gains the inner points. The empty `triangles` gains
// rows of uint32_t[3], wound as the outline is. False on failure.
bool triangulate(struct vector *points, double spacing, struct vector *triangles, struct simd_error *error);

// Positive if the outline runs anticlockwise.
double outline_area(const struct point *outline, size_t count);
