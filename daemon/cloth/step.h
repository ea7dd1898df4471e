// The order of a cloth step.
#pragma once

#include "daemon/cloth/cutting.h"
#include "daemon/cloth/islands.h"

// Of the last step, over all islands.
struct contact_figures {
    uint32_t searches; // of the whole cloth, or as many leaves
    uint32_t crossings_undone;
    bool overflowed, bodies_overflowed;
};

// Beyond the figures, what steps keep only so as not to allocate again. Zero to begin with, but for the
// device of `dynamics`.
struct stepper {
    struct islands islands;
    struct dynamics dynamics;
    struct cutting cutting;
    struct contact_figures figures;
};

// Both are false to fault the world. The second ends a step once the air has had its turn.
// `smoke_steps` is whether the smoke takes a step after this one, and so needs the nodes on the host.
bool stepper_step(struct stepper *stepper, const struct particle_system *system, const struct scene *scene,
                  bool smoke_steps, struct error *error);
bool stepper_end_step(struct stepper *stepper, struct particle_system *system, const struct scene *scene,
                      struct allowance allowance, struct error *error);

// Counts the cloths' crossings between steps. False if memory runs out or the device fails.
bool stepper_count_crossings(struct stepper *stepper, const struct particle_system *system,
                             const struct scene *scene, struct error *error);

void stepper_release(struct stepper *stepper);
