// Everything that one scene gives the cloth solver. A patch makes a new cast, which shares with the
// old one whatever has not changed; then one of the two is released.
#pragma once

#include "daemon/cloth/contact/obstacle.h"
#include "daemon/cloth/pin.h"
#include "daemon/cloth/store.h"

// The lists are in the scene's order.
struct cast {
    struct cloth **cloths;
    struct pin **pins;
    struct obstacle **obstacles;
    uint32_t cloth_count, pin_count, obstacle_count;
    struct node_store *store;
    uint64_t last_pin_age;

    // Only where the pins differ from the previous cast's: room for cast_take_over().
    struct pin **pins_by_age;
    bool *taken;
};

// Changes nothing that `previous` holds. False on failure; release the cast either way.
bool cast_create(struct cast *cast, const struct cast *previous, const struct scene *scene,
                 struct device *device, struct error *error);

// Puts the cast to work in place of the one that it was created from.
void cast_take_over(struct cast *cast);

// Brings every cloth's `host` arrays up to date. False if the device fails.
bool cast_fetch(const struct cast *cast, struct error *error);

// Follows cloth_recut() of any of its cloths: gives the new nodes their motion, and their pins. No other
// cast may exist. After a failure of this or the next two, the cast can only be released.
bool cast_follow_cuts(struct cast *cast, const struct scene *scene, struct error *error);

// Moves the cloths to a new store.
bool cast_reseat(struct cast *cast, const struct scene *scene, struct error *error);

// Makes the next cast_take_over() settle anew which pin drives which node.
bool cast_plan_claims(struct cast *cast, struct error *error);

void cast_release(struct cast *cast, struct device *device);
