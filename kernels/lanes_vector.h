// The lane operations over GNU vectors; lanes_scalar.h defines what each means. Any width builds on
// any processor, and x86 instructions are named only where the compiler would not find them.
#pragma once

#include <string.h>

typedef float lanes __attribute__((vector_size(4 * LANES)));
typedef int32_t ints __attribute__((vector_size(4 * LANES)));
typedef ints mask;

typedef struct {
    lanes x, y, z, w;
} lanes4;

#define LANE(value, lane) (value)[lane]

#if LANES == 16 && defined(__AVX512F__)
#define X86(operation) _mm512_##operation
#elif LANES == 8 && defined(__AVX2__)
#define X86(operation) _mm256_##operation
#elif LANES == 4 && defined(__SSE2__)
#define X86(operation) _mm_##operation
#endif

#ifdef X86
#include <immintrin.h>
#endif

// PER_LANE(f) is f(0), f(1), ... for each lane.
#define FOUR_LANES(f, first) f(first), f((first) + 1), f((first) + 2), f((first) + 3)
#if LANES == 4
#define PER_LANE(f) FOUR_LANES(f, 0)
#elif LANES == 8
#define PER_LANE(f) FOUR_LANES(f, 0), FOUR_LANES(f, 4)
#else
#define PER_LANE(f) FOUR_LANES(f, 0), FOUR_LANES(f, 4), FOUR_LANES(f, 8), FOUR_LANES(f, 12)
#endif

// Lane i of the result is lane source(i) of `a` followed by `b`.
#ifdef __clang__
#define SHUFFLE(a, b, source) __builtin_shufflevector(a, b, PER_LANE(source))
#else
#define SHUFFLE(a, b, source) __builtin_shuffle(a, b, (ints){PER_LANE(source)})
#endif

#define SAME_LANE(i) (i)
#define EVEN_LANE(i) (2 * (i))
#define ODD_LANE(i) (2 * (i) + 1)
#define BIT_OF_LANE(i) (1 << (i))
#define HALF_LANE(i) ((i) / 2)
#define LAST_OF_FOUR(i) ((i) / 4 * 4 + 3)
// These four stay within each group of four lanes, where x86 shuffles are cheap.
#define ZIP_LOW(i) ((i) / 4 * 4 + (i) % 4 / 2 + (i) % 2 * LANES)
#define ZIP_HIGH(i) (ZIP_LOW(i) + 2)
#define PAIRS_LOW(i) ((i) / 4 * 4 + (i) % 2 + (i) % 4 / 2 * LANES)
#define PAIRS_HIGH(i) (PAIRS_LOW(i) + 2)

INLINE lanes splat(float value) {
    return value - (lanes){0}; // subtracting keeps -0
}

INLINE ints splat_int(int32_t value) {
    return value + (ints){0};
}

INLINE ints counting_from(int32_t first) {
    return first + (ints){PER_LANE(SAME_LANE)};
}

typedef lanes unaligned_lanes __attribute__((aligned(4)));
typedef ints unaligned_ints __attribute__((aligned(4)));

INLINE lanes load(const float *from) {
    return *(const unaligned_lanes *)from;
}

INLINE ints load_ints(const int32_t *from) {
    return *(const unaligned_ints *)from;
}

INLINE ints load_bytes(const uint8_t *from) {
#if defined(X86) && LANES == 16
    return (ints)_mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)from));
#elif defined(X86) && LANES == 8
    return (ints)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)from));
#else
    ints value = {0};
    EACH_LANE (lane)
        value[lane] = from[lane];
    return value;
#endif
}

INLINE lanes load_every_other(const float *from) {
    return SHUFFLE(load(from), load(from + LANES), EVEN_LANE);
}

INLINE lanes load_each_twice(const float *from, int32_t first) {
    lanes value = load(from + first / 2);
    return SHUFFLE(value, value, HALF_LANE);
}

INLINE void store(float *to, lanes value) {
    *(unaligned_lanes *)to = value;
}

INLINE void store_ints(int32_t *to, ints value) {
    *(unaligned_ints *)to = value;
}

INLINE void store_first(float *to, lanes value, int32_t count) {
    if (count >= LANES)
        store(to, value);
    else
        for (int lane = 0; lane < count; lane++)
            to[lane] = value[lane];
}

INLINE lanes gather(const float *base, ints index) {
#if defined(X86) && LANES == 16
    return _mm512_i32gather_ps((__m512i)index, base, 4);
#else
    lanes value = {0};
    EACH_LANE (lane)
        value[lane] = base[index[lane]];
    return value;
#endif
}

INLINE ints gather_ints(const int32_t *base, ints index) {
    ints value = {0};
    EACH_LANE (lane)
        value[lane] = base[index[lane]];
    return value;
}

