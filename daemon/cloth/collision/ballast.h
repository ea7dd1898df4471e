// Ballast for the nodes that rigid bodies clamp: see kernels/cloth/collision/bodies.h. Both functions do
// nothing for an island without bodies.
#pragma once

#include "daemon/cloth/collision/response.h"

// Gives the nodes their ballast as a step begins, and takes it off as the step ends.
void ballast_weigh(const struct collidables *collidables, bool with_ballast);

// As an interval begins, once the nodes' paths are predicted. The last one of its period took `past_seconds`.
void ballast_renew(const struct response *response, uint32_t interval, float past_seconds);
