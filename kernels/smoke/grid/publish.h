// Fields as a frame holds them: without ghosts or padding.
#pragma once

#include "kernels/smoke/grid/grid.h"

INLINE int64_t packed_index(const struct smoke_grid *grid, struct item item) {
    return ((int64_t)item.z * grid->cells[1] + item.y) * grid->cells[0] + item.x;
}

struct smoke_publish_args {
    struct smoke_grid grid;
    const float *field;
    float *packed;
};

KERNEL(smoke_publish) {
    if (item.x < args->grid.cells[0])
        store_first(args->packed + packed_index(&args->grid, item),
                    load(args->field + cell_at(&args->grid, item)), args->grid.cells[0] - item.x);
}

struct smoke_publish_velocity_args {
    struct smoke_grid grid;
    struct vector_field velocity;
    float *packed;
};

KERNEL(smoke_publish_velocity) {
    UNROLLED_FOR (int axis = 0; axis < 3; axis++) {
        const float *low = args->velocity.along[axis] + cell_at(&args->grid, item);
        args->packed[3 * packed_index(&args->grid, item) + axis] =
            0.5f * (low[0] + low[stride_of(&args->grid, axis)]);
    }
}
