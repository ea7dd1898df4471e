#include "daemon/smoke/sight.h"

#include "daemon/geometry/pose.h"
#include "daemon/smoke/chord.h"

#include <stdlib.h>

enum {
    FURTHEST_REACH = 2,   // cells
    MOST_PAIRS = 1 << 20, // of a point and a triangle; past it, meshes are not looked at
    BURIED_COST = 64,     // of a cell's length of solid, so that a point leaves by the nearest surface
    DETOUR_COST = 999, // of going round a sphere or a capsule, as a tip that is pressed under its tool must
};

#define ON_SURFACE 1e-6 // cells; such a point is on both sides

// The straight way from a point to a centre.
struct way {
    const double *from;
    coords move;
    double buried; // the share of it that passes before it comes out of solids
    bool has_detour;
    const struct outline *left_mesh; // the last that it came out of
};

void sight_focus(struct sight *sight, const coords low, const coords high, uint32_t points) {
    for (int axis = 0; axis < 3; axis++) {
        sight->low[axis] = low[axis] - FURTHEST_REACH;
        sight->high[axis] = high[axis] + FURTHEST_REACH;
    }
    sight->points = points;
    sight->has_screens = false;
}

static bool is_in_focus(const struct sight *sight, const struct outline *mesh, const uint32_t corners[3]) {
    const double *a = mesh->vertices[corners[0]], *b = mesh->vertices[corners[1]],
                 *c = mesh->vertices[corners[2]];
    for (int axis = 0; axis < 3; axis++) {
        const double low = sight->low[axis], high = sight->high[axis];
        if ((a[axis] < low && b[axis] < low && c[axis] < low) ||
            (a[axis] > high && b[axis] > high && c[axis] > high))
            return false;
    }
    return true;
}

static void find_screens(struct sight *sight) {
    const struct outline **surfaces = sight->surfaces.items;
    sight->screens.count = 0;
    for (uint32_t k = 0; k < sight->surfaces.count; k++)
        if (!surfaces[k]->is_mesh)
            BATCH_ADD(&sight->screens, (struct screen){surfaces[k], NULL});
    const uint32_t primitives = sight->screens.count;
    for (uint32_t k = 0; k < sight->surfaces.count; k++)
        for (uint32_t triangle = 0; triangle < surfaces[k]->triangle_count; triangle++)
            if (is_in_focus(sight, surfaces[k], surfaces[k]->triangles[triangle]))
                BATCH_ADD(&sight->screens, (struct screen){surfaces[k], surfaces[k]->triangles[triangle]});
    if ((uint64_t)sight->screens.count * sight->points > MOST_PAIRS)
        sight->screens.count = primitives;
    sight->has_screens = true;
}

static bool passes_primitive(struct way *way, const struct outline *outline) {
    const struct pose inverse = pose_inverse(&outline->pose);
    coords start, move;
    pose_apply(&inverse, way->from, start);
    pose_rotate(&inverse, way->move, move);
    double ends[2];
    if (!chord_find(&outline->primitive, start, move, ends) || ends[0] > 1 || ends[1] < 0)
        return true;
    if (outline->is_cavity || ends[0] < ON_SURFACE) {
        way->buried = fmax(way->buried, ends[!outline->is_cavity]);
        return true;
    }
    way->has_detour = true;
    return outline->primitive.radius > 0;
}

// The way ends in air, so one crossing of a closed mesh leads out of it, and two lead through it.
static bool passes_triangle(struct way *way, const struct screen *screen) {
    coords corners[3], normal;
    for (int k = 0; k < 3; k++)
        coords_subtract(screen->outline->vertices[screen->corners[k]], way->from, corners[k]);
    coords_normal(corners[0], corners[1], corners[2], normal);
    const double pace = coords_dot(way->move, normal), t = coords_dot(corners[0], normal) / pace;
    if (!(t > ON_SURFACE && t < 1))
        return true;
    for (int k = 0; k < 3; k++) {
        coords_cross(corners[k], corners[(k + 1) % 3], normal);
        if (coords_dot(way->move, normal) * pace < 0)
            return true;
    }
    if (screen->outline->closure == CLOSURE_OPEN || way->left_mesh == screen->outline)
        return false;
    way->left_mesh = screen->outline;
    way->buried = fmax(way->buried, t);
    return true;
}

static bool passes_screens(struct sight *sight, struct way *way) {
    if (!sight->has_screens)
        find_screens(sight);
    for (uint32_t k = 0; k < sight->screens.count; k++) {
        const struct screen *screen = &sight->screens.items[k];
        if (!(screen->corners ? passes_triangle(way, screen) : passes_primitive(way, screen->outline)))
            return false;
    }
    return true;
}

static struct span span_round(const struct smoke_grid *grid, const coords at, int reach) {
    return lattice_span(grid, (coords){at[0] - reach, at[1] - reach, at[2] - reach},
                        (coords){at[0] + reach, at[1] + reach, at[2] + reach});
}

// Whether the eight centres round a point are all linked, so that it is no matter which is on its side.
static bool is_in_the_open(const struct sight *sight, const coords at) {
    const struct span span = span_round(sight->grid, at, 1);
    for (int corner = 0; corner < 8; corner++) {
        int32_t place[3], needed = CELL_AIR;
        for (int axis = 0; axis < 3; axis++) {
            const int side = corner >> axis & 1;
            if ((place[axis] = span.first[axis] + side) >= span.end[axis])
                return false;
            needed |= FACE_LINKED(axis, !side);
        }
        if ((sight->flags[grid_index(sight->grid, place)] & needed) != needed)
            return false;
    }
    return true;
}

struct sighting sight_find(struct sight *sight, const coords at, int reach) {
    struct sighting best = {.cell = -1};
    for (int axis = 0; axis < 3; axis++)
        if (!(at[axis] > -LATTICE_RIM && at[axis] < sight->grid->cells[axis] - 1 + LATTICE_RIM))
            return best;
    const bool is_open = is_in_the_open(sight, at);
    const struct span span = span_round(sight->grid, at, is_open ? 1 : reach);
    double least = INFINITY;
    for (int32_t z = span.first[2]; z < span.end[2]; z++)
        for (int32_t y = span.first[1]; y < span.end[1]; y++)
            for (int32_t x = span.first[0]; x < span.end[0]; x++) {
                const int32_t cell = grid_index(sight->grid, (int32_t[]){x, y, z});
                struct way way = {.from = at, .move = {x - at[0], y - at[1], z - at[2]}};
                const double length = sqrt(coords_dot(way.move, way.move));
                if (!(sight->flags[cell] & CELL_AIR) || length >= least ||
                    !(is_open || passes_screens(sight, &way)))
                    continue;
                const double cost = length * (1 + BURIED_COST * way.buried) + DETOUR_COST * way.has_detour;
                if (cost < least) {
                    least = cost;
                    best = (struct sighting){cell, way.buried > 0};
                }
            }
    return best;
}

void sight_free(struct sight *sight) {
    free((void *)sight->surfaces.items);
    free(sight->screens.items);
}
