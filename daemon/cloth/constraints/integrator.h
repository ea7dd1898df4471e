// Time integration for XPBD: the passes over nodes between the constraint sweeps. They work on the cloth's
// own arrays, or in the SIMD layout.
#pragma once

#include "daemon/archive.h"
#include "daemon/cloth/constraints/simd_layout.h"
#include "kernels/cloth/constraints/corners.h"

// The two slow levels of the multirate scheme in xpbd.c, which are swept less often than every substep.
// Between its sweeps, a level acts through the running mean of the acceleration that it has given each node.
enum slow_level { OUTER_LEVEL, MIDDLE_LEVEL, SLOW_LEVELS };

struct integrator {
    struct simd_layout layout;
    void *mean_acceleration[SLOW_LEVELS]; // on the device: quads by node, or struct vector_block
    size_t acceleration_bytes;            // of each: whole blocks of quads
    bool has_middle_level;                // in this step
};

// `grid` has the columns and rows of the uncut cloth if it may use the SIMD layout, and otherwise zeros. The
// integrator must start zeroed. False when memory runs out; release it either way.
bool integrator_create(struct integrator *integrator, const struct cloth *cloth, const uint32_t grid[2]);
void integrator_release(struct integrator *integrator, struct device *device);

void integrator_begin_step(struct integrator *integrator, bool has_middle_level);

// Advances the nodes by a semi-implicit Euler substep, and returns the sweep that is to correct them.
struct sweep integrator_predict(struct integrator *integrator, struct cloth *cloth, point gravity,
                                float seconds);

// Extrapolates the nodes by `seconds` at their present velocity, and returns a sweep over those positions.
struct sweep integrator_extrapolate(struct integrator *integrator, struct cloth *cloth, float seconds);

// Follows a sweep over extrapolated positions: turns its corrections into impulses, updates the level's mean
// acceleration, and leaves the positions as they were before the extrapolation.
void integrator_apply_impulses(const struct integrator *integrator, const struct cloth *cloth,
                               enum slow_level level, float seconds);

// Takes over the mean accelerations of the integrator that it replaces, which had no more nodes.
void integrator_inherit(const struct integrator *integrator, const struct integrator *old,
                        const struct cloth *cloth);

// Zeroes the mean accelerations.
void integrator_forget(const struct integrator *integrator, const struct cloth *cloth);

bool integrator_archive(const struct integrator *integrator, const struct cloth *cloth,
                        struct archive *archive, struct error *error);
