// The order of a cloth step.
#pragma once

#include "daemon/cloth/cast.h"
#include "daemon/cloth/contact/contact.h"

// What steps keep only so as not to allocate again. Zero to begin with.
struct stepper {
    struct islands islands;
    struct contact contact;
};

// False faults the world.
bool stepper_step(struct stepper *stepper, const struct cast *cast, const struct scene *scene,
                  struct error *error);
void stepper_release(struct stepper *stepper);
