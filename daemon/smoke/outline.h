// A shape in the grid's own coordinates, in which cell (i, j, k) has its centre at (i, j, k).
// Colliders, emitters and cloth all come to the grid this way.
#pragma once

#include "daemon/smoke/coords.h"
#include "daemon/smoke/facets.h"
#include "kernels/shape.h"

struct outline {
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
static inline bool outline_is_shell(const struct outline *outline) {
    return outline->is_mesh && outline->closure == CLOSURE_OPEN;
}

// A point of the world in the grid's coordinates.
void outline_locate(const struct smoke_def *def, const double world[3], coords located);

// `vertices` needs room for those of a mesh, which has no triangles until outline_cover().
struct outline outline_place(const struct smoke_def *def, const struct shape_def *shape,
                             const struct pose *pose, coords *vertices);

// Gives a mesh's outline its triangles, which `facets` holds. False when memory runs out.
bool outline_cover(struct outline *outline, const struct shape_def *shape, struct facets *facets);

// The box around the surface. A plane's is infinite.
void outline_bounds(const struct outline *outline, coords low, coords high);

// The box around two outlines.
void outline_swept_bounds(const struct outline *from, const struct outline *to, coords low, coords high);

// In cells; infinite for a plane or a cavity, and zero for a shell.
double outline_volume(const struct outline *outline);

// The signed distance from a point to a primitive, and the direction out of its solid.
double outline_distance(const struct outline *outline, const coords at, coords normal);
