// The passes over nodes that XPBD makes between its sweeps, on the cloth's own arrays or in the SIMD layout.
#pragma once

#include "daemon/archive.h"
#include "daemon/cloth/constraints/simd_layout.h"
#include "kernels/cloth/constraints/corners.h"

// The two rates below that of substeps at which constraints can be swept. Between its sweeps, a level acts
// through the running mean of the acceleration that it gave.
enum slow_level { OUTER_LEVEL, MIDDLE_LEVEL, SLOW_LEVELS };

struct integrator {
    struct simd_layout layout;
    void *mean_acceleration[SLOW_LEVELS]; // on the device: quads by node, or struct vector_block
};

// False when memory runs out. It begins zeroed, and is to be released either way.
bool integrator_create(struct integrator *integrator, const struct cloth *cloth, bool is_square);
void integrator_release(struct integrator *integrator, struct device *device);

// Advances the nodes by a semi-implicit Euler substep, and returns the sweep that is to correct them.
struct sweep integrator_predict(struct integrator *integrator, struct cloth *cloth, point gravity,
                                bool with_middle, float seconds);

// Returns a sweep over where the nodes would be after `seconds` at their present velocity.
struct sweep integrator_extrapolate(struct integrator *integrator, struct cloth *cloth, float seconds);

// Follows such a sweep: turns its corrections into impulses, and leaves the positions as they were before.
void integrator_apply_impulses(const struct integrator *integrator, const struct cloth *cloth,
                               enum slow_level level, float seconds);

// Takes over the mean accelerations of the integrator that it replaces.
void integrator_inherit(const struct integrator *integrator, const struct integrator *old,
                        const struct cloth *cloth);

void integrator_forget(const struct integrator *integrator, const struct cloth *cloth);

bool integrator_archive(const struct integrator *integrator, const struct cloth *cloth,
                        struct archive *archive, struct error *error);
