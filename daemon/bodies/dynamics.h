// Takes the bodies through a step on the device: with the cloth that they may touch, or by themselves.
#pragma once

#include "daemon/backend/device.h"
#include "daemon/bodies/contacts.h"

// What steps keep only so as not to allocate again. Zero but for `device` to begin with.
struct dynamics {
    struct device *device;
    uint32_t count; // of the bodies in this step, with the ground; or 0
    LIST(struct rigid_body) staged;
    struct rigid_contacts contacts;
    struct rigid_body *bodies; // these two are on the device
    struct rigid_contact *device_contacts;
    size_t body_room, contact_room;
    float heaviest; // kg
    float cushion;  // see step_bodies
    bool has_drives;
};

// A step, in this order. The first follows collider_begin_step(), and tells the colliders how they are
// carried. The next three are left out if the bodies sleep, and the last follows a device_wait().
// `cloth_travel` is how far any cloth that they may touch is expected to move, and `cushion` how wide a gap
// it may fill. False faults the world.
bool dynamics_foresee(struct dynamics *dynamics, struct rigid_scene rigid, const struct scene *scene,
                      struct error *error);
bool dynamics_begin_step(struct dynamics *dynamics, struct rigid_scene rigid, const struct scene *scene,
                         float cloth_travel, float cushion, struct error *error);
void dynamics_substep(const struct dynamics *dynamics, uint32_t substep, uint32_t substeps,
                      double step_seconds);
void dynamics_land(const struct dynamics *dynamics);
bool dynamics_end_step(struct dynamics *dynamics, struct rigid_scene rigid, const struct scene *scene,
                       bool has_slept, struct error *error);

// Moves the bodies by the pushes that they have had. It need not if `only_if` points to a zero on the device.
void dynamics_take_pushes(const struct dynamics *dynamics, float substep_seconds, const uint32_t *only_if);

// The fewest substeps for a step, beside cloth of this thickness, which may be infinite.
uint32_t dynamics_least_substeps(const struct dynamics *dynamics, double step_seconds, double thickness);

bool bodies_are_calm(const struct bodies *bodies);

void dynamics_release(struct dynamics *dynamics);
