// One shear constraint for each cell of the weave.
#include "daemon/cloth/constraints/kinds.h"
#include "kernels/list.h"

// See time_scale_add(). Cells also carry load in parallel, and soften by about the square of this share.
#define COMPLIANCE_SHARE 0.3f

static bool find_cells(struct constraint_draft *draft, const struct constraint_builder *builder) {
    for (size_t k = 0; k < builder->weave->cells.count; k++)
        if (!LIST_APPEND(&draft->constraints, builder->weave->cells.items[k]))
            return false;
    return true;
}

static bool fill_cells(struct constraint_draft *draft, const struct constraint_list *list,
                       const struct constraint_builder *builder) {
    (void)list;
    const struct rest_mesh *rest = builder->rest;
    for (size_t k = 0; k < draft->constraints.count; k++) {
        const uint32_t *nodes = draft->constraints.items[k].nodes, lane = draft->slots[k] % MAX_LANES;
        struct cell_block *block = (struct cell_block *)draft->blocks + draft->slots[k] / MAX_LANES;
        const point warp = rest_mesh_span(rest, nodes[0], nodes[1]),
                    weft = rest_mesh_span(rest, nodes[0], nodes[2]);
        const point diagonal = rest_mesh_span(rest, nodes[0], nodes[3]);
        const float scale = block->scale[lane] = 1 / (2 * point_length(warp) * point_length(weft));
        block->rest_shear[lane] =
            (point_dot(warp, weft) + point_dot(weft - diagonal, warp - diagonal)) * scale;
        block->unit_stiffness[lane] = point_length(point_cross(warp, weft));
        if (!builder->histograms)
            continue;
        float inverse_area = 0;
        for (int corner = 0; corner < 4; corner++)
            inverse_area += 1 / rest->area[nodes[corner]];
        time_scale_add(&builder->histograms[SHEAR],
                       scale * scale * point_dot(diagonal, diagonal) * inverse_area,
                       block->unit_stiffness[lane], COMPLIANCE_SHARE);
    }
    return true;
}

static double cell_time_scale(const struct time_scale_inputs *inputs) {
    return in_plane_time_scale(inputs, SHEAR);
}

static void sweep_cells(const struct constraint_set *set, const struct sweep_context *context) {
    const struct modulus shear = damped_modulus(context, context->cloth->fabric.shear);
    EACH_PASS (pass, &set->list, context->is_reversed)
        DEVICE_RUN_TILES(context->cloth->device, solve_cell_shear, pass.tiles, 4, context->sweep, pass.table,
                         pass.blocks, shear);
}

const struct constraint_kind cell_shear_kind = {
    .schedule = AS_NEEDED,
    .corners = 4,
    .block_bytes = sizeof(struct cell_block),
    .unit = BY_TRIANGLE,
    .needs_weave = true,
    .find = find_cells,
    .fill = fill_cells,
    .time_scale = cell_time_scale,
    .sweep = sweep_cells,
    .painted_rows = {{offsetof(struct cell_block, unit_stiffness), 1, PAINT_SHEAR, .power = 1,
                      .shrink_power = 2},
                     {offsetof(struct cell_block, scale), 1, .shrink_power = -2}},
    .snapshot_arrays = {{"cell_shears", offsetof(struct cell_block, dashpot_strain)}},
};
