// A shape in the grid's own coordinates, in which cell (i, j, k) has its centre at (i, j, k).
// Colliders, emitters and cloth all come to the grid this way.
#pragma once

#include "daemon/smoke/grid/coords.h"
#include "daemon/smoke/sources/facets.h"
#include "kernels/shape.h"

struct grid_shape {
    bool is_mesh;
    bool is_cavity;

    struct primitive primitive;
    struct pose pose;

    coords *vertices;
    const uint32_t (*triangles)[3];
    uint32_t vertex_count, triangle_count;
    enum closure closure;
};

// An open mesh, which has no inside.
static inline bool grid_shape_is_shell(const struct grid_shape *shape) {
    return shape->is_mesh && shape->closure == CLOSURE_OPEN;
}

// A point of the world in the grid's coordinates.
void grid_shape_locate(const struct smoke_def *def, const double world[3], coords located);

// `vertices` needs room for those of a mesh, which has no triangles until grid_shape_cover().
struct grid_shape grid_shape_place(const struct smoke_def *grid, const struct shape_def *def,
                                   const struct pose *pose, coords *vertices);

// Gives a mesh's shape its triangles, which `facets` holds. False when memory runs out.
bool grid_shape_cover(struct grid_shape *shape, const struct shape_def *def, struct facets *facets);

// The box around the surface. A plane's is infinite.
void grid_shape_bounds(const struct grid_shape *shape, coords low, coords high);

// The box around two shapes.
void grid_shape_swept_bounds(const struct grid_shape *from, const struct grid_shape *to, coords low,
                             coords high);

// In cells; infinite for a plane or a cavity, and zero for a shell.
double grid_shape_volume(const struct grid_shape *shape);

// The signed distance from a point to a primitive, and the direction out of its solid.
double grid_shape_distance(const struct grid_shape *shape, const coords at, coords normal);
