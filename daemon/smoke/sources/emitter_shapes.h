// The emitters' shapes and poses from step to step. They sweep, deform and teleport as colliders do, so each
// is followed by a struct collider that nothing collides with.
#pragma once

#include "daemon/archive.h"
#include "daemon/geometry/collider.h"

struct emitter_shapes {
    struct collider **items; // in the scene's order
    uint32_t count;
};

size_t emitter_shapes_footprint(const struct scene *scene);

// These follow the solver's phases. `next` must be freed even if memory runs out, which gives false.
bool emitter_shapes_prepare(struct emitter_shapes *next, const struct emitter_shapes *current,
                            const struct scene *scene);
void emitter_shapes_commit(struct emitter_shapes *current, struct emitter_shapes *next,
                           const struct scene *previous, const struct scene *scene, bool teleport);
void emitter_shapes_free(struct emitter_shapes *shapes);

// False when memory runs out.
bool emitter_shapes_begin_step(const struct emitter_shapes *shapes, const struct scene *scene);
void emitter_shapes_end_step(const struct emitter_shapes *shapes);

// Writes or reads those that the scene alone would not give back. False on failure.
bool emitter_shapes_archive(const struct emitter_shapes *shapes, const struct scene *scene,
                            struct archive *archive, struct error *error);
