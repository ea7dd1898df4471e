// The lane operations at one lane. This is their definition; lanes_vector.h does the same in each lane.
#pragma once

#include <math.h>

#ifdef __CUDACC__
#undef EACH_LANE
#define EACH_LANE(lane) for (int lane = 0; lane < 1; lane++)
#define any any_lane // given a comparison, CUDA would pick its own any(bool), a vote across threads
#endif

typedef float lanes;
typedef int32_t ints;
typedef int32_t mask;

typedef struct {
    lanes x, y, z, w;
} lanes4;

// One lane of a `lanes`, `ints` or `mask` variable.
#define LANE(value, lane) (&(value))[0 * (lane)]

INLINE lanes splat(float value) {
    return value;
}

INLINE ints splat_int(int32_t value) {
    return value;
}

// first, first + 1, ...
INLINE ints counting_from(int32_t first) {
    return first;
}

INLINE lanes load(const float *from) {
    return *from;
}

INLINE ints load_ints(const int32_t *from) {
    return *from;
}

INLINE ints load_bytes(const uint8_t *from) {
    return *from;
}

// from[0], from[2], ...; may read the float after the last of them.
INLINE lanes load_every_other(const float *from) {
    return *from;
}

// from[x / 2] for lanes x = first, first + 1, ...; may read LANES floats from the first of them.
INLINE lanes load_each_twice(const float *from, int32_t first) {
    return from[first / 2];
}

INLINE void store(float *to, lanes value) {
    *to = value;
}

INLINE void store_ints(int32_t *to, ints value) {
    *to = value;
}

// Stores the first `count` lanes, or all if there are more; none if it is not positive.
INLINE void store_first(float *to, lanes value, int32_t count) {
    if (count > 0)
        *to = value;
}

INLINE lanes gather(const float *base, ints index) {
    return base[index];
}

INLINE ints gather_ints(const int32_t *base, ints index) {
    return base[index];
}

INLINE lanes4 load_quads(const struct quad *from) {
    struct quad quad = *from;
    lanes4 value = {quad.x, quad.y, quad.z, quad.w};
    return value;
}

INLINE void store_quads(struct quad *to, lanes4 value) {
    struct quad quad = {value.x, value.y, value.z, value.w};
    *to = quad;
}

// LANES quads as they lie in memory, which spares the shuffles where all four floats are treated alike.
// Only the operations named `packed` make sense of them.
INLINE lanes4 load_packed(const struct quad *from) {
    return load_quads(from);
}

INLINE void store_packed(struct quad *to, lanes4 value) {
    store_quads(to, value);
}

INLINE lanes4 splat_packed(float x, float y, float z, float w) {
    lanes4 value = {x, y, z, w};
    return value;
}

// Each quad's w, in all four of its places.
INLINE lanes4 packed_w(lanes4 value) {
    return splat_packed(value.w, value.w, value.w, value.w);
}

// base[index[lane]] for each lane: much faster than four gathers.
INLINE lanes4 gather_quads(const struct quad *base, const uint32_t *index) {
    return load_quads(base + *index);
}

INLINE void scatter_quads(struct quad *base, const uint32_t *index, lanes4 value) {
    store_quads(base + *index, value);
}

// As scatter_quads(), in the lanes that `bits` has.
INLINE void scatter_some_quads(struct quad *base, const uint32_t *index, uint32_t bits, lanes4 value) {
    if (bits)
        scatter_quads(base, index, value);
}

// As load_packed(), in floats.
INLINE lanes4 load_packed_fixed(const struct fixed_quad *from) {
    lanes4 value = {(float)from->x, (float)from->y, (float)from->z, (float)from->w};
    return value;
}

// Whether any of LANES quads is not zero. Like any(), it may only choose between paths that give the same
// bits.
INLINE bool any_fixed_quads(const struct fixed_quad *from) {
    return (from->x | from->y | from->z | from->w) != 0;
}

// accumulate() for base[index[lane]], in each lane that `bits` has.
INLINE void accumulate_quads(struct fixed_quad *base, const uint32_t *index, uint32_t bits, lanes4 value) {
    const float parts[4] = {value.x, value.y, value.z, value.w};
    for (int k = 0; bits && k < 4; k++)
        if (parts[k] != 0)
            accumulate(&base[*index].x + k, (int32_t)parts[k]);
}

INLINE lanes choose(mask where, lanes yes, lanes no) {
#ifdef __CUDA_ARCH__
    // nvcc would turn `a < 0 ? a : 0` into its own min, which gives -0 where the comparison gives +0.
    asm("{ .reg .pred p; setp.ne.s32 p, %2, 0; selp.f32 %0, %1, %0, p; }" : "+f"(no) : "f"(yes), "r"(where));
    return no;
#else
    return where ? yes : no;
#endif
}

INLINE ints choose_ints(mask where, ints yes, ints no) {
    return where ? yes : no;
}

// Lane k is set if bit k is.
INLINE mask bits_set(uint32_t bits) {
    return (mask)(bits & 1);
}

// Bit k is set if lane k is.
INLINE uint32_t bits_of(mask where) {
    return where != 0;
}

INLINE mask invert(mask where) {
    return !where;
}

// Looks across lanes, so it may only choose between paths that give the same bits.
INLINE bool any(mask where) {
    return where != 0;
}

// The value in the first lane that is set; there must be one. Like any(), it may only choose a path.
INLINE int32_t first_where(mask where, ints value) {
    (void)where;
    return value;
}

// The sums of each two neighbours in the 2·LANES floats of `first` followed by `second`.
INLINE lanes add_pairs(lanes first, lanes second) {
    return first + second;
}

// Both give `b` if the two are equal or either is NaN, as x86 does.
INLINE lanes minimum(lanes a, lanes b) {
    return choose(a < b, a, b);
}

INLINE lanes maximum(lanes a, lanes b) {
    return choose(a > b, a, b);
}

INLINE lanes magnitude(lanes value) {
    return fabsf(value);
}

INLINE lanes square_root(lanes value) {
    return sqrtf(value);
}

// Rounds towards zero. Backends differ outside the range of int32_t and on NaN, so clamp first.
INLINE ints to_ints(lanes value) {
    return (ints)value;
}

INLINE lanes to_lanes(ints value) {
    return (lanes)value;
}
