// The order of a cloth step.
#pragma once

#include "daemon/cloth/cast.h"
#include "daemon/cloth/contact/contact.h"
#include "daemon/cloth/cut/cut.h"

// What steps keep only so as not to allocate again. Zero to begin with.
struct stepper {
    struct islands islands;
    struct contact contact;
    struct cutting cutting;
};

// Both are false to fault the world. The second ends a step once the air has had its turn.
bool stepper_step(struct stepper *stepper, const struct cast *cast, const struct scene *scene,
                  struct error *error);
bool stepper_end_step(struct stepper *stepper, struct cast *cast, const struct scene *scene,
                      struct error *error);
void stepper_release(struct stepper *stepper);
