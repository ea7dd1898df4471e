// The staggered (MAC) grid, and the flags that describe its walls. Every array over it has one layout, with x
// fastest and two ghost cells beyond each face, and is addressed from cell (0, 0, 0). Velocity along an axis
// lies on each cell's low face, so the last face of a row is in the first ghost.
#pragma once

#include "kernels/kernel.h"

enum { GHOST_CELLS = 2 };

enum { PREFETCH_CELLS = 576 }; // see prefetch_cells(); half or twice as many are a little slower

// A short loop whose index must be a constant for its body to be fast.
#ifdef __CUDACC__
#define UNROLLED_FOR _Pragma("unroll") for
#else
#define UNROLLED_FOR _Pragma("GCC unroll 8") for
#endif

// Calls function(args, item, axis), compiled once for each axis.
#define WITH_CONSTANT_AXIS(function, args, item, axis) \
    ((axis) == 0 ? function(args, item, 0) : (axis) == 1 ? function(args, item, 1) : function(args, item, 2))

struct smoke_grid {
    int32_t cells[3];
    int32_t stride[3];
    bool periodic[3];
};

// One array for each axis.
struct vector_field {
    float *along[3];
};

// A cell's flags tell kernels of every wall, whether it is the grid's or an obstacle's. A face is linked if
// it joins two cells of air, open if it is linked or an outflow, and otherwise closed. `side` is 0 for the
// low face and 1 for the high one.
#define FACE_LINKED(axis, side) (1 << (2 * (axis) + (side))) // there is a cell of air beyond it
#define FACE_OPEN(axis, side) (64 << (2 * (axis) + (side)))  // linked, or an outflow
#define FACE_SOFT(axis) (1 << (18 + (axis)))                 // the low face is closed, by cloth

enum {
    ALL_LINKED = 63,
    OPEN_SHIFT = 6,
    ALL_OPEN = ALL_LINKED << OPEN_SHIFT,
    OPEN_COUNT_SHIFT = 12,
    OPEN_COUNT = 7 << OPEN_COUNT_SHIFT, // how many faces are open
    CELL_AIR = 1 << 15,                 // it holds air; never set in a ghost
    CELL_SOLID = 1 << 16,               // inside a collider, or a ghost behind a no-slip or inflow face
    CELL_AT_MOVING_WALL = 1 << 17,      // one of its closed faces pushes air or is soft
    FIRST_HOST_FLAG = 1 << 21,          // kernels ignore the ten bits from here on
    CELL_CUT = INT32_MIN,               // one of its faces has an aperture: see apertures.h
};

INLINE int32_t cell_at(const struct smoke_grid *grid, struct item item) {
    return item.x + item.y * grid->stride[1] + item.z * grid->stride[2];
}

INLINE int32_t stride_of(const struct smoke_grid *grid, int axis) {
    return axis == 0 ? 1 : grid->stride[axis];
}

// The offset from a cell's index to that of its neighbour across a face.
INLINE int32_t step_across(const struct smoke_grid *grid, int axis, int side) {
    return side ? stride_of(grid, axis) : -stride_of(grid, axis);
}

INLINE ints coordinate_of(struct item item, int axis) {
    return axis == 0 ? counting_from(item.x) : splat_int(axis == 1 ? item.y : item.z);
}

INLINE lanes3 load_vectors(const struct vector_field *field, int32_t cell) {
    return vector(load(field->along[0] + cell), load(field->along[1] + cell), load(field->along[2] + cell));
}

// A large grid streams from memory, through more arrays at once than a processor foresees. This asks for the
// values that a pass will reach some rows after `at`, which for a stencil is its furthest point along z. That
// may be past the end of the array.
INLINE void prefetch_cells(const void *at) {
#if LANES >= 8 // narrower vectors are too slow to wait for memory
    __builtin_prefetch((const float *)at + PREFETCH_CELLS);
#else
    (void)at;
#endif
}

INLINE void prefetch_vectors(const struct vector_field *field, int32_t cell) {
    UNROLLED_FOR (int axis = 0; axis < 3; axis++)
        prefetch_cells(field->along[axis] + cell);
}

INLINE void store_vectors(const struct vector_field *field, int32_t cell, lanes3 value) {
    store(field->along[0] + cell, value.x);
    store(field->along[1] + cell, value.y);
    store(field->along[2] + cell, value.z);
}

INLINE mask has_flag(ints flags, int32_t flag) {
    return (flags & flag) == flag;
}

// The faces that are open but lead out of the grid, as FACE_LINKED bits.
INLINE ints vents_of(ints flags) {
    return (flags >> (int32_t)OPEN_SHIFT ^ flags) & (int32_t)ALL_LINKED;
}

INLINE lanes open_count(ints flags) {
    return to_lanes((flags & (int32_t)OPEN_COUNT) >> (int32_t)OPEN_COUNT_SHIFT);
}

// `value` where the mask is set, and zero elsewhere even if `value` is NaN there. This is what makes it safe
// to read ghosts and padding.
INLINE lanes only_where(mask where, lanes value) {
    return choose(where, value, splat(0));
}

// The value beyond a face of the cell at `field`, or zero if the face is not linked.
INLINE lanes beyond_link(const float *field, const struct smoke_grid *grid, ints flags, int axis, int side) {
    return only_where(has_flag(flags, FACE_LINKED(axis, side)), load(field + step_across(grid, axis, side)));
}

INLINE lanes linked_pair(const float *field, const struct smoke_grid *grid, ints flags, int axis) {
    return beyond_link(field, grid, flags, axis, 0) + beyond_link(field, grid, flags, axis, 1);
}

// As linked_pair(), where both faces are known to be linked.
INLINE lanes plain_pair(const float *field, const struct smoke_grid *grid, int axis) {
    return load(field - stride_of(grid, axis)) + load(field + stride_of(grid, axis));
}

// The sum over the linked neighbours of the cell at `field`.
INLINE lanes linked_sum(const float *field, const struct smoke_grid *grid, ints flags) {
    return linked_pair(field, grid, flags, 0) + linked_pair(field, grid, flags, 1) +
           linked_pair(field, grid, flags, 2);
}

// Which of the two cells beside an open face are inside the grid. Values outside count as zero.
struct face_sides {
    mask low, high;
};

INLINE struct face_sides sides_of_face(ints flags, int axis) {
    struct face_sides sides;
    sides.high = has_flag(flags, CELL_AIR);
    sides.low = has_flag(flags, FACE_LINKED(axis, 0)) | invert(sides.high);
    return sides;
}

// The mean and the difference across the face between the cell at `field` and the one below it.
INLINE lanes mean_on_face(const float *field, int32_t stride, struct face_sides sides) {
    return 0.5f * (only_where(sides.low, load(field - stride)) + only_where(sides.high, load(field)));
}

INLINE lanes rise_across_face(const float *field, int32_t stride, struct face_sides sides) {
    return only_where(sides.high, load(field)) - only_where(sides.low, load(field - stride));
}

// Red-black sweeps change the cells of colour 0, and then those of colour 1.
INLINE mask has_colour(struct item item, int32_t colour) {
    return (counting_from(item.x + item.y + item.z) & 1) == colour;
}
