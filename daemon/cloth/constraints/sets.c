#include "daemon/cloth/constraints/sets.h"

// Two tasks, of about equal cost, can run at once. One finds the weave and builds the kinds that need it.
enum { WEAVE_TASK, OTHER_TASK, TASK_COUNT };

struct build {
    struct constraint_sets *sets;
    struct constraint_builder shared;
    struct time_scale_histogram histograms[TASK_COUNT][MODULUS_COUNT];
    bool made[TASK_COUNT];
};

static bool create_set(struct constraint_set *set, const struct constraint_builder *builder) {
    const struct constraint_kind *kind = set->kind;
    struct constraint_draft draft = {0};
    const bool made = (kind->state_bytes == 0 || (set->state = calloc(1, kind->state_bytes))) &&
                      kind->find(&draft, builder) &&
                      constraint_list_lay_out(&set->list, &draft, builder->cloth, builder->layout,
                                              kind->corners, kind->block_bytes) &&
                      kind->fill(&draft, &set->list, builder) &&
                      constraint_list_upload(&set->list, &draft, builder->cloth->device);
    constraint_draft_release(&draft);
    return made;
}

static bool run_task(struct build *build, uint32_t task) {
    const bool has_weave = task == WEAVE_TASK;
    struct weave weave = {0};
    struct constraint_builder builder = build->shared;
    builder.weave = has_weave ? &weave : NULL;
    builder.histograms = build->histograms[task];
    bool made = !has_weave || weave_create(&weave, &builder.cloth->rest);
    EACH_SET (set, build->sets)
        if (made && set->kind->needs_weave == has_weave)
            made = create_set(set, &builder);
    weave_release(&weave);
    return made;
}

static void run_tasks(void *context, uint32_t first, uint32_t end) {
    struct build *build = context;
    for (uint32_t task = first; task < end; task++)
        build->made[task] = run_task(build, task);
}

bool constraint_sets_create(struct constraint_sets *sets, const struct cloth *cloth,
                            const struct simd_layout *layout, const struct constraint_sets *uncut) {
    if (!NEW(sets->items, constraint_kind_count))
        return false;
    sets->count = constraint_kind_count;
    for (size_t k = 0; k < sets->count; k++)
        sets->items[k].kind = constraint_kinds[k];
    struct build build = {.sets = sets,
                          .shared = {.cloth = cloth, .layout = layout, .is_recut = uncut != NULL}};
    device_spread_making(cloth->device, run_tasks, &build, TASK_COUNT, 400 * (float)cloth->padded_count);
    for (int id = 0; id < MODULUS_COUNT; id++) {
        struct time_scale_histogram *histogram = &build.histograms[WEAVE_TASK][id];
        time_scale_merge(histogram, &build.histograms[OTHER_TASK][id]);
        sets->unit_seconds[id] = uncut ? uncut->unit_seconds[id] : time_scale_seconds(histogram);
    }
    return build.made[WEAVE_TASK] && build.made[OTHER_TASK];
}

void constraint_sets_release(struct constraint_sets *sets, struct device *device) {
    EACH_SET (set, sets) {
        constraint_list_release(&set->list, device);
        free(set->state);
    }
    free(sets->items);
}
