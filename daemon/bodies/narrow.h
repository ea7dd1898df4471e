// The narrow phase between two colliders. It finds the points of one that may meet the other in a step, each
// with a plane of the other to keep in front of: speculative contacts.
#pragma once

#include "daemon/geometry/probe.h"

struct rigid_pair {
    const struct collider *own, *other;
    struct rigid frames[2]; // of `own` in the other's: as the step begins, and as foreseen for its end
    float slack;            // by which that may be wrong
    bool with_edges;
};

struct point_on_plane {
    point places[2]; // of the point, in its own collider's frame as the step begins and ends
    float radius;
    point surface, travel, normal; // of the plane, in the other's
    float gaps[2];                 // as the step begins, and as foreseen for its end
    bool is_swapped;               // for the caller
};

struct plane_list {
    struct point_on_plane *items;
    size_t count, room;
};

// Appends those of the vertices of `own` and, if asked, of its edges. Both colliders must be ready for
// probes. False when memory runs out.
bool find_points_on_planes(const struct rigid_pair *pair, struct plane_list *found);