// Transposes each 4×4 block of four vectors.
INLINE lanes4 transpose_fours(lanes a, lanes b, lanes c, lanes d) {
    lanes ab_low = SHUFFLE(a, b, ZIP_LOW), ab_high = SHUFFLE(a, b, ZIP_HIGH);
    lanes cd_low = SHUFFLE(c, d, ZIP_LOW), cd_high = SHUFFLE(c, d, ZIP_HIGH);
    return (lanes4){SHUFFLE(ab_low, cd_low, PAIRS_LOW), SHUFFLE(ab_low, cd_low, PAIRS_HIGH),
                    SHUFFLE(ab_high, cd_high, PAIRS_LOW), SHUFFLE(ab_high, cd_high, PAIRS_HIGH)};
}

// One vector from the quads at index[0], index[4], ...
INLINE lanes join_quads(const struct quad *base, const uint32_t *index) {
#if defined(X86) && LANES == 16
    __m512 value = _mm512_castps128_ps512(_mm_load_ps(&base[index[0]].x));
    value = _mm512_insertf32x4(value, _mm_load_ps(&base[index[4]].x), 1);
    value = _mm512_insertf32x4(value, _mm_load_ps(&base[index[8]].x), 2);
    return _mm512_insertf32x4(value, _mm_load_ps(&base[index[12]].x), 3);
#elif defined(X86) && LANES == 8
    return _mm256_loadu2_m128(&base[index[4]].x, &base[index[0]].x);
#else
    lanes value;
    for (int lane = 0; lane < LANES; lane += 4)
        memcpy((float *)&value + lane, base + index[lane], sizeof *base);
    return value;
#endif
}

INLINE void split_quads(struct quad *base, const uint32_t *index, lanes value) {
#if defined(X86) && LANES == 16
    _mm_store_ps(&base[index[0]].x, _mm512_castps512_ps128(value));
    _mm_store_ps(&base[index[4]].x, _mm512_extractf32x4_ps(value, 1));
    _mm_store_ps(&base[index[8]].x, _mm512_extractf32x4_ps(value, 2));
    _mm_store_ps(&base[index[12]].x, _mm512_extractf32x4_ps(value, 3));
#elif defined(X86) && LANES == 8
    _mm256_storeu2_m128(&base[index[4]].x, &base[index[0]].x, value);
#else
    for (int lane = 0; lane < LANES; lane += 4)
        memcpy(base + index[lane], (float *)&value + lane, sizeof *base);
#endif
}

INLINE lanes4 gather_quads(const struct quad *base, const uint32_t *index) {
    return transpose_fours(join_quads(base, index), join_quads(base, index + 1), join_quads(base, index + 2),
                           join_quads(base, index + 3));
}

INLINE void scatter_quads(struct quad *base, const uint32_t *index, lanes4 value) {
    lanes4 rows = transpose_fours(value.x, value.y, value.z, value.w);
    split_quads(base, index, rows.x);
    split_quads(base, index + 1, rows.y);
    split_quads(base, index + 2, rows.z);
    split_quads(base, index + 3, rows.w);
}

INLINE void scatter_some_quads(struct quad *base, const uint32_t *index, uint32_t bits, lanes4 value) {
    const lanes4 rows = transpose_fours(value.x, value.y, value.z, value.w);
    const lanes whole[4] = {rows.x, rows.y, rows.z, rows.w};
    struct quad unused;
    EACH_LANE (lane) // with no branch, since the bits cannot be predicted
        memcpy(bits >> lane & 1 ? base + index[lane] : &unused,
               (const struct quad *)&whole[lane % 4] + lane / 4, sizeof unused);
}

INLINE lanes4 load_quads(const struct quad *from) {
    static const uint32_t in_order[] = {PER_LANE(SAME_LANE)};
    return gather_quads(from, in_order);
}

INLINE void store_quads(struct quad *to, lanes4 value) {
    static const uint32_t in_order[] = {PER_LANE(SAME_LANE)};
    scatter_quads(to, in_order, value);
}

INLINE lanes4 load_packed_fixed(const struct fixed_quad *from) {
    const int32_t *words = &from->x;
    return (lanes4){__builtin_convertvector(load_ints(words), lanes),
                    __builtin_convertvector(load_ints(words + LANES), lanes),
                    __builtin_convertvector(load_ints(words + 2 * LANES), lanes),
                    __builtin_convertvector(load_ints(words + 3 * LANES), lanes)};
}

