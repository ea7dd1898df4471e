// What the cloths and colliders of a scene are charged under the memory limit.
#pragma once

#include "daemon/cloth/system.h"
#include "daemon/solvers/solver.h"

// The vertices and triangles that there is room for in a cloth.
struct cloth_room {
    size_t vertices, triangles;
};

// `cloth` is NULL for one that is yet to be made. One that may be cut has room to grow, which is made in
// stages that depend only on its count of vertices. A restored world is thus charged what it was before.
struct cloth_room cloth_room_for(const struct cloth *cloth, const struct scene *scene,
                                 const struct cloth_def *def);

// For `scene`, if it followed the scene of `system`.
struct footprint system_footprint(const struct particle_system *system, const struct scene *scene);
