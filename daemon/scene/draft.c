#include "daemon/scene/draft.h"

#include "daemon/scene/capture.h"
#include "daemon/scene/resolve.h"
#include "daemon/scene/tree/merge.h"

#include <math.h>
#include <stdlib.h>

static bool follow(struct draft *draft, const struct draft *base, struct value *patch, uint64_t step,
                   double ramp_steps, struct error *error) {
    if (!resolve_check_fixed(&base->scene, &draft->scene, error))
        return false;
    if (value_find(patch, "paused") < 0) // pause, resume and step write to the scene alone
        draft->scene.paused = base->scene.paused;
    const struct value *colliders = value_get(patch, "colliders");
    for (uint32_t k = 0; colliders && k < colliders->count; k++) {
        const struct member *member = &colliders->members[k];
        struct collider_def *def = scene_find_collider(&draft->scene, member->name);
        if (def)
            def->placement.is_patched =
                value_get(member->value, "position") || value_get(member->value, "rotation");
    }
    const struct ramp_span span = {step, ramp_steps};
    if (!ramps_carry(&draft->ramps, &base->ramps, draft->tree, &draft->scene) ||
        !ramps_start(&draft->ramps, patch, span, base->tree, &base->scene, &draft->scene))
        return FAIL_OUT_OF_MEMORY(error);
    return true;
}

static struct array view_of(const struct value *array) {
    return array ? value_view(array) : (struct array){0};
}

static void take_states(struct scene *scene, const struct value *patch) {
    const struct value *cloths = value_get(patch, "cloths");
    for (uint32_t k = 0; k < scene->cloth_count; k++) {
        const struct value *state = value_get(value_get(cloths, scene->cloths[k].name), "state");
        scene->cloths[k].state = (struct cloth_state){view_of(value_get(state, "positions")),
                                                      view_of(value_get(state, "velocities"))};
    }
}

bool draft_forget_states(struct draft *draft) {
    const bool had_any = scene_sets_state(&draft->scene);
    take_states(&draft->scene, NULL);
    return had_any;
}

static struct draft *create(const struct draft *base, struct value *patch, uint64_t step, double ramp_steps,
                            bool teleport, struct error *error) {
    struct draft *draft = calloc(1, sizeof *draft);
    if (!draft || !(draft->tree = merge_patch(base ? base->tree : NULL, patch)))
        error_set(error, ERROR_LIMIT, "out of memory");
    else if (resolve_scene(draft->tree, base ? base->tree : NULL, &draft->scene, error) &&
             (!base || follow(draft, base, patch, step, ramp_steps, error)) &&
             animation_follow(&draft->animation, &draft->scene, draft->tree, base ? &base->animation : NULL,
                              base ? &base->scene : NULL, teleport, error)) {
        take_states(&draft->scene, patch);
        return draft;
    }
    draft_destroy(draft);
    return NULL;
}

struct draft *draft_create(const struct draft *base, struct value *patch, uint64_t step, double ramp_steps,
                           bool teleport, struct error *error) {
    struct value *poses = NULL;
    if (base && !capture_poses(&base->scene, patch, &poses)) {
        error_set(error, ERROR_LIMIT, "out of memory");
        return NULL;
    }
    if (!poses)
        return create(base, patch, step, ramp_steps, teleport, error);
    struct draft *posed = create(base, poses, step, 0, false, error),
                 *draft = posed ? create(posed, patch, step, ramp_steps, teleport, error) : NULL;
    draft_destroy(posed);
    value_release(poses);
    return draft;
}

void draft_destroy(struct draft *draft) {
    if (!draft)
        return;
    animation_release(&draft->animation);
    ramps_release(&draft->ramps);
    resolve_release(&draft->scene);
    value_release(draft->tree);
    free(draft);
}

struct value *draft_current_tree(struct draft *draft) {
    struct value *tree = ramps_fold(&draft->ramps, draft->tree);
    if (!tree || (value_get_number(tree, "paused") != 0) == draft->scene.paused)
        return tree;
    struct value *current = value_with(tree, "paused", value_scalar(VALUE_BOOL, draft->scene.paused));
    value_release(tree);
    return current;
}
