// Updates that several items of one pass may make to the same word. Each is commutative and associative, so
// the word ends the same in whatever order the items run. Union-find aside, no item may use its value before
// the pass is over.
#pragma once

#include "kernels/lanes.h"

#ifdef __CUDA_ARCH__
#define ATOMIC_FETCH(cuda_name, gcc_name, word, value) cuda_name(word, value)
#else
#define ATOMIC_FETCH(cuda_name, gcc_name, word, value) gcc_name(word, value, __ATOMIC_RELAXED)
#endif

typedef unsigned long long wide_word; // CUDA's atomics do not take uint64_t

INLINE uint32_t atomic_peek(const uint32_t *word) {
#ifdef __CUDA_ARCH__
    return *(const volatile uint32_t *)word;
#else
    return __atomic_load_n(word, __ATOMIC_RELAXED);
#endif
}

INLINE void atomic_add(uint32_t *word, uint32_t value) {
    ATOMIC_FETCH(atomicAdd, __atomic_fetch_add, word, value);
}

INLINE void atomic_add_wide(wide_word *word, wide_word value) {
    ATOMIC_FETCH(atomicAdd, __atomic_fetch_add, word, value);
}

INLINE void atomic_or(uint32_t *word, uint32_t value) {
    ATOMIC_FETCH(atomicOr, __atomic_fetch_or, word, value);
}

INLINE void atomic_xor(uint32_t *word, uint32_t value) {
    ATOMIC_FETCH(atomicXor, __atomic_fetch_xor, word, value);
}

#ifdef __CUDA_ARCH__
#define ATOMIC_RAISE(word, value) atomicMax(word, value)
#else
#define ATOMIC_RAISE(word, value)                                          \
    for (__typeof__(value) seen = __atomic_load_n(word, __ATOMIC_RELAXED); \
         seen < (value) &&                                                 \
         !__atomic_compare_exchange_n(word, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED);)
#endif

INLINE void atomic_max(uint32_t *word, uint32_t value) {
    ATOMIC_RAISE(word, value);
}

INLINE void atomic_or_wide(wide_word *word, wide_word value) {
    ATOMIC_FETCH(atomicOr, __atomic_fetch_or, word, value);
}

INLINE void atomic_max_wide(wide_word *word, wide_word value) {
    ATOMIC_RAISE(word, value);
}

// For floats that are not negative, whose bits order as they do.
INLINE void atomic_max_positive(float *word, float value) {
    uint32_t bits;
    __builtin_memcpy(&bits, &value, sizeof bits);
    atomic_max((uint32_t *)word, bits);
}

// A float as a word that orders as the float does, with zero below them all.
INLINE uint32_t ordered_word(float value) {
    uint32_t bits;
    __builtin_memcpy(&bits, &value, sizeof bits);
    return bits >> 31 ? ~bits : bits | 1u << 31;
}

static inline float float_of_ordered(uint32_t word) {
    const uint32_t bits = word >> 31 ? word & ~(1u << 31) : ~word;
    float value;
    __builtin_memcpy(&value, &bits, sizeof value);
    return value;
}

// Union-find, in an array that starts with each member as its own parent. Whatever the order of the joins,
// the lowest member ends as the root of its set; the other parents are settled by pointing each at its root.
INLINE uint32_t find_root(const uint32_t *parents, uint32_t member) {
    for (uint32_t parent; (parent = atomic_peek(parents + member)) != member;)
        member = parent;
    return member;
}

// Lowers a parent to `lower`, unless it is lower already. Returns what it was.
INLINE uint32_t lower_parent(uint32_t *parent, uint32_t lower) {
#ifdef __CUDA_ARCH__
    return atomicMin(parent, lower);
#else
    uint32_t seen = atomic_peek(parent);
    while (seen > lower &&
           !__atomic_compare_exchange_n(parent, &seen, lower, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
    return seen;
#endif
}

// Rem's algorithm, which splices the two paths together as it climbs them and so keeps them short.
INLINE void join_sets(uint32_t *parents, uint32_t a, uint32_t b) {
    while (a != b) {
        const uint32_t above_a = atomic_peek(parents + a), above_b = atomic_peek(parents + b);
        if (above_a == above_b)
            return;
        const uint32_t higher = above_a > above_b ? a : b, lower = above_a > above_b ? above_b : above_a;
        a = lower_parent(parents + higher, lower);
        b = lower;
        if (a == higher) // it was a root
            return;
    }
}
