// The backends of one daemon, and the choice among them for each world.
#pragma once

#include "daemon/backend/device.h"
#include "proto/scene.h"

struct backends;

struct backend_status {
    const char *name;
    bool available;
    const char *reason; // why not, or what it runs on; valid as long as the backends are
};

// `width_cap` is the value of SIMD_CPU, or NULL. Returns NULL on failure.
struct backends *backends_create(int threads, const char *width_cap, struct error *error);

// Accepts NULL. Every device must be closed.
void backends_destroy(struct backends *backends);

// How many threads may work at once.
int backends_threads(const struct backends *backends);

// See pool_claim_core().
bool backends_claim_core(const struct backends *backends, bool claims);

// For any kind but auto. The first call for a GPU backend loads its driver, which can take a second.
struct backend_status backends_status(struct backends *backends, enum backend_kind kind);

// A device on the backend that the scene names, or on the fastest for it. NULL on failure. One thread at a
// time may use it.
struct device *backends_open(struct backends *backends, const struct scene *scene, struct error *error);
