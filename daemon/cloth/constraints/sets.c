#include "daemon/cloth/constraints/sets.h"

#include <string.h>

// The share of the constraints that get their true stiffness. In an irregular mesh, a hinge that is left soft
// shows as a crease, so more are resolved. A grid's stiffest hinges are only those at its border.
#define RESOLVED_SHARE 0.9
#define RESOLVED_MESH_HINGES 0.97

// Two tasks, of about equal cost, can run at once. One finds the weave and builds the kinds that need it.
enum { WEAVE_TASK, OTHER_TASK, TASK_COUNT };

struct build {
    struct constraint_sets *sets;
    const struct constraint_sets *uncut; // NULL unless the sets are for a part
    struct constraint_builder shared;
    struct time_scale_histogram (*histograms)[MODULUS_COUNT]; // by task; NULL for a part
    bool made[TASK_COUNT];
};

// Drops the constraints whose nodes are all carried by the skin, since they can move nothing. The first
// constraint is always kept, because snapshots leave out an empty list.
static bool drop_idle(struct constraint_draft *draft, const struct cloth *cloth, uint32_t corners) {
    size_t kept = 0;
    for (size_t k = 0; k < draft->constraints.count; k++) {
        bool is_idle = k > 0;
        for (uint32_t corner = 0; corner < corners; corner++)
            is_idle &= cloth_is_carried(cloth, draft->constraints.items[k].nodes[corner]);
        if (!is_idle)
            draft->constraints.items[kept++] = draft->constraints.items[k];
    }
    draft->constraints.count = kept;
    return true;
}

static bool create_set(struct constraint_set *set, const struct constraint_builder *builder) {
    const struct constraint_kind *kind = set->kind;
    struct constraint_draft draft = {0};
    const bool made = (kind->state_bytes == 0 || (set->state = calloc(1, kind->state_bytes))) &&
                      kind->find(&draft, builder) && drop_idle(&draft, builder->cloth, kind->corners) &&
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
    builder.histograms = build->histograms ? build->histograms[task] : NULL;
    bool made = !has_weave || weave_create(&weave, builder.rest, builder.part);
    for (size_t k = 0; made && k < build->sets->count; k++) {
        builder.uncut = build->uncut ? &build->uncut->items[k].list : NULL;
        if (build->sets->items[k].kind->needs_weave == has_weave)
            made = create_set(&build->sets->items[k], &builder);
    }
    weave_release(&weave);
    return made;
}

static void run_tasks(void *context, uint32_t first, uint32_t end) {
    struct build *build = context;
    for (uint32_t task = first; task < end; task++)
        build->made[task] = run_task(build, task);
}

static bool build_sets(struct build *build) {
    struct constraint_sets *sets = build->sets;
    if (!NEW(sets->items, constraint_kind_count))
        return false;
    sets->count = constraint_kind_count;
    for (size_t k = 0; k < sets->count; k++)
        sets->items[k].kind = constraint_kinds[k];
    device_spread_making(build->shared.cloth->device, run_tasks, build, TASK_COUNT,
                         100 * (float)build->shared.part->triangles.count);
    return build->made[WEAVE_TASK] && build->made[OTHER_TASK];
}

bool constraint_sets_create(struct constraint_sets *sets, const struct cloth *cloth,
                            const struct rest_mesh *uncut, const struct simd_layout *layout,
                            double unit_seconds[MODULUS_COUNT]) {
    struct time_scale_histogram(*histograms)[MODULUS_COUNT];
    if (!NEW(histograms, TASK_COUNT))
        return false;
    const struct mesh_part whole = mesh_part_whole(&uncut->mesh);
    const bool made = build_sets(
        &(struct build){.sets = sets,
                        .shared = {.cloth = cloth, .rest = uncut, .part = &whole, .layout = layout},
                        .histograms = histograms});
    for (int id = 0; id < MODULUS_COUNT; id++) {
        time_scale_merge(&histograms[WEAVE_TASK][id], &histograms[OTHER_TASK][id]);
        unit_seconds[id] =
            time_scale_seconds(&histograms[WEAVE_TASK][id],
                               id == BEND && !uncut->grid[0] ? RESOLVED_MESH_HINGES : RESOLVED_SHARE);
    }
    free(histograms);
    return made;
}

bool constraint_sets_create_part(struct constraint_sets *sets, const struct cloth *cloth,
                                 const struct mesh_part *part, const struct constraint_sets *uncut) {
    return build_sets(&(struct build){
        .sets = sets, .uncut = uncut, .shared = {.cloth = cloth, .rest = &cloth->rest, .part = part}});
}

static float raised(float factor, int power) {
    return power == 0 ? 1 : power < 0 ? 1 / raised(factor, -power) : factor * raised(factor, power - 1);
}

static void paint_slot(const struct constraint_set *set, const struct cloth *cloth, uint32_t slot,
                       char *blocks) {
    const struct mesh *mesh = &cloth->rest.mesh;
    const uint32_t source = set->list.sources[slot];
    const bool is_side = set->kind->unit == BY_SIDE;
    const uint32_t ends[2] = {is_side ? mesh_node(mesh, source, 1) : 0,
                              is_side ? mesh_node(mesh, source, 2) : 0};
    const uint32_t *nodes = is_side ? ends : mesh->triangles[source];
    const float shrink = paint_over(&cloth->paint, PAINT_SHRINK, nodes, is_side ? 2 : 3);
    for (const struct painted_rows *rows = set->kind->painted_rows;
         rows < set->kind->painted_rows + MAX_PAINTED_ROWS; rows++) {
        const float factor =
            raised(paint_over(&cloth->paint, rows->paint, nodes, is_side ? 2 : 3), rows->power) *
            raised(shrink, rows->shrink_power);
        const size_t first = (size_t)(slot / MAX_LANES) * set->list.block_bytes + rows->offset;
        const float_row *plain = (const float_row *)((const char *)set->plain_blocks + first);
        for (size_t row = 0; row < rows->count; row++)
            ((float_row *)(blocks + first))[row][slot % MAX_LANES] = plain[row][slot % MAX_LANES] * factor;
    }
}

// The blocks also hold the dashpots' state, so they are painted in place.
static bool paint_set(struct constraint_set *set, const struct cloth *cloth, struct error *error) {
    const uint32_t slots = constraint_list_slot_count(&set->list);
    const size_t bytes = (size_t)(slots / MAX_LANES) * set->list.block_bytes;
    const bool is_first = !set->plain_blocks;
    if (slots == 0)
        return true;
    if (is_first && !(set->plain_blocks = aligned_alloc(sizeof(float_row), bytes)))
        return FAIL_OUT_OF_MEMORY(error);
    char *blocks = device_map(cloth->device, set->list.blocks, bytes, error);
    if (!blocks)
        return false;
    if (is_first)
        memcpy(set->plain_blocks, blocks, bytes);
    for (uint32_t slot = 0; slot < slots; slot++)
        if (set->list.sources[slot] != NO_INDEX)
            paint_slot(set, cloth, slot, blocks);
    device_unmap(cloth->device, set->list.blocks, blocks, bytes);
    return true;
}

bool constraint_sets_paint(const struct constraint_sets *sets, const struct cloth *cloth,
                           struct error *error) {
    EACH_SET (set, sets)
        if (!paint_set(set, cloth, error))
            return false;
    return true;
}

void constraint_sets_release(struct constraint_sets *sets, struct device *device) {
    EACH_SET (set, sets) {
        constraint_list_release(&set->list, device);
        free(set->state);
        free(set->plain_blocks);
    }
    free(sets->items);
}
