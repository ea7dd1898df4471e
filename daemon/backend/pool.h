// Worker threads that worlds borrow to run a list of passes. The caller always works too, and takes
// over whatever a worker has not begun, so no world ever waits for a worker to become free.
#pragma once

#include "daemon/backend/cpu_kernels.h"

#include <stdbool.h>

struct pool;

// `threads` counts the caller, so 1 starts no worker. NULL if a thread or memory cannot be had.
struct pool *pool_create(int threads);

// Accepts NULL.
void pool_destroy(struct pool *pool);

// Runs the passes in order, with denormals flushed to zero. Any number of threads may call at once.
void pool_run(struct pool *pool, cpu_kernel *const *kernels, const struct pass *passes, uint32_t count);

// Counts a world that has begun to use the pool, or has ceased to.
void pool_count_user(struct pool *pool, bool joins);

// The threads that each of those worlds would have if all ran at once; but `least`, if that is more and the
// pool has so many.
int pool_fair_share(const struct pool *pool, int least);

// Whether a pool_run() by the caller could have a worker just now.
bool pool_has_spare_thread(const struct pool *pool);

// Whether a pass has tiles, or is large enough to be worth a second thread.
bool pool_may_share(const struct pass *pass);

// As pool_run(), for one pass without tiles, on the caller's thread alone.
void pool_run_alone(cpu_kernel *const *kernels, const struct pass *pass);

// Sets whether the calling thread counts as busy between its runs too, so that no worker is acquired for its
// core meanwhile. Returns the previous setting.
bool pool_claim_core(struct pool *pool, bool claims);
