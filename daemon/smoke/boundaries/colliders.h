// The scene's colliders as the smoke last saw them, which tells it which have moved, and from where.
#pragma once

#include "daemon/smoke/boundaries/obstacles.h"

struct tracked_collider {
    char name[NAME_SIZE];
    struct shape_def def; // only compared: its arrays may be gone
    struct pose pose;     // in the world
    struct grid_shape shape, last_shape;
    struct facets facets;
    coords *vertices; // of a mesh: room for both shapes
    int32_t earlier;  // between prepare and commit: its index in the last scene, or -1
    bool is_moving;
    bool is_displaced; // a snapshot has put the shape elsewhere than the pose and shape say
};

// In the scene's order.
struct colliders {
    struct tracked_collider *items;
    uint32_t count;
    bool fixed_changed; // those at rest are not as they were drawn
};

size_t colliders_footprint(const struct scene *scene);

// These follow the solver's phases. `next` must be freed even if memory runs out, which gives false.
bool colliders_prepare(struct colliders *next, const struct colliders *current, const struct scene *scene);
void colliders_commit(struct colliders *current, struct colliders *next, const struct scene *previous,
                      const struct scene *scene, bool teleport);
void colliders_free(struct colliders *colliders);

// Whether the scene has a collider elsewhere than the last step left it.
bool colliders_will_move(const struct colliders *colliders, const struct scene *scene, uint32_t index);

// Moves them to the end of the step, and draws those at rest if they have changed. Sets `changed` if the
// obstacles differ from the last step's. False when memory runs out.
bool colliders_advance(struct colliders *colliders, const struct scene *scene, struct obstacles *obstacles,
                       const struct air *air, bool *changed);

void colliders_add_moving(const struct colliders *colliders, struct obstacles *obstacles,
                          const struct air *air);
