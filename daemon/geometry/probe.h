// Asks about a collider's surface on the host, in its own frame and as the step begins.
#pragma once

#include "daemon/geometry/collider.h"

struct surface_probe {
    float distance; // negative inside a solid
    point normal;   // outward, or towards the place for a shell
    point travel;   // of the surface there, as it deforms through the step
};

// Must come first in each step. False when memory runs out.
bool collider_prepare_probes(struct collider *collider);

// The nearest surface to a place.
struct surface_probe collider_probe(const struct collider *collider, point place);

// The same for one triangle of a mesh, by its leaf × MAX_LANES + its lane.
struct surface_probe collider_probe_face(const struct collider *collider, uint32_t face, point place);

// The least box that holds it through the step. That of a plane or a cavity is infinite.
struct box collider_bounds(const struct collider *collider);

static inline bool collider_is_unbounded(const struct collider *collider) {
    return collider->shape.kind == SHAPE_PLANE || collider->shape.inside;
}
