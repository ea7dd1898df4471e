#include "daemon/scene/tool_rules.h"

static bool check_collider(const struct collider_def *def, struct error *error) {
    if (def->shape.kind == SHAPE_NONE && !def->pivot)
        return FAIL(error, ERROR_INVALID, "a collider that is no pivot needs a shape") ||
               AT_KEY(error, "colliders.%s.pivot", def->name);
    if (def->pivot && (def->sharp || def->shape.inside))
        return FAIL(error, ERROR_INVALID, "a pivot has no shape") ||
               AT_KEY(error, "colliders.%s.%s", def->name, def->sharp ? "sharp" : "inside");
    return true;
}

static bool find_blades(const struct scene *scene, struct scissors_def *def, struct error *error) {
    const char **names = def->blades.items;
    if (def->blades.count != 2 || strcmp(names[0], names[1]) == 0)
        return FAIL(error, ERROR_INVALID, "scissors have two different colliders as their blades") ||
               AT_KEY(error, "scissors.%s.blades", def->name);
    for (int k = 0; k < 2; k++) {
        const struct collider_def *blade = scene_find_collider(scene, names[k]);
        const char *fault = blade->pivot                                              ? "is a pivot"
                            : blade->shape.kind == SHAPE_PLANE || blade->shape.inside ? "has no edge"
                            : blade->sharp ? "is sharp, and so would cut by itself"
                                           : NULL;
        if (fault)
            return FAIL(error, ERROR_INVALID, "\"%s\" %s", blade->name, fault) ||
                   AT_KEY(error, "scissors.%s.blades", def->name);
        def->colliders[k] = (uint32_t)(blade - scene->colliders);
    }
    return true;
}

bool tool_rules_apply(struct scene *scene, struct error *error) {
    uint32_t bodies = 0;
    for (const struct collider_def *def = scene->colliders; def < scene->colliders + scene->collider_count;
         def++) {
        if (!check_collider(def, error))
            return false;
        if ((bodies += collider_def_is_root(def)) > MAX_BODIES)
            return FAIL(error, ERROR_LIMIT, "at most %d colliders may have a mass or a drive", MAX_BODIES) ||
                   AT_KEY(error, "colliders.%s", def->name);
    }
    if (scene->scissors_count > MAX_SCISSORS)
        return FAIL(error, ERROR_LIMIT, "a world may have at most %d scissors", MAX_SCISSORS) ||
               AT_KEY(error, "scissors");
    for (uint32_t k = 0; k < scene->scissors_count; k++)
        if (!find_blades(scene, &scene->scissors[k], error))
            return false;
    return true;
}
