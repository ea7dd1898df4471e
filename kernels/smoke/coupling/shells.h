// The air's side of its coupling with cloth, which daemon/smoke/coupling/shells.h explains.
#pragma once

#include "kernels/smoke/grid/interpolation.h"

// A face that cloth closes.
struct soft_face {
    int32_t low, high, axis; // its two cells
    float push;              // the cloth's velocity through it
    float enclosing_push;    // as in struct driven_face
    float memory;            // the share of the settled pressure that it holds back
    float rise;              // of the pressure that the cloth feels, from the low cell to the high one
    float yielded;           // the velocity by which it has given way so far in this step
};

struct soft_faces {
    struct soft_face *faces;
    struct vector_field velocity;
    const float *settled;
    float softness;
    float step_share; // of one substep
};

struct smoke_yield_args {
    struct soft_faces soft;
};

// The projection takes softness·∇p from the face, and this gives back the settled part beforehand.
KERNEL(smoke_yield) {
    const struct soft_faces *soft = &args->soft;
    struct soft_face *face = soft->faces + item.x;
    face->yielded += soft->softness * soft->step_share * face->memory *
                     (soft->settled[face->high] - soft->settled[face->low]);
    soft->velocity.along[face->axis][face->high] = face->push + face->yielded;
}

struct smoke_feel_args {
    struct soft_faces soft;
    const float *pressure;
    float share;
};

KERNEL(smoke_feel) {
    const struct soft_faces *soft = &args->soft;
    struct soft_face *face = soft->faces + item.x;
    const float settled = soft->step_share * (soft->settled[face->high] - soft->settled[face->low]);
    const float rise = args->pressure[face->high] - args->pressure[face->low];
    face->rise += settled + args->share * (rise - settled);
    face->yielded -= soft->softness * rise;
    soft->velocity.along[face->axis][face->high] = face->push;
}

struct smoke_settle_args {
    struct smoke_grid grid;
    float *settled;
    const float *pressure;
    float substeps, share;
};

KERNEL(smoke_settle) {
    const int32_t cell = cell_at(&args->grid, item);
    store(args->settled + cell,
          mix(load(args->settled + cell), load(args->pressure + cell) * args->substeps, splat(args->share)));
}

// One component at points given in cells from the grid's lowest corner, or at the nearest within it.
INLINE lanes component_at(const float *faces, const struct smoke_grid *grid, lanes3 at, int component) {
    const lanes given[3] = {at.x, at.y, at.z};
    lanes fractions[3];
    ints lowest = splat_int(0);
    UNROLLED_FOR (int axis = 0; axis < 3; axis++) {
        const lanes place =
            clamp(given[axis], splat(0), splat((float)grid->cells[axis])) - (axis == component ? 0 : 0.5f);
        fractions[axis] = place - round_down(place);
        lowest = lowest + to_ints(round_down(place)) * stride_of(grid, axis);
    }
    struct cube cube;
    cube.fraction = vector(fractions[0], fractions[1], fractions[2]);
    UNROLLED_FOR (int k = 0; k < 8; k++)
        cube.corner[k] =
            gather(faces + k % 2 + k / 2 % 2 * grid->stride[1] + k / 4 * grid->stride[2], lowest);
    return interpolate_cube(cube);
}

struct smoke_sample_args {
    struct smoke_grid grid;
    struct vector_field velocity;
    const struct quad *positions;
    struct quad *flow;
    float origin[3], cells_per_metre;
};

// Over a cloth's nodes.
KERNEL(smoke_sample) {
    const lanes3 at = scale(subtract(xyz(load_quads(args->positions + item.x)), splat3(args->origin)),
                            splat(args->cells_per_metre));
    const lanes3 flow = vector(component_at(args->velocity.along[0], &args->grid, at, 0),
                               component_at(args->velocity.along[1], &args->grid, at, 1),
                               component_at(args->velocity.along[2], &args->grid, at, 2));
    const int32_t *cells = args->grid.cells;
    const mask inside = (minimum(at.x, minimum(at.y, at.z)) >= 0.0f) & (at.x <= (float)cells[0]) &
                        (at.y <= (float)cells[1]) & (at.z <= (float)cells[2]);
    store_quads(args->flow + item.x, with_w(flow, choose(inside, splat(1), splat(-1))));
}
