// What XPBD does to each node between its sweeps, in the cloth's own arrays or in strips.
#pragma once

#include "daemon/archive.h"
#include "daemon/cloth/xpbd/strips.h"
#include "kernels/cloth/corners.h"

// Constraints that are not swept in every substep act through a steady acceleration.
enum steady { FROM_ROUNDS, FROM_SHEAR, STEADY_KINDS };

struct mover {
    struct strips strips;
    void *steady[STEADY_KINDS]; // on the device: quads by node, or in strips struct rank_vectors
};

// False when memory runs out. It begins zeroed, and is to be released either way.
bool mover_create(struct mover *mover, const struct cloth *cloth, bool is_square);
void mover_release(struct mover *mover, struct device *device);

// Moves the nodes freely through a substep, for the sweep that it returns to correct.
struct sweep mover_predict(struct mover *mover, struct cloth *cloth, point gravity, bool with_shear,
                           float seconds);

// The first gives a sweep over where the nodes would be in `seconds`, and the second steers them to where
// that sweep put them.
struct sweep mover_look_ahead(struct mover *mover, struct cloth *cloth, float seconds);
void mover_steer(const struct mover *mover, const struct cloth *cloth, enum steady kind, float seconds);

bool mover_archive(const struct mover *mover, const struct cloth *cloth, struct archive *archive,
                   struct error *error);
