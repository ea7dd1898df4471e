#include "daemon/smoke/outline.h"

#include "daemon/geometry/pose.h"
#include "daemon/geometry/shape.h"

#include <math.h>
#include <stddef.h>

// Scenes put surfaces exactly through centres all the time. Moving every shape by this many cells
// settles each such tie, and in the same way for every test that meets it.
static const coords NUDGE = {1.1731e-4, 1.7093e-4, 2.3417e-4};

void outline_locate(const struct smoke_def *def, const double world[3], coords located) {
    for (int axis = 0; axis < 3; axis++)
        located[axis] = (world[axis] - def->origin[axis]) / def->cell_size - 0.5 - NUDGE[axis];
}

struct outline outline_place(const struct smoke_def *def, const struct shape_def *shape,
                             const struct pose *pose, coords *vertices) {
    struct outline outline = {
        .is_mesh = shape->kind == SHAPE_MESH, .is_cavity = shape->inside, .pose = *pose};
    outline_locate(def, pose->position, outline.pose.position);
    if (!outline.is_mesh) {
        outline.primitive = shape_primitive(shape);
        outline.primitive.radius /= (float)def->cell_size;
        for (int axis = 0; axis < 3; axis++)
            outline.primitive.half_size[axis] /= (float)def->cell_size;
        return outline;
    }
    const struct mesh_def *mesh = &shape->mesh;
    const float(*positions)[3] = mesh->positions.data;
    for (uint32_t vertex = 0; vertex < mesh->positions.rows; vertex++) {
        for (int axis = 0; axis < 3; axis++)
            vertices[vertex][axis] = positions[vertex][axis] * (mesh->scale[axis] / def->cell_size);
        pose_apply(&outline.pose, vertices[vertex], vertices[vertex]);
    }
    outline.vertices = vertices;
    outline.vertex_count = mesh->positions.rows;
    return outline;
}

bool outline_cover(struct outline *outline, const struct shape_def *shape, struct facets *facets) {
    if (!outline->is_mesh)
        return true;
    if (!facets_find(facets, &shape->mesh))
        return false;
    outline->triangles = facets->triangles.items;
    outline->triangle_count = facets->triangles.count;
    outline->closure = facets->closure;
    return true;
}

void outline_bounds(const struct outline *outline, coords low, coords high) {
    const struct primitive *shape = &outline->primitive;
    const double start = !outline->is_mesh && is_plane(shape) ? -INFINITY : INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        low[axis] = start;
        high[axis] = -start;
    }
    for (uint32_t vertex = 0; vertex < outline->vertex_count; vertex++)
        coords_enclose(outline->vertices[vertex], low, high);
    if (outline->is_mesh)
        return;
    for (int corner = 0; corner < 8; corner++) {
        coords at;
        for (int axis = 0; axis < 3; axis++)
            at[axis] = corner >> axis & 1 ? shape->half_size[axis] : -shape->half_size[axis];
        pose_apply(&outline->pose, at, at);
        coords_enclose(at, low, high);
    }
    for (int axis = 0; axis < 3; axis++) {
        low[axis] -= shape->radius;
        high[axis] += shape->radius;
    }
}

void outline_swept_bounds(const struct outline *from, const struct outline *to, coords low, coords high) {
    coords corners[2];
    outline_bounds(from, low, high);
    outline_bounds(to, corners[0], corners[1]);
    coords_enclose(corners[0], low, high);
    coords_enclose(corners[1], low, high);
}

static double mesh_volume(const struct outline *outline) {
    double volume = 0;
    for (uint32_t triangle = 0; triangle < outline->triangle_count; triangle++) {
        coords corners[3], normal;
        for (int k = 0; k < 3; k++)
            coords_subtract(outline->vertices[outline->triangles[triangle][k]], outline->vertices[0],
                            corners[k]);
        coords_cross(corners[1], corners[2], normal);
        const double cone = coords_dot(corners[0], normal) / 6;
        volume += outline->closure == CLOSURE_MIXED ? fabs(cone) : cone; // exact for a convex one
    }
    return fabs(volume);
}

double outline_volume(const struct outline *outline) {
    if (outline_is_shell(outline))
        return 0;
    if (outline->is_cavity || is_plane(&outline->primitive))
        return INFINITY;
    if (outline->is_mesh)
        return mesh_volume(outline);
    const float *half = outline->primitive.half_size;
    const double radius = outline->primitive.radius;
    return 8.0 * half[0] * half[1] * half[2] + M_PI * radius * radius * (4 * radius / 3 + 2 * half[1]);
}

double outline_distance(const struct outline *outline, const coords at, coords normal) {
    const struct pose inverse = pose_inverse(&outline->pose);
    coords local;
    pose_apply(&inverse, at, local);
    const struct surface surface =
        primitive_surface(&outline->primitive, vector((float)local[0], (float)local[1], (float)local[2]));
    pose_rotate(&outline->pose, (coords){surface.normal.x, surface.normal.y, surface.normal.z}, normal);
    return surface.distance;
}
