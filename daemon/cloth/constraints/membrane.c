// Stretch and shear on each triangle that is not part of a cell.
#include "daemon/cloth/constraints/kinds.h"
#include "kernels/list.h"

// See time_scale_add(). Triangles also carry load in parallel, so the share for stretch is about the one at
// which residual_share() reaches zero. Shear softens more for the same share, and has a smaller one.
#define STRETCH_COMPLIANCE_SHARE 0.725f
#define SHEAR_COMPLIANCE_SHARE 0.6f

// Visits the triangles in the order of the edges, which are sorted by their nodes, so that consecutive
// constraints use nodes that are near in memory.
static bool find_triangles(struct constraint_draft *draft, const struct constraint_builder *builder) {
    const struct mesh *mesh = &builder->rest->mesh;
    EACH_INDEX (edge, &builder->part->edges)
        for (int half = 0; half < 2; half++) {
            const uint32_t side = mesh->edges[edge].sides[half];
            if (side == NO_INDEX || side % 3 != 0 || !mesh_part_has(builder->part, side / 3) ||
                builder->weave->partners[side / 3] != NO_INDEX)
                continue;
            const uint32_t *nodes = mesh->triangles[side / 3];
            if (!LIST_APPEND(&draft->constraints,
                             (struct constraint){{nodes[0], nodes[1], nodes[2]}, .source = side / 3}))
                return false;
        }
    return true;
}

static void count_time_scales(struct time_scale_histogram *histograms, const struct rest_mesh *rest,
                              const uint32_t nodes[3], float weights[2][2], float area) {
    const point inverse_area = {1 / rest->area[nodes[0]], 1 / rest->area[nodes[1]], 1 / rest->area[nodes[2]]};
    float inverse_effective_mass[2];
    for (int axis = WARP; axis <= WEFT; axis++) {
        const point by_corner = {-weights[axis][0] - weights[axis][1], weights[axis][0], weights[axis][1]};
        inverse_effective_mass[axis] = point_dot(by_corner * by_corner, inverse_area);
        time_scale_add(&histograms[axis], inverse_effective_mass[axis], area, STRETCH_COMPLIANCE_SHARE);
    }
    time_scale_add(&histograms[SHEAR], inverse_effective_mass[WARP] + inverse_effective_mass[WEFT], area,
                   SHEAR_COMPLIANCE_SHARE);
}

static bool fill_triangles(struct constraint_draft *draft, const struct constraint_list *list,
                           const struct constraint_builder *builder) {
    (void)list;
    const struct rest_mesh *rest = builder->rest;
    for (size_t k = 0; k < draft->constraints.count; k++) {
        const uint32_t triangle = draft->constraints.items[k].source, lane = draft->slots[k] % MAX_LANES;
        struct membrane_block *block = (struct membrane_block *)draft->blocks + draft->slots[k] / MAX_LANES;
        const float area = point_length(rest_mesh_normal(rest, triangle)) / 2;
        float weights[2][2];
        rest_mesh_thread_weights(rest, triangle, weights);
        block->stretch_area[lane] = block->shear_area[lane] = area;
        for (int side = 0; side < 2; side++) {
            block->warp[side][lane] = weights[WARP][side];
            block->weft[side][lane] = weights[WEFT][side];
        }
        if (builder->histograms)
            count_time_scales(builder->histograms, rest, draft->constraints.items[k].nodes, weights, area);
    }
    return true;
}

static double membrane_time_scale(const struct time_scale_inputs *inputs) {
    return fmin(in_plane_time_scale(inputs, SHEAR),
                fmin(in_plane_time_scale(inputs, WARP), in_plane_time_scale(inputs, WEFT)));
}

static void sweep_triangles(const struct constraint_set *set, const struct sweep_context *context) {
    const struct fabric *fabric = &context->cloth->fabric;
    // The Euler buckling load, π²·bend / side² per unit length, times the triangle's area, taken as side² /
    // 2.
    const float buckling_load =
        (float)(M_PI * M_PI / 2 * fabric->bend) / (context->sweep.per_second * context->sweep.per_second);
    EACH_PASS (pass, &set->list, context->is_reversed)
        DEVICE_RUN_TILES(context->cloth->device, solve_membrane, pass.tiles, 7, context->sweep, pass.table,
                         pass.blocks, damped_modulus(context, fabric->stretch[WARP]),
                         damped_modulus(context, fabric->stretch[WEFT]),
                         damped_modulus(context, fabric->shear), buckling_load);
}

const struct constraint_kind membrane_kind = {
    .schedule = EVERY_SUBSTEP,
    .corners = 3,
    .block_bytes = sizeof(struct membrane_block),
    .unit = BY_TRIANGLE,
    .needs_weave = true,
    .find = find_triangles,
    .fill = fill_triangles,
    .time_scale = membrane_time_scale,
    .sweep = sweep_triangles,
    .painted_rows = {{offsetof(struct membrane_block, stretch_area), 1, PAINT_STRETCH, .power = 1,
                      .shrink_power = 2},
                     {offsetof(struct membrane_block, shear_area), 1, PAINT_SHEAR, .power = 1,
                      .shrink_power = 2},
                     {offsetof(struct membrane_block, warp), 2, .shrink_power = -1},
                     {offsetof(struct membrane_block, weft), 2, .shrink_power = -1}},
    .snapshot_arrays =
        {
            {"triangle_shears", offsetof(struct membrane_block, dashpot_strain[SHEAR_STRAIN])},
            {"triangle_warp_strains", offsetof(struct membrane_block, dashpot_strain[WARP_STRAIN])},
            {"triangle_weft_strains", offsetof(struct membrane_block, dashpot_strain[WEFT_STRAIN])},
        },
};
