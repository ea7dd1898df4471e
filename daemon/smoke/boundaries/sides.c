#include "daemon/smoke/boundaries/sides.h"

#include "daemon/smoke/boundaries/voxeliser.h"
#include "daemon/smoke/boundaries/walls.h"

#include <stdlib.h>

struct listing {
    struct sides *sides;
    const struct smoke_grid *grid;
    int end;
    int32_t mesh;
};

static void list_crossing(void *context, const struct crossing *crossing) {
    const struct listing *listing = context;
    const double along = crossing->at[crossing->axis], from_below = along - floor(along);
    for (int above = 0; above < 2; above++) {
        const struct facing_cell facing = {cell_beside(listing->grid, crossing, above),
                                           2 * listing->mesh +
                                               (above == (crossing->normal[crossing->axis] > 0)),
                                           (float)(above ? 1 - from_below : from_below)};
        if (facing.cell >= 0)
            DEVICE_LIST_ADD(&listing->sides->facing[listing->end], facing);
    }
}

// Leaves each cell once, with its nearest crossing.
static bool keep_nearest(struct sides *sides, int end) {
    struct facing_cell *facing = sides->facing[end].items;
    if (sides->facing[end].list.failed || !cell_map_clear(&sides->places[end], sides->facing[end].count))
        return false;
    int32_t kept = 0;
    for (uint32_t k = 0; k < sides->facing[end].count; k++) {
        int32_t *place = cell_map_at(&sides->places[end], (uint32_t)facing[k].cell);
        const bool is_new = *place < 0;
        if (is_new)
            *place = kept++;
        if (is_new || facing[k].distance < facing[*place].distance)
            facing[*place] = facing[k];
    }
    sides->facing[end].count = (uint32_t)kept;
    return true;
}

bool sides_find(struct sides *sides, const struct smoke_grid *grid) {
    for (int end = 0; end < 2; end++) {
        sides->facing[end].count = 0;
        for (uint32_t k = 0; k < sides->meshes.count; k++)
            voxelise_surface(grid, sides->meshes.items[k].ends[end], 3, list_crossing,
                             &(struct listing){sides, grid, end, (int32_t)k});
    }
    return !sides->meshes.list.failed && keep_nearest(sides, 0) && keep_nearest(sides, 1);
}

int32_t sides_nearest_alike(const struct sides *sides, const struct smoke_grid *grid, const int32_t *flags,
                            int32_t cell) {
    const int32_t place = *cell_map_at(&sides->places[0], (uint32_t)cell);
    int32_t nearest = -1;
    int64_t least = INT64_MAX;
    for (uint32_t k = 0; place >= 0 && k < sides->facing[1].count; k++) {
        const struct facing_cell *other = &sides->facing[1].items[k];
        if (other->side != sides->facing[0].items[place].side ||
            (flags[other->cell] & (STAYS_AIR | CELL_SWEPT)) != STAYS_AIR)
            continue;
        int64_t distance = 0;
        for (int axis = 0; axis < 3; axis++)
            distance += abs(grid_coordinate(grid, other->cell, axis) - grid_coordinate(grid, cell, axis));
        if (distance < least) {
            least = distance;
            nearest = other->cell;
        }
    }
    return nearest;
}

void sides_free(struct sides *sides) {
    free(sides->meshes.items);
    for (int end = 0; end < 2; end++) {
        free(sides->facing[end].items);
        free(sides->places[end].slots.items);
    }
}
