#include "daemon/smoke/boundaries/colliders.h"

#include "daemon/geometry/pose.h"
#include "daemon/geometry/shape.h"

#include <stdlib.h>
#include <string.h>

static size_t vertex_bytes(const struct shape_def *shape) {
    return shape->kind == SHAPE_MESH ? 2 * sizeof(coords) * shape->mesh.positions.rows : 0;
}

size_t colliders_footprint(const struct scene *scene) {
    size_t bytes = 2 * sizeof(struct tracked_collider) * scene->collider_count;
    for (uint32_t k = 0; k < scene->collider_count; k++)
        bytes += vertex_bytes(&scene->colliders[k].shape) + facets_footprint(&scene->colliders[k].shape.mesh);
    return bytes;
}

// Whether one shape can turn into the other during a step.
static bool is_same_kind(const struct shape_def *a, const struct shape_def *b) {
    return a->kind == b->kind && a->inside == b->inside && vertex_bytes(a) == vertex_bytes(b);
}

static bool is_at(const struct scene *scene, uint32_t index, const struct shape_def *shape,
                  const struct pose *pose) {
    const struct collider_def *def = &scene->colliders[index];
    const struct pose placed = pose_in_world(scene, &def->placement);
    return pose_equal(&placed, pose) && shape_equal(&def->shape, shape);
}

// The shape goes to whichever half of the vertices the last one does not use.
static void place(struct tracked_collider *collider, const struct scene *scene, uint32_t index) {
    const struct collider_def *def = &scene->colliders[index];
    coords *vertices = collider->vertices;
    if (vertices && collider->shape.vertices == vertices)
        vertices += def->shape.mesh.positions.rows;
    collider->is_displaced = false;
    collider->def = def->shape;
    collider->pose = pose_in_world(scene, &def->placement);
    collider->last_shape = collider->shape;
    collider->shape = grid_shape_place(&scene->smoke, &def->shape, &collider->pose, vertices);
}

bool colliders_prepare(struct colliders *next, const struct colliders *current, const struct scene *scene) {
    *next = (struct colliders){.items = calloc(scene->collider_count + 1, sizeof *next->items)};
    if (!next->items)
        return false;
    for (uint32_t earlier = 0; next->count < scene->collider_count; next->count++) {
        const struct collider_def *def = &scene->colliders[next->count];
        struct tracked_collider *collider = &next->items[next->count];
        while (earlier < current->count && strcmp(current->items[earlier].name, def->name) < 0)
            earlier++;
        const bool is_known = earlier < current->count &&
                              strcmp(current->items[earlier].name, def->name) == 0 &&
                              is_same_kind(&current->items[earlier].def, &def->shape);
        memcpy(collider->name, def->name, NAME_SIZE);
        collider->earlier = is_known ? (int32_t)earlier : -1;
        if (!is_known && vertex_bytes(&def->shape) &&
            !(collider->vertices = malloc(vertex_bytes(&def->shape))))
            return false;
    }
    return true;
}

void colliders_commit(struct colliders *current, struct colliders *next, const struct scene *previous,
                      const struct scene *scene, bool teleport) {
    next->fixed_changed = current->fixed_changed || next->count != current->count;
    for (uint32_t k = 0; k < next->count; k++) {
        struct tracked_collider *collider = &next->items[k];
        const int32_t earlier = collider->earlier;
        if (earlier >= 0) {
            *collider = current->items[earlier];
            current->items[earlier] = (struct tracked_collider){0};
            const struct pose pose = pose_in_world(scene, &scene->colliders[k].placement);
            if (!teleport || is_at(previous, (uint32_t)earlier, &scene->colliders[k].shape, &pose))
                continue;
        }
        place(collider, scene, k);
        next->fixed_changed = true;
    }
    colliders_free(current);
    *current = *next;
    *next = (struct colliders){0};
}

void colliders_free(struct colliders *colliders) {
    for (uint32_t k = 0; k < colliders->count; k++) {
        free(colliders->items[k].vertices);
        facets_free(&colliders->items[k].facets);
    }
    free(colliders->items);
    *colliders = (struct colliders){0};
}

bool colliders_will_move(const struct colliders *colliders, const struct scene *scene, uint32_t index) {
    const struct tracked_collider *collider = &colliders->items[index];
    return collider->is_displaced || !is_at(scene, index, &collider->def, &collider->pose);
}

bool colliders_advance(struct colliders *colliders, const struct scene *scene, struct obstacles *obstacles,
                       const struct air *air, bool *changed) {
    for (uint32_t k = 0; k < colliders->count; k++) {
        struct tracked_collider *collider = &colliders->items[k];
        const bool moves = colliders_will_move(colliders, scene, k);
        if (moves)
            place(collider, scene, k);
        if (!grid_shape_cover(&collider->shape, &scene->colliders[k].shape, &collider->facets))
            return false;
        colliders->fixed_changed |= moves != collider->is_moving;
        collider->is_moving = moves;
        *changed |= moves;
    }
    if (!colliders->fixed_changed)
        return true;
    obstacles_clear_fixed(obstacles, air);
    for (uint32_t k = 0; k < colliders->count; k++)
        if (!colliders->items[k].is_moving)
            obstacles_add_fixed(obstacles, air, &colliders->items[k].shape);
    colliders->fixed_changed = false;
    return *changed = true;
}

void colliders_add_moving(const struct colliders *colliders, struct obstacles *obstacles,
                          const struct air *air) {
    for (uint32_t k = 0; k < colliders->count; k++)
        if (colliders->items[k].is_moving)
            obstacles_add_moving(obstacles, air, &colliders->items[k].last_shape, &colliders->items[k].shape,
                                 false);
}
