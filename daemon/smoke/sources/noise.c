#include "daemon/smoke/sources/noise.h"

#include "daemon/geometry/pose.h"

#include <math.h>
#include <xxhash.h>

enum { DIMENSIONS = 4, CORNERS = 1 << DIMENSIONS };

// The lattice's values round the last point, which its neighbours mostly share.
struct noise_cell {
    double lowest[DIMENSIONS];
    double corners[CORNERS];
    uint64_t seed;
};

// Each is 1 or -1, so the noise has no bias and reaches its full strength.
static void draw_corners(struct noise_cell *cell) {
    for (int corner = 0; corner < CORNERS; corner++) {
        double at[DIMENSIONS];
        for (int axis = 0; axis < DIMENSIONS; axis++)
            at[axis] = cell->lowest[axis] + (corner >> axis & 1);
        cell->corners[corner] = XXH3_64bits_withSeed(at, sizeof at, cell->seed) >> 63 ? 1 : -1;
    }
}

static double noise_at(struct noise_cell *cell, const double at[DIMENSIONS]) {
    bool is_new = false;
    for (int axis = 0; axis < DIMENSIONS; axis++) {
        is_new |= cell->lowest[axis] != floor(at[axis]);
        cell->lowest[axis] = floor(at[axis]);
    }
    if (is_new)
        draw_corners(cell);
    double values[CORNERS];
    memcpy(values, cell->corners, sizeof values);
    for (int axis = DIMENSIONS - 1; axis >= 0; axis--) {
        const double way = at[axis] - cell->lowest[axis], eased = way * way * (3 - 2 * way);
        for (int k = 0; k < 1 << axis; k++)
            values[k] += (values[k + (1 << axis)] - values[k]) * eased;
    }
    return values[0];
}

// From the last run back, so that none is overwritten before it is split.
static void split_runs(cell_runs *runs, uint32_t first) {
    uint32_t end = first;
    for (uint32_t k = first; k < runs->count; k++)
        end += (uint32_t)runs->items[k].count;
    if (!device_list_reserve(&runs->list, end, sizeof *runs->items))
        return;
    for (uint32_t k = runs->count, place = end; k-- > first;) {
        const struct cell_run run = runs->items[k];
        for (int32_t cell = run.first + run.count; cell-- > run.first;)
            runs->items[--place] = (struct cell_run){cell, 1, .amount = run.amount};
    }
    runs->count = end;
}

void noise_spread(const struct emitter_def *emitter, const struct pose *pose, const struct air *air,
                  cell_runs *runs, uint32_t first) {
    const struct noise_def *def = &emitter->noise;
    const struct pose inverse = pose_inverse(pose);
    struct noise_cell cell = {{NAN},
                              .seed = XXH3_64bits_withSeed(emitter->name, strlen(emitter->name), def->seed)};
    split_runs(runs, first);
    for (struct cell_run *run = runs->items + first; run < runs->items + runs->count; run++) {
        double at[DIMENSIONS] = {[3] = (double)air->steps * air->step_seconds * def->frequency};
        for (int axis = 0; axis < 3; axis++)
            at[axis] = air->def.origin[axis] +
                       (grid_coordinate(&air->grid, run->first, axis) + 0.5) * air->def.cell_size;
        pose_apply(&inverse, at, at);
        for (int axis = 0; axis < 3; axis++)
            at[axis] /= def->scale;
        run->noise = (float)(def->strength * noise_at(&cell, at));
    }
}
