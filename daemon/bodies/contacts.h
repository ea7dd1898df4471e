// Finds the contacts that the bodies may have with other colliders in a step.
#pragma once

#include "daemon/bodies/bodies.h"
#include "daemon/bodies/narrow.h"
#include "kernels/bodies/dynamics.h"

// Which colliders a contact is between, and where, from each one's pose.
struct contact_site {
    uint32_t colliders[2];
    point arms[2];
    bool touches; // now, or as foreseen for the step's end
};

// A collider's path through the step.
struct mover {
    struct pose poses[2]; // as the step begins, and as foreseen for its end
    struct box bounds;
    float travel, slack;
};

// Zero to begin with. It keeps its memory.
struct rigid_contacts {
    LIST(struct rigid_contact) list;
    LIST(struct contact_site) sites; // beside those
    bool has_overflowed;

    LIST(struct mover) movers; // by collider
    struct plane_list planes;
};

// The colliders must have begun the step, and know how they are `carried`. Cloth may move a body by `slack`
// beyond that. False when memory runs out.
bool rigid_contacts_find(struct rigid_contacts *contacts, struct rigid_scene rigid, const struct scene *scene,
                         float slack);

void rigid_contacts_release(struct rigid_contacts *contacts);

static inline struct vec3 vec3_of_point(point value) {
    return vec3_of(value[0], value[1], value[2]);
}

static inline point point_of_vec3(struct vec3 value) {
    return (point){value.x, value.y, value.z};
}
