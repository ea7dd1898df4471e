#pragma once

#include <stdint.h>

// On CLOCK_MONOTONIC.
uint64_t clock_now_ns(void);

// The processor time that this thread has had.
uint64_t clock_thread_ns(void);
