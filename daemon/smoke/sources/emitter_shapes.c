#include "daemon/smoke/sources/emitter_shapes.h"

#include "daemon/geometry/pose.h"
#include "daemon/geometry/saving.h"
#include "daemon/list.h"

#include <string.h>

static struct collider_def as_collider(const struct emitter_def *emitter) {
    struct collider_def def = {.shape = emitter->shape, .placement = emitter->placement};
    memcpy(def.name, emitter->name, NAME_SIZE);
    return def;
}

size_t emitter_shapes_footprint(const struct scene *scene) {
    size_t bytes = 0;
    for (uint32_t k = 0; k < scene->emitter_count; k++)
        bytes += collider_footprint(&scene->emitters[k].shape);
    return bytes;
}

bool emitter_shapes_prepare(struct emitter_shapes *next, const struct emitter_shapes *current,
                            const struct scene *scene) {
    *next = (struct emitter_shapes){0};
    if (!NEW(next->items, scene->emitter_count))
        return false;
    for (uint32_t earlier = 0; next->count < scene->emitter_count; next->count++) {
        const struct collider_def def = as_collider(&scene->emitters[next->count]);
        while (earlier < current->count && strcmp(current->items[earlier]->name, def.name) < 0)
            earlier++;
        struct collider *shape = earlier < current->count ? current->items[earlier] : NULL;
        if (!shape || strcmp(shape->name, def.name) != 0 || !collider_matches(shape, &def))
            shape = collider_create(scene, &def, &(struct error){0});
        if (!shape)
            return false;
        shape->users++;
        next->items[next->count] = shape;
    }
    return true;
}

static void teleport_changed(const struct emitter_shapes *shapes, const struct scene *previous,
                             const struct scene *scene) {
    const struct emitter_def *old = previous->emitters, *end = old + previous->emitter_count;
    for (uint32_t k = 0; k < shapes->count; k++) {
        const struct collider_def def = as_collider(&scene->emitters[k]);
        while (old < end && strcmp(old->name, def.name) < 0)
            old++;
        if (old == end || strcmp(old->name, def.name) != 0)
            continue;
        const struct pose from = pose_in_world(previous, &old->placement),
                          to = pose_in_world(scene, &def.placement);
        if (!pose_equal(&from, &to) || !shape_equal(&old->shape, &def.shape))
            collider_teleport(shapes->items[k], &def, &to);
    }
}

void emitter_shapes_commit(struct emitter_shapes *current, struct emitter_shapes *next,
                           const struct scene *previous, const struct scene *scene, bool teleport) {
    SWAP(*current, *next);
    emitter_shapes_free(next);
    if (teleport && previous && previous->emitter_count > 0)
        teleport_changed(current, previous, scene);
}

void emitter_shapes_free(struct emitter_shapes *shapes) {
    for (uint32_t k = 0; k < shapes->count; k++)
        if (--shapes->items[k]->users == 0)
            collider_destroy(shapes->items[k]);
    free((void *)shapes->items);
    *shapes = (struct emitter_shapes){0};
}

bool emitter_shapes_begin_step(const struct emitter_shapes *shapes, const struct scene *scene) {
    for (uint32_t k = 0; k < shapes->count; k++) {
        const struct collider_def def = as_collider(&scene->emitters[k]);
        if (!collider_begin_step(shapes->items[k], scene, &def))
            return false;
    }
    return true;
}

void emitter_shapes_end_step(const struct emitter_shapes *shapes) {
    for (uint32_t k = 0; k < shapes->count; k++)
        collider_end_step(shapes->items[k]);
}

// A mesh's welds depend on how it has deformed.
static bool is_as_new(const struct collider *shape, const struct scene *scene,
                      const struct emitter_def *def) {
    const struct pose pose = pose_in_world(scene, &def->placement);
    return def->shape.kind != SHAPE_MESH && !shape->may_differ && pose_equal(&shape->poses[0], &pose) &&
           shape_equal(&shape->shape, &def->shape);
}

bool emitter_shapes_archive(const struct emitter_shapes *shapes, const struct scene *scene,
                            struct archive *archive, struct error *error) {
    for (uint32_t k = 0; k < shapes->count; k++) {
        archive_enter(archive, "emitters.%s", shapes->items[k]->name);
        const bool is_stored = archive_is_reading(archive)
                                   ? archive_has(archive, "position")
                                   : !is_as_new(shapes->items[k], scene, &scene->emitters[k]);
        if (is_stored && !collider_archive(shapes->items[k], "emitters", archive, error))
            return false;
    }
    return true;
}
