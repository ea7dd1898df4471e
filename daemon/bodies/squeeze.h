// Gauss-Seidel cannot pass a load through a light body that lies between two heavy ones, which then shakes
// loose. So for a step such a body is given ballast: inertia without weight (mass scaling).
#pragma once

#include "daemon/bodies/contacts.h"

// Changes `staged`, the bodies of this step. False when memory runs out.
bool squeeze_add_ballast(const struct rigid_contacts *contacts, struct rigid_scene rigid,
                         struct rigid_body *staged);
