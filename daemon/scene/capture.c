#include "daemon/scene/capture.h"

#include "daemon/geometry/pose.h"

static bool is_captured(const struct collider_def *def, const struct value *change) {
    return def && collider_def_is_free(def) && def->placement.is_simulated && change->kind == VALUE_MAP &&
           (value_get(change, "drive") || (value_find(change, "mass") >= 0 && !value_get(change, "mass")));
}

static struct value *pose_patch(const struct scene *scene, const struct placement *placement) {
    const struct pose parent = placement->parent < 0
                                   ? pose_identity
                                   : pose_in_world(scene, &scene->colliders[placement->parent].placement);
    const struct pose back = pose_inverse(&parent), local = pose_compose(&back, &placement->real);
    return value_collect(VALUE_MAP,
                         (struct member[]){{"position", value_numbers(local.position, 3)},
                                           {"rotation", value_numbers(local.rotation, 4)}},
                         2);
}

bool capture_poses(const struct scene *scene, const struct value *patch, struct value **poses) {
    const struct value *colliders = value_get(patch, "colliders");
    struct member members[MAX_BODIES];
    uint32_t count = 0;
    for (uint32_t k = 0; colliders && k < colliders->count; k++) {
        const struct collider_def *def = scene_find_collider(scene, colliders->members[k].name);
        if (is_captured(def, colliders->members[k].value))
            members[count++] =
                (struct member){colliders->members[k].name, pose_patch(scene, &def->placement)};
    }
    *poses = count ? value_with(NULL, "colliders", value_collect(VALUE_MAP, members, count)) : NULL;
    return count == 0 || *poses;
}
