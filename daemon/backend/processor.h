// The two things that the pool needs from the processor itself.
#pragma once

#include <stdint.h>

#if defined(__x86_64__)
#include <xmmintrin.h>

enum { FLUSH_DENORMALS = 0x8040 }; // MXCSR: flush results, and treat inputs as zero

static inline uint64_t float_mode(void) {
    return _mm_getcsr();
}

static inline void set_float_mode(uint64_t mode) {
    _mm_setcsr((unsigned)mode);
}

static inline void spin_once(void) {
    _mm_pause();
}

#elif defined(__aarch64__)

enum { FLUSH_DENORMALS = 1 << 24 }; // FPCR.FZ

static inline uint64_t float_mode(void) {
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}

static inline void set_float_mode(uint64_t mode) {
    __asm__ volatile("msr fpcr, %0" : : "r"(mode));
}

static inline void spin_once(void) {
    __asm__ volatile("yield");
}

#else
#error "simd needs this processor's way to flush denormals"
#endif
