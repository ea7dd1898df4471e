#include "daemon/cloth/cast.h"

#include "daemon/geometry/pose.h"
#include "daemon/list.h"

#include <string.h>

// Cloths, pins and obstacles all begin with their names.
static int compare_name(const void *name, const void *member) {
    return strcmp(name, *(const char *const *)member);
}

static void *find_named(const void *members, uint32_t count, const char *name) {
    void *const *found = count ? bsearch(name, members, count, sizeof(void *), compare_name) : NULL;
    return found ? *found : NULL;
}

static bool cast_cloths(struct cast *cast, const struct cast *previous, const struct scene *scene,
                        struct device *device, struct error *error) {
    bool same = scene->cloth_count == previous->cloth_count;
    for (const struct cloth_def *def = scene->cloths; cast->cloth_count < scene->cloth_count; def++) {
        struct cloth *cloth = find_named(previous->cloths, previous->cloth_count, def->name);
        same = same && cloth;
        if (!cloth && !(cloth = cloth_create(device, def, error)))
            return false;
        cloth->users++;
        cast->cloths[cast->cloth_count++] = cloth;
    }
    if (cast->cloth_count == 0)
        return true;
    cast->store = same ? previous->store
                       : node_store_create(device, cast->cloths, scene->cloths, cast->cloth_count, error);
    if (cast->store)
        cast->store->users++;
    return cast->store != NULL;
}

static struct pin *new_pin(struct cast *cast, const struct scene *scene, const struct pin_def *def,
                           struct error *error) {
    struct cloth *cloth = cast->cloths[def->cloth];
    uint32_t first = 0;
    for (uint32_t k = 0; k < def->cloth; k++)
        first += cast->cloths[k]->padded_count;
    struct quad *positions = cast->store->host.base + first;
    if (!cloth->device->type->is_host)
        device_download(cloth->device, positions, cast->store->nodes.base + first,
                        cloth->padded_count * sizeof *positions);
    const struct pose pose = pose_in_world(scene, &def->placement);
    struct pin *pin =
        device_wait(cloth->device, error) ? pin_create(cloth, positions, def, &pose, error) : NULL;
    if (pin)
        pin->age = ++cast->last_pin_age;
    return pin;
}

bool cast_plan_claims(struct cast *cast, struct error *error) {
    free(cast->taken);
    cast->taken = NULL;
    return !cast->store ||
           (RESIZE(cast->pins_by_age, cast->pin_count) && NEW(cast->taken, cast->store->count)) ||
           FAIL_OUT_OF_MEMORY(error);
}

static bool cast_pins(struct cast *cast, const struct cast *previous, const struct scene *scene,
                      struct error *error) {
    bool same = scene->pin_count == previous->pin_count;
    for (const struct pin_def *def = scene->pins; cast->pin_count < scene->pin_count; def++) {
        struct pin *pin = find_named(previous->pins, previous->pin_count, def->name);
        if (!pin || !pin_matches(pin, cast->cloths[def->cloth], def)) {
            same = false;
            if (!(pin = new_pin(cast, scene, def, error)))
                return false;
        }
        pin->users++;
        cast->pins[cast->pin_count++] = pin;
        if (!pin_check_targets(pin, def, error))
            return false;
    }
    return same || cast_plan_claims(cast, error);
}

static bool cast_obstacles(struct cast *cast, const struct cast *previous, const struct scene *scene,
                           struct error *error) {
    for (const struct collider_def *def = scene->colliders; cast->obstacle_count < scene->collider_count;
         def++) {
        if (def->sharp && (def->shape.kind == SHAPE_PLANE || def->shape.inside))
            return FAIL(error, ERROR_INVALID,
                        "a plane or a cavity has no edge to cut with; use a thin box") ||
                   AT_KEY(error, "colliders.%s.sharp", def->name);
        struct obstacle *obstacle = find_named(previous->obstacles, previous->obstacle_count, def->name);
        if (!(obstacle && obstacle_matches(obstacle, def)) &&
            !(obstacle = obstacle_create(scene, def, error)))
            return false;
        obstacle->users++;
        cast->obstacles[cast->obstacle_count++] = obstacle;
    }
    return true;
}

bool cast_create(struct cast *cast, const struct cast *previous, const struct scene *scene,
                 struct device *device, struct error *error) {
    *cast = (struct cast){.last_pin_age = previous->last_pin_age};
    if (!NEW(cast->cloths, scene->cloth_count) || !NEW(cast->pins, scene->pin_count) ||
        !NEW(cast->obstacles, scene->collider_count))
        return FAIL_OUT_OF_MEMORY(error);
    return cast_cloths(cast, previous, scene, device, error) && cast_pins(cast, previous, scene, error) &&
           cast_obstacles(cast, previous, scene, error);
}

static int compare_ages(const void *a, const void *b) {
    return (*(struct pin *const *)a)->age < (*(struct pin *const *)b)->age ? -1 : 1;
}

void cast_take_over(struct cast *cast) {
    node_store_seat(cast->store, cast->cloths, cast->cloth_count);
    if (!cast->pins_by_age)
        return;
    memcpy(cast->pins_by_age, cast->pins, cast->pin_count * sizeof(struct pin *));
    qsort(cast->pins_by_age, cast->pin_count, sizeof(struct pin *), compare_ages);
    for (uint32_t k = 0; k < cast->pin_count; k++)
        pin_claim(cast->pins_by_age[k], cast->taken + cast->pins_by_age[k]->cloth->first);
    for (uint32_t k = 0; k < cast->cloth_count; k++)
        cast->cloths[k]->needs_weighing = true;
}

bool cast_fetch(const struct cast *cast, struct error *error) {
    for (uint32_t k = 0; k < cast->cloth_count; k++)
        cloth_fetch(cast->cloths[k]);
    return device_wait(cast->cloths[0]->device, error);
}

bool cast_reseat(struct cast *cast, const struct scene *scene, struct error *error) {
    struct device *device = cast->cloths[0]->device;
    struct node_store *store =
        node_store_create(device, cast->cloths, scene->cloths, cast->cloth_count, error);
    if (!store)
        return false;
    node_store_destroy(cast->store, device);
    store->users = 1;
    node_store_seat(cast->store = store, cast->cloths, cast->cloth_count);
    return true;
}

void cast_release(struct cast *cast, struct device *device) {
    for (uint32_t k = 0; k < cast->obstacle_count; k++)
        if (--cast->obstacles[k]->users == 0)
            obstacle_destroy(cast->obstacles[k]);
    for (uint32_t k = 0; k < cast->pin_count; k++)
        if (--cast->pins[k]->users == 0)
            pin_destroy(cast->pins[k], device);
    for (uint32_t k = 0; k < cast->cloth_count; k++)
        if (--cast->cloths[k]->users == 0)
            cloth_destroy(cast->cloths[k]);
    if (cast->store && --cast->store->users == 0)
        node_store_destroy(cast->store, device);
    free(cast->cloths);
    free(cast->pins);
    free(cast->obstacles);
    free(cast->pins_by_age);
    free(cast->taken);
    *cast = (struct cast){0};
}
