// `lanes` is LANES floats: 16, 8 or 4 in the CPU's kernels, and one on CUDA and in host code.
//
// Every operation here is exact or rounded as IEEE 754 says, lane by lane, so a kernel built from them
// gives the same bits at every width. Kernels therefore use no fused multiply-add, no approximate
// reciprocal, no libm, and no sum across lanes. They are in the subset of C that is also CUDA C++.
//
// Arithmetic and comparisons use the usual operators, and mix with scalars. A comparison gives a
// `mask`, which combines with & and | and is consumed by choose() and any().
#pragma once

#include <math.h>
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
#define OUTLINE static __device__ __noinline__
#else
#define INLINE static inline __attribute__((always_inline, unused))
#define OUTLINE static __attribute__((noinline, unused)) // for a large function with several callers
#endif

// Declares `lane` and repeats the next statement for each.
#define EACH_LANE(lane) _Pragma("GCC unroll 16") for (int lane = 0; lane < LANES; lane++)

// An unrolled loop, so that arrays by corner stay in registers.
#ifdef __CUDACC__
#define EACH_CORNER(k, count) _Pragma("unroll") for (int k = 0; k < (count); k++)
#else
#define EACH_CORNER(k, count) _Pragma("GCC unroll 8") for (int k = 0; k < (count); k++)
#endif

// Declares `lane` and repeats the next statement for the first lane of each vector in a row of MAX_LANES.
#define EACH_VECTOR(lane) for (int32_t lane = 0; lane < MAX_LANES; lane += LANES)

// Four floats that are read and written together, such as a node's position and inverse mass.
struct __attribute__((aligned(16))) quad {
    float x, y, z, w;
};

// The same of fixed-point numbers, whose sums do not depend on the order of their terms.
struct __attribute__((aligned(16))) fixed_quad {
    int32_t x, y, z, w;
};

// Adds `value` to a sum that wraps round. Items may share the sum if their pass is
// queued as one that scatters: see struct list_range.
INLINE void accumulate(int32_t *sum, int32_t value) {
#ifdef __CUDA_ARCH__
    atomicAdd((unsigned *)sum, (unsigned)value);
#else
    *(uint32_t *)sum += (uint32_t)value;
#endif
}

// Likewise raises `most` to `value`. Neither may be negative.
INLINE void accumulate_max(float *most, float value) {
#ifdef __CUDA_ARCH__
    atomicMax((unsigned *)most, __float_as_uint(value));
#else
    *most = value > *most ? value : *most;
#endif
}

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

// The same for whole numbers that lie `stride` apart.
INLINE ints look_up_ints(const int32_t *base, const uint32_t *index, uint32_t stride) {
    ints value = splat_int(0);
    EACH_LANE (lane)
        LANE(value, lane) = base[(uint64_t)index[lane] * stride];
    return value;
}

// minimum() and maximum() for plain floats. Unlike fminf and fmaxf, they compile to one instruction.
INLINE float lesser(float a, float b) {
#if LANES == 1
    return minimum(a, b);
#else
    return a < b ? a : b;
#endif
}

INLINE float greater(float a, float b) {
#if LANES == 1
    return maximum(a, b);
#else
    return a > b ? a : b;
#endif
}

// The lowest bit that is set; there must be one.
INLINE int32_t lowest_bit(uint32_t bits) {
#ifdef __CUDA_ARCH__
    return __ffs(bits) - 1;
#else
    return __builtin_ctz(bits);
#endif
}

INLINE uint32_t count_bits(uint32_t bits) {
#ifdef __CUDA_ARCH__
    return __popc(bits);
#else
    return (uint32_t)__builtin_popcount(bits);
#endif
}

// Declares `bit` and repeats the next statement for each that is set, from the lowest.
#define EACH_BIT(bit, bits)                                                                        \
    for (uint32_t bit##s_left = (bits), bit; bit##s_left && (bit = lowest_bit(bit##s_left), true); \
         bit##s_left &= bit##s_left - 1)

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

// The same bits, as the other type.
INLINE ints bits_as_ints(lanes value) {
    ints bits;
    __builtin_memcpy(&bits, &value, sizeof bits);
    return bits;
}

INLINE lanes bits_as_lanes(ints bits) {
    lanes value;
    __builtin_memcpy(&value, &bits, sizeof value);
    return value;
}

INLINE mask is_finite(lanes value) {
    return magnitude(value) <= 3.4028235e38f;
}
