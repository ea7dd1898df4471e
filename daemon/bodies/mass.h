// The volume that a body's mass is spread over.
#pragma once

#include "daemon/bodies/bodies.h"

// Integrals over that volume, in the world's axes and about the body's pose.
struct moments {
    double volume, first[3], second[3][3]; // of 1, x and x·xᵀ
    double reach;                          // from the pose to the furthest point of its bounded shapes
};

// Of its spheres, boxes, capsules and meshes, as the scene places them. Any overlap counts twice.
struct moments body_moments(struct rigid_scene rigid, const struct scene *scene, uint32_t body);
