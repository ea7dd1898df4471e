// Vectors, boxes and matrices for the viewer.
#pragma once

#include <math.h>
#include <stdbool.h>

typedef float vec __attribute__((vector_size(16), aligned(4))); // x, y, z and a fourth that is mostly zero

// Column-major, as GLSL's mat4.
struct matrix {
    vec columns[4];
};

struct box {
    vec low, high;
};

#define EMPTY_BOX ((struct box){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}})

static inline vec vec_load(const float values[3]) {
    return (vec){values[0], values[1], values[2]};
}

static inline vec vec_with_w(vec a, float w) {
    return (vec){a[0], a[1], a[2], w};
}

static inline float vec_dot(vec a, vec b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static inline vec vec_cross(vec a, vec b) {
    return (vec){a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

static inline float vec_length(vec a) {
    return hypotf(hypotf(a[0], a[1]), a[2]);
}

// Zero stays zero.
static inline vec vec_unit(vec a) {
    const float length = vec_length(a);
    return length > 0 ? a / length : a;
}

// A unit vector at right angles to another.
static inline vec vec_across(vec unit) {
    return vec_unit(vec_cross(unit, fabsf(unit[0]) < 0.9f ? (vec){1, 0, 0} : (vec){0, 1, 0}));
}

static inline void box_include(struct box *box, vec point) {
    for (int axis = 0; axis < 3; axis++) {
        box->low[axis] = fminf(box->low[axis], point[axis]);
        box->high[axis] = fmaxf(box->high[axis], point[axis]);
    }
}

static inline bool box_is_empty(struct box box) {
    return !(box.low[0] <= box.high[0]);
}

static inline struct box box_union(struct box a, struct box b) {
    if (!box_is_empty(b)) {
        box_include(&a, b.low);
        box_include(&a, b.high);
    }
    return a;
}

static inline vec box_corner(struct box box, int index) {
    return (vec){(index & 1 ? box.high : box.low)[0], (index & 2 ? box.high : box.low)[1],
                 (index & 4 ? box.high : box.low)[2]};
}

static inline float box_diagonal(struct box box) {
    return box_is_empty(box) ? 0 : vec_length(box.high - box.low);
}

static inline struct matrix matrix_from_rows(vec x, vec y, vec z, vec w) {
    struct matrix matrix;
    for (int column = 0; column < 4; column++)
        matrix.columns[column] = (vec){x[column], y[column], z[column], w[column]};
    return matrix;
}
