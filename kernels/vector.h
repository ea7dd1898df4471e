// Three-vectors and rigid frames over lanes.
#pragma once

#include "kernels/lanes.h"

typedef struct {
    lanes x, y, z;
} lanes3;

INLINE lanes3 vector(lanes x, lanes y, lanes z) {
    lanes3 value = {x, y, z};
    return value;
}

INLINE lanes3 splat3(const float value[3]) {
    return vector(splat(value[0]), splat(value[1]), splat(value[2]));
}

INLINE lanes3 splat_quad(const struct quad *quad) {
    return vector(splat(quad->x), splat(quad->y), splat(quad->z));
}

INLINE lanes3 zero3(void) {
    return vector(splat(0), splat(0), splat(0));
}

INLINE lanes3 xyz(lanes4 value) {
    return vector(value.x, value.y, value.z);
}

INLINE lanes4 with_w(lanes3 value, lanes w) {
    lanes4 joined = {value.x, value.y, value.z, w};
    return joined;
}

INLINE lanes3 add(lanes3 a, lanes3 b) {
    return vector(a.x + b.x, a.y + b.y, a.z + b.z);
}

INLINE lanes3 subtract(lanes3 a, lanes3 b) {
    return vector(a.x - b.x, a.y - b.y, a.z - b.z);
}

INLINE lanes3 negate(lanes3 a) {
    return vector(-a.x, -a.y, -a.z);
}

// Component by component.
INLINE lanes3 multiply(lanes3 a, lanes3 b) {
    return vector(a.x * b.x, a.y * b.y, a.z * b.z);
}

INLINE lanes3 scale(lanes3 a, lanes factor) {
    return vector(a.x * factor, a.y * factor, a.z * factor);
}

// a + b·factor
INLINE lanes3 add_scaled(lanes3 a, lanes3 b, lanes factor) {
    return add(a, scale(b, factor));
}

// a − b·factor
INLINE lanes3 subtract_scaled(lanes3 a, lanes3 b, lanes factor) {
    return subtract(a, scale(b, factor));
}

INLINE lanes dot(lanes3 a, lanes3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

INLINE lanes3 cross(lanes3 a, lanes3 b) {
    return vector(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

INLINE lanes length_of(lanes3 a) {
    return square_root(dot(a, a));
}

// Added to a denominator that can be zero only when its numerator is.
#define TINY 1e-30f

// Zero stays zero.
INLINE lanes3 direction_of(lanes3 a) {
    return scale(a, 1.0f / (length_of(a) + TINY));
}

INLINE lanes3 choose3(mask where, lanes3 yes, lanes3 no) {
    return vector(choose(where, yes.x, no.x), choose(where, yes.y, no.y), choose(where, yes.z, no.z));
}

INLINE lanes3 mix3(lanes3 from, lanes3 to, lanes fraction) {
    return add_scaled(from, subtract(to, from), fraction);
}

INLINE lanes3 minimum3(lanes3 a, lanes3 b) {
    return vector(minimum(a.x, b.x), minimum(a.y, b.y), minimum(a.z, b.z));
}

INLINE lanes3 maximum3(lanes3 a, lanes3 b) {
    return vector(maximum(a.x, b.x), maximum(a.y, b.y), maximum(a.z, b.z));
}

INLINE lanes3 negate_where(mask where, lanes3 a) {
    return choose3(where, negate(a), a);
}

// A unit vector in 3 × `bits` bits, and back. What comes back is only nearly of unit length.
INLINE ints pack_direction(lanes3 direction, int bits) {
    const float half = (float)((1 << (bits - 1)) - 1);
    const lanes parts[3] = {direction.x, direction.y, direction.z};
    ints packed = splat_int(0);
    for (int axis = 0; axis < 3; axis++)
        packed = packed | to_ints(clamp(parts[axis], splat(-1), splat(1)) * half + (half + 0.5f))
                              << (axis * bits);
    return packed;
}

INLINE lanes3 unpack_direction(ints packed, int bits) {
    const int32_t half = (1 << (bits - 1)) - 1, all = (1 << bits) - 1;
    return scale(vector(to_lanes((packed & all) - half), to_lanes((packed >> bits & all) - half),
                        to_lanes((packed >> 2 * bits & all) - half)),
                 splat(1.0f / (float)half));
}

// Float by float, for quads from load_packed().
INLINE lanes4 packed_add(lanes4 a, lanes4 b) {
    lanes4 sum = {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w};
    return sum;
}

INLINE lanes4 packed_subtract(lanes4 a, lanes4 b) {
    lanes4 difference = {a.x - b.x, a.y - b.y, a.z - b.z, a.w - b.w};
    return difference;
}

INLINE lanes4 packed_multiply(lanes4 a, lanes4 b) {
    lanes4 product = {a.x * b.x, a.y * b.y, a.z * b.z, a.w * b.w};
    return product;
}

// `yes` where `where` is not zero.
INLINE lanes4 packed_choose(lanes4 where, lanes4 yes, lanes4 no) {
    lanes4 chosen = {choose(where.x != 0.0f, yes.x, no.x), choose(where.y != 0.0f, yes.y, no.y),
                     choose(where.z != 0.0f, yes.z, no.z), choose(where.w != 0.0f, yes.w, no.w)};
    return chosen;
}

INLINE bool packed_any(lanes4 a) {
    return any((a.x != 0.0f) | (a.y != 0.0f) | (a.z != 0.0f) | (a.w != 0.0f));
}

// a + b·factor in x, y and z, and a's own w.
INLINE lanes4 packed_add_scaled(lanes4 a, lanes4 b, float factor) {
    return packed_add(a, packed_multiply(b, splat_packed(factor, factor, factor, 0)));
}

// A pose for kernels: the local axes and origin, in the outer frame.
struct rigid {
    float axes[3][3];
    float origin[3];
};

INLINE lanes3 turn_outward(const struct rigid *frame, lanes3 local) {
    lanes3 sum = scale(splat3(frame->axes[0]), local.x);
    return add_scaled(add_scaled(sum, splat3(frame->axes[1]), local.y), splat3(frame->axes[2]), local.z);
}

INLINE lanes3 turn_inward(const struct rigid *frame, lanes3 outer) {
    return vector(dot(splat3(frame->axes[0]), outer), dot(splat3(frame->axes[1]), outer),
                  dot(splat3(frame->axes[2]), outer));
}

INLINE lanes3 place_outward(const struct rigid *frame, lanes3 local) {
    return add(turn_outward(frame, local), splat3(frame->origin));
}

INLINE lanes3 place_inward(const struct rigid *frame, lanes3 outer) {
    return turn_inward(frame, subtract(outer, splat3(frame->origin)));
}
