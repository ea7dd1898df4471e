// `lanes` is LANES floats: 16, 8 or 4 in the CPU's kernels, and one on CUDA and in host code.
//
// Every operation here is exact or rounded as IEEE 754 says, lane by lane, so a kernel built from them
// gives the same bits at every width. Kernels therefore use no fused multiply-add, no approximate
// reciprocal, no libm, and no sum across lanes. They are in the subset of C that is also CUDA C++.
//
// Arithmetic and comparisons use the usual operators, and mix with scalars. A comparison gives a
// `mask`, which combines with & and | and is consumed by choose() and any().
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifndef LANES
#define LANES 1
#endif

// Arrays that kernels sweep are padded to a multiple of this, so that no width has a ragged end.
enum { MAX_LANES = 16 };

// `count` rounded up to a multiple of MAX_LANES.
static inline uint32_t whole_blocks(uint32_t count) {
    return (count + MAX_LANES - 1) / MAX_LANES * MAX_LANES;
}

#ifdef __CUDACC__
#define INLINE static __device__ __forceinline__
#else
#define INLINE static inline __attribute__((always_inline, unused))
#endif

// Declares `lane` and repeats the next statement for each.
#define EACH_LANE(lane) _Pragma("GCC unroll 16") for (int lane = 0; lane < LANES; lane++)

// Four floats that are read and written together, such as a node's position and inverse mass.
struct __attribute__((aligned(16))) quad {
    float x, y, z, w;
};

#if LANES == 1
#include "kernels/lanes_scalar.h"
#else
#include "kernels/lanes_vector.h"
#endif

// base[index[lane]] for each lane, where the indices are in memory.
INLINE lanes look_up(const float *base, const uint32_t *index) {
    lanes value = splat(0);
    EACH_LANE (lane)
        LANE(value, lane) = base[index[lane]];
    return value;
}

INLINE lanes clamp(lanes value, lanes low, lanes high) {
    return minimum(maximum(value, low), high);
}

INLINE lanes mix(lanes from, lanes to, lanes fraction) {
    return from + (to - from) * fraction;
}

// For magnitudes below 2³¹.
INLINE lanes round_down(lanes value) {
    lanes whole = to_lanes(to_ints(value));
    return choose(whole > value, whole - 1.0f, whole);
}

INLINE mask is_finite(lanes value) {
    return magnitude(value) <= 3.4028235e38f;
}