INLINE void accumulate_quads(struct fixed_quad *base, const uint32_t *index, uint32_t bits, lanes4 value) {
    typedef uint32_t four __attribute__((vector_size(16), may_alias));
    const lanes4 rows = transpose_fours(value.x, value.y, value.z, value.w);
    const ints whole[4] = {__builtin_convertvector(rows.x, ints), __builtin_convertvector(rows.y, ints),
                           __builtin_convertvector(rows.z, ints), __builtin_convertvector(rows.w, ints)};
    for (; bits; bits &= bits - 1) {
        const int lane = __builtin_ctz(bits);
        *(four *)(base + index[lane]) += ((const four *)&whole[lane % 4])[lane / 4];
    }
}

INLINE lanes4 load_packed(const struct quad *from) {
    const float *floats = (const float *)from;
    return (lanes4){load(floats), load(floats + LANES), load(floats + 2 * LANES), load(floats + 3 * LANES)};
}

INLINE void store_packed(struct quad *to, lanes4 value) {
    float *floats = (float *)to;
    store(floats, value.x);
    store(floats + LANES, value.y);
    store(floats + 2 * LANES, value.z);
    store(floats + 3 * LANES, value.w);
}

INLINE lanes4 splat_packed(float x, float y, float z, float w) {
    const float quad[4] = {x, y, z, w};
#define FROM_QUAD(i) quad[(i) % 4]
    const lanes value = {PER_LANE(FROM_QUAD)};
    return (lanes4){value, value, value, value};
}

INLINE lanes4 packed_w(lanes4 value) {
    return (lanes4){SHUFFLE(value.x, value.x, LAST_OF_FOUR), SHUFFLE(value.y, value.y, LAST_OF_FOUR),
                    SHUFFLE(value.z, value.z, LAST_OF_FOUR), SHUFFLE(value.w, value.w, LAST_OF_FOUR)};
}

INLINE ints choose_ints(mask where, ints yes, ints no) {
    return (where & yes) | (~where & no);
}

INLINE lanes choose(mask where, lanes yes, lanes no) {
#if defined(X86) && LANES == 8
    return _mm256_blendv_ps(no, yes, (lanes)where);
#else
    return (lanes)choose_ints(where, (ints)yes, (ints)no);
#endif
}

INLINE mask bits_set(uint32_t bits) {
    const ints each = {PER_LANE(BIT_OF_LANE)};
    return (splat_int((int32_t)bits) & each) == each;
}

INLINE uint32_t bits_of(mask where) {
#if defined(X86) && LANES == 16
    return _mm512_movepi32_mask((__m512i)where);
#elif defined(X86)
    return (uint32_t)X86(movemask_ps)((lanes)where);
#else
    uint32_t bits = 0;
    EACH_LANE (lane)
        bits |= (uint32_t)(where[lane] & 1) << lane;
    return bits;
#endif
}

INLINE mask invert(mask where) {
    return ~where;
}

INLINE bool any(mask where) {
#if defined(X86) && LANES == 16
    return _mm512_test_epi32_mask((__m512i)where, (__m512i)where) != 0;
#elif defined(X86)
    return X86(movemask_ps)((lanes)where) != 0;
#else
    int32_t found = 0;
    EACH_LANE (lane)
        found |= where[lane];
    return found != 0;
#endif
}

INLINE bool any_fixed_quads(const struct fixed_quad *from) {
    const int32_t *words = &from->x;
    return any((load_ints(words) | load_ints(words + LANES) | load_ints(words + 2 * LANES) |
                load_ints(words + 3 * LANES)) != 0);
}

INLINE int32_t first_where(mask where, ints value) {
#if defined(X86) && LANES == 16
    return value[__builtin_ctz(_mm512_test_epi32_mask((__m512i)where, (__m512i)where))];
#elif defined(X86)
    return value[__builtin_ctz(X86(movemask_ps)((lanes)where))];
#else
    int lane = 0;
    while (!where[lane])
        lane++;
    return value[lane];
#endif
}

INLINE lanes add_pairs(lanes first, lanes second) {
    return SHUFFLE(first, second, EVEN_LANE) + SHUFFLE(first, second, ODD_LANE);
}

INLINE lanes minimum(lanes a, lanes b) {
#ifdef X86
    return X86(min_ps)(a, b);
#else
    return choose(a < b, a, b);
#endif
}

INLINE lanes maximum(lanes a, lanes b) {
#ifdef X86
    return X86(max_ps)(a, b);
#else
    return choose(a > b, a, b);
#endif
}

INLINE lanes magnitude(lanes value) {
    return (lanes)((ints)value & INT32_MAX);
}

INLINE lanes square_root(lanes value) {
#ifdef X86
    return X86(sqrt_ps)(value);
#else
    EACH_LANE (lane)
        value[lane] = __builtin_sqrtf(value[lane]);
    return value;
#endif
}

INLINE ints to_ints(lanes value) {
    return __builtin_convertvector(value, ints);
}

INLINE lanes to_lanes(ints value) {
    return __builtin_convertvector(value, lanes);
}
