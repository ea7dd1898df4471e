// Arrays over the grid that the parts of a step borrow for their working. A borrowed array has one owner
// until it is given back, and holds anything at first. An owner may swap it with an array of the air's state,
// and give that one back in its place.
#pragma once

#include "kernels/smoke/grid/grid.h"

#include <assert.h>

enum { SCRATCH_ARRAYS = 6 };

struct scratch {
    float *unowned[SCRATCH_ARRAYS];
    int count;
};

static inline float *scratch_borrow(struct scratch *scratch) {
    assert(scratch->count > 0);
    return scratch->unowned[--scratch->count];
}

// Accepts NULL.
static inline void scratch_return(struct scratch *scratch, float *array) {
    assert(!array || scratch->count < SCRATCH_ARRAYS);
    if (array)
        scratch->unowned[scratch->count++] = array;
}

static inline struct vector_field scratch_borrow_vectors(struct scratch *scratch) {
    struct vector_field field;
    for (int axis = 0; axis < 3; axis++)
        field.along[axis] = scratch_borrow(scratch);
    return field;
}

static inline void scratch_return_vectors(struct scratch *scratch, struct vector_field field) {
    for (int axis = 2; axis >= 0; axis--)
        scratch_return(scratch, field.along[axis]);
}
