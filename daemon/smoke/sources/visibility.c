#include "daemon/smoke/sources/visibility.h"

#include "daemon/geometry/pose.h"
#include "daemon/smoke/boundaries/ray_interval.h"

#include <stdlib.h>

enum {
    FURTHEST_REACH = 2,   // cells
    MOST_PAIRS = 1 << 20, // of a point and a triangle; past it, meshes are not looked at
    BURIED_COST = 64,     // of a cell's length of solid, so that a point leaves by the nearest surface
    DETOUR_COST = 999, // of going round a sphere or a capsule, as a tip that is pressed under its tool must
};

#define ON_SURFACE 1e-6 // cells; such a point is on both sides

// The straight way from a point to a centre.
struct ray {
    const double *from;
    coords move;
    double buried; // the share of it that passes before it comes out of solids
    bool has_detour;
    const struct grid_shape *left_mesh; // the last that it came out of
};

void visibility_focus(struct visibility *visibility, const coords low, const coords high, uint32_t points) {
    for (int axis = 0; axis < 3; axis++) {
        visibility->low[axis] = low[axis] - FURTHEST_REACH;
        visibility->high[axis] = high[axis] + FURTHEST_REACH;
    }
    visibility->points = points;
    visibility->has_occluders = false;
}

static bool is_in_focus(const struct visibility *visibility, const struct grid_shape *mesh,
                        const uint32_t corners[3]) {
    const double *a = mesh->vertices[corners[0]], *b = mesh->vertices[corners[1]],
                 *c = mesh->vertices[corners[2]];
    for (int axis = 0; axis < 3; axis++) {
        const double low = visibility->low[axis], high = visibility->high[axis];
        if ((a[axis] < low && b[axis] < low && c[axis] < low) ||
            (a[axis] > high && b[axis] > high && c[axis] > high))
            return false;
    }
    return true;
}

static void find_occluders(struct visibility *visibility) {
    const struct grid_shape **surfaces = visibility->surfaces.items;
    visibility->occluders.count = 0;
    for (uint32_t k = 0; k < visibility->surfaces.count; k++)
        if (!surfaces[k]->is_mesh)
            DEVICE_LIST_ADD(&visibility->occluders, (struct occluder){surfaces[k], NULL});
    const uint32_t primitives = visibility->occluders.count;
    for (uint32_t k = 0; k < visibility->surfaces.count; k++)
        for (uint32_t triangle = 0; triangle < surfaces[k]->triangle_count; triangle++)
            if (is_in_focus(visibility, surfaces[k], surfaces[k]->triangles[triangle]))
                DEVICE_LIST_ADD(&visibility->occluders,
                                (struct occluder){surfaces[k], surfaces[k]->triangles[triangle]});
    if ((uint64_t)visibility->occluders.count * visibility->points > MOST_PAIRS)
        visibility->occluders.count = primitives;
    visibility->has_occluders = true;
}

static bool passes_primitive(struct ray *ray, const struct grid_shape *shape) {
    const struct pose inverse = pose_inverse(&shape->pose);
    coords start, move;
    pose_apply(&inverse, ray->from, start);
    pose_rotate(&inverse, ray->move, move);
    double ends[2];
    if (!ray_interval(&shape->primitive, start, move, ends) || ends[0] > 1 || ends[1] < 0)
        return true;
    if (shape->is_cavity || ends[0] < ON_SURFACE) {
        ray->buried = fmax(ray->buried, ends[!shape->is_cavity]);
        return true;
    }
    ray->has_detour = true;
    return shape->primitive.radius > 0;
}

// The way ends in air, so one crossing of a closed mesh leads out of it, and two lead through it.
static bool passes_triangle(struct ray *ray, const struct occluder *occluder) {
    coords corners[3], normal;
    for (int k = 0; k < 3; k++)
        coords_subtract(occluder->shape->vertices[occluder->corners[k]], ray->from, corners[k]);
    coords_normal(corners[0], corners[1], corners[2], normal);
    const double pace = coords_dot(ray->move, normal), t = coords_dot(corners[0], normal) / pace;
    if (!(t > ON_SURFACE && t < 1))
        return true;
    for (int k = 0; k < 3; k++) {
        coords_cross(corners[k], corners[(k + 1) % 3], normal);
        if (coords_dot(ray->move, normal) * pace < 0)
            return true;
    }
    if (!occluder->shape->is_closed || ray->left_mesh == occluder->shape)
        return false;
    ray->left_mesh = occluder->shape;
    ray->buried = fmax(ray->buried, t);
    return true;
}

static bool passes_occluders(struct visibility *visibility, struct ray *ray) {
    if (!visibility->has_occluders)
        find_occluders(visibility);
    for (uint32_t k = 0; k < visibility->occluders.count; k++) {
        const struct occluder *occluder = &visibility->occluders.items[k];
        if (!(occluder->corners ? passes_triangle(ray, occluder) : passes_primitive(ray, occluder->shape)))
            return false;
    }
    return true;
}

static struct span span_round(const struct smoke_grid *grid, const coords at, int reach) {
    return span_within(grid, (coords){at[0] - reach, at[1] - reach, at[2] - reach},
                       (coords){at[0] + reach, at[1] + reach, at[2] + reach});
}

// Whether the eight centres round a point are all linked, so that it is no matter which is on its side.
static bool is_in_the_open(const struct visibility *visibility, const coords at) {
    const struct span span = span_round(visibility->grid, at, 1);
    for (int corner = 0; corner < 8; corner++) {
        int32_t place[3], needed = CELL_AIR;
        for (int axis = 0; axis < 3; axis++) {
            const int side = corner >> axis & 1;
            if ((place[axis] = span.first[axis] + side) >= span.end[axis])
                return false;
            needed |= FACE_LINKED(axis, !side);
        }
        if ((visibility->flags[grid_index(visibility->grid, place)] & needed) != needed)
            return false;
    }
    return true;
}

struct visible_cell visibility_find(struct visibility *visibility, const coords at, int reach) {
    struct visible_cell best = {.cell = -1};
    for (int axis = 0; axis < 3; axis++)
        if (!(at[axis] > -GRID_RIM && at[axis] < visibility->grid->cells[axis] - 1 + GRID_RIM))
            return best;
    const bool is_open = is_in_the_open(visibility, at);
    const struct span span = span_round(visibility->grid, at, is_open ? 1 : reach);
    double least = INFINITY;
    for (int32_t z = span.first[2]; z < span.end[2]; z++)
        for (int32_t y = span.first[1]; y < span.end[1]; y++)
            for (int32_t x = span.first[0]; x < span.end[0]; x++) {
                const int32_t cell = grid_index(visibility->grid, (int32_t[]){x, y, z});
                struct ray ray = {.from = at, .move = {x - at[0], y - at[1], z - at[2]}};
                const double length = sqrt(coords_dot(ray.move, ray.move));
                if (!(visibility->flags[cell] & CELL_AIR) || length >= least ||
                    !(is_open || passes_occluders(visibility, &ray)))
                    continue;
                const double cost = length * (1 + BURIED_COST * ray.buried) + DETOUR_COST * ray.has_detour;
                if (cost < least) {
                    least = cost;
                    best = (struct visible_cell){cell, ray.buried > 0};
                }
            }
    return best;
}

void visibility_free(struct visibility *visibility) {
    free((void *)visibility->surfaces.items);
    free(visibility->occluders.items);
}
