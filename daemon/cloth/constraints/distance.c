// Distance constraints on the sides of cells. The warp and the weft are a kind each, with a modulus each.
#include "daemon/cloth/constraints/kinds.h"
#include "kernels/list.h"

#include <assert.h>

// See time_scale_add(). These constraints carry their load in series, where the correction for the sweep's
// compliance is exact, so nearly all of the compliance may be used.
#define COMPLIANCE_SHARE 0.95f

struct distance_state {
    // The parameters for which the blocks' coefficients were last precomputed.
    struct modulus stretch;
    float buckling;
};

static bool find_edges(struct constraint_draft *draft, const struct constraint_builder *builder,
                       enum modulus_id axis) {
    const struct mesh *mesh = &builder->rest->mesh;
    EACH_INDEX (k, &builder->part->edges) {
        const struct edge *edge = &mesh->edges[k];
        // The lower node comes first, so that a grid's constraints have one shape and fill batches.
        const bool descends = edge->nodes[0] > edge->nodes[1];
        const struct constraint distance = {{edge->nodes[descends], edge->nodes[!descends]},
                                            .source = edge->sides[0]};
        if (builder->weave->edge_area[k][axis] > 0 && !LIST_APPEND(&draft->constraints, distance))
            return false;
    }
    return true;
}

static void fill_edges(struct constraint_draft *draft, const struct constraint_builder *builder,
                       enum modulus_id axis) {
    const struct rest_mesh *rest = builder->rest;
    for (size_t k = 0; k < draft->constraints.count; k++) {
        const uint32_t *nodes = draft->constraints.items[k].nodes, side = draft->constraints.items[k].source;
        struct distance_block *block = (struct distance_block *)draft->blocks + draft->slots[k] / MAX_LANES;
        const uint32_t lane = draft->slots[k] % MAX_LANES;
        const float length = point_length(rest_mesh_span(rest, nodes[0], nodes[1]));
        const float area = builder->weave->edge_area[rest->mesh.triangle_edges[side / 3][side % 3]][axis];
        assert(area > 0);
        block->rest_length[lane] = length;
        block->unit_stiffness[lane] = area / (length * length);
        if (builder->histograms)
            time_scale_add(&builder->histograms[axis], 1 / rest->area[nodes[0]] + 1 / rest->area[nodes[1]],
                           block->unit_stiffness[lane], COMPLIANCE_SHARE);
    }
}

static void precompute(struct constraint_set *set, const struct sweep_context *context, bool masses_changed,
                       enum modulus_id axis) {
    struct distance_state *state = set->state;
    const struct modulus stretch = damped_modulus(context, context->cloth->fabric.stretch[axis]);
    const float buckling = (float)(M_PI * M_PI * context->cloth->fabric.bend) /
                           (context->sweep.per_second * context->sweep.per_second);
    if (!masses_changed && state->buckling == buckling && state->stretch.stiffness == stretch.stiffness &&
        state->stretch.damping == stretch.damping)
        return;
    const struct range slots = {(int32_t)constraint_list_slot_count(&set->list), 1, 1, .item_ns = 2};
    DEVICE_RUN(context->cloth->device, precompute_distances, slots, context->sweep, set->list.table,
               set->list.blocks, stretch, buckling);
    *state = (struct distance_state){stretch, buckling};
}

static void sweep_distances(const struct constraint_set *set, const struct sweep_context *context) {
    const float item_ns = is_batched(&context->sweep) ? 1.2f : 2.5f;
    EACH_PASS (pass, &set->list, context->is_reversed)
        DEVICE_RUN_TILES(context->cloth->device, solve_distances, pass.tiles, item_ns, context->sweep,
                         pass.table, pass.blocks);
}

static bool find_warp(struct constraint_draft *draft, const struct constraint_builder *builder) {
    return find_edges(draft, builder, WARP);
}

static bool fill_warp(struct constraint_draft *draft, const struct constraint_list *list,
                      const struct constraint_builder *builder) {
    (void)list;
    fill_edges(draft, builder, WARP);
    return true;
}

static double warp_time_scale(const struct time_scale_inputs *inputs) {
    return in_plane_time_scale(inputs, WARP);
}

static void prepare_warp(struct constraint_set *set, const struct sweep_context *context,
                         bool masses_changed) {
    precompute(set, context, masses_changed, WARP);
}

const struct constraint_kind warp_distance_kind = {
    .schedule = EVERY_SUBSTEP,
    .corners = 2,
    .block_bytes = sizeof(struct distance_block),
    .unit = BY_SIDE,
    .state_bytes = sizeof(struct distance_state),
    .needs_weave = true,
    .find = find_warp,
    .fill = fill_warp,
    .time_scale = warp_time_scale,
    .prepare = prepare_warp,
    .sweep = sweep_distances,
    .painted_rows = {{offsetof(struct distance_block, unit_stiffness), 1, PAINT_STRETCH, .power = 1},
                     {offsetof(struct distance_block, rest_length), 1, .shrink_power = 1}},
    .snapshot_arrays = {{"warp_thread_strains", offsetof(struct distance_block, dashpot_strain)}},
};

static bool find_weft(struct constraint_draft *draft, const struct constraint_builder *builder) {
    return find_edges(draft, builder, WEFT);
}

static bool fill_weft(struct constraint_draft *draft, const struct constraint_list *list,
                      const struct constraint_builder *builder) {
    (void)list;
    fill_edges(draft, builder, WEFT);
    return true;
}

static double weft_time_scale(const struct time_scale_inputs *inputs) {
    return in_plane_time_scale(inputs, WEFT);
}

static void prepare_weft(struct constraint_set *set, const struct sweep_context *context,
                         bool masses_changed) {
    precompute(set, context, masses_changed, WEFT);
}

const struct constraint_kind weft_distance_kind = {
    .schedule = EVERY_SUBSTEP,
    .corners = 2,
    .block_bytes = sizeof(struct distance_block),
    .unit = BY_SIDE,
    .state_bytes = sizeof(struct distance_state),
    .needs_weave = true,
    .find = find_weft,
    .fill = fill_weft,
    .time_scale = weft_time_scale,
    .prepare = prepare_weft,
    .sweep = sweep_distances,
    .painted_rows = {{offsetof(struct distance_block, unit_stiffness), 1, PAINT_STRETCH, .power = 1},
                     {offsetof(struct distance_block, rest_length), 1, .shrink_power = 1}},
    .snapshot_arrays = {{"weft_thread_strains", offsetof(struct distance_block, dashpot_strain)}},
};
