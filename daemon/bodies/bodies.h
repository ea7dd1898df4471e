// The rigid bodies of a scene. A collider with a `mass` or a `drive` is the root of one, and those of its
// descendants that have neither belong to it. The scene's placements hold where the roots really are.
#pragma once

#include "daemon/archive.h"
#include "daemon/geometry/collider.h"

// What a body keeps from step to step, beside its pose. Vectors are in the world's axes.
struct body_motion {
    point velocity, spin; // the first is its centre's
    struct pose goal;     // of its drive, as the last step ended
    point goal_velocity, goal_spin;
    struct pose anchor; // where it was when any body was last seen to move
};

struct body {
    uint32_t root;   // its collider, in the scene's order
    uint32_t parent; // the body that its drive is mounted on
    struct body_motion motion;
    float held_mass, held_reach; // of the nodes that its pins hold: kg, and m from its pose
};

// A patch makes a new set. Bodies are numbered from 1, since 0 is the ground. All zero if there are none.
struct bodies {
    struct body *items;
    uint32_t count;     // with the ground
    uint32_t *body_of;  // by collider
    struct load *loads; // by collider: from other colliders, in the last step that was taken
    double calm_seconds;
    uint64_t surroundings; // a hash of all but cloth that acts on them
};

// The colliders of a particle system, in its scene's order, with their bodies.
struct rigid_scene {
    struct bodies *bodies;
    struct collider *const *colliders;
    uint32_t collider_count;
};

// Gives each root in the scene its real pose: the one that its collider has in `previous`, or else the one
// that the scene gives. That must precede any use of the scene's poses. False when memory runs out; release
// the set either way.
bool bodies_create(struct bodies *bodies, struct rigid_scene previous, const struct scene *scene);

// False if a body with a mass has no shape to spread it over, or bodies have too many parts.
bool bodies_check(struct rigid_scene rigid, const struct scene *scene, struct error *error);

// Moves the roots in `next` as a teleport does.
void bodies_teleport(struct bodies *bodies, const struct scene *previous, const struct scene *next);

// Writes or reads them. Their colliders must have been read.
bool bodies_archive(struct rigid_scene rigid, const struct scene *scene, struct archive *archive);

void bodies_release(struct bodies *bodies);

// The body that a pin, an emitter or a collider with this parent would belong to.
static inline uint32_t bodies_of_parent(const struct bodies *bodies, int32_t parent) {
    return bodies->count > 0 && parent >= 0 ? bodies->body_of[parent] : 0;
}
