// Dihedral bending: one hinge for each inner edge. kernels/cloth/constraints/bending.h has the model.
#include "daemon/cloth/constraints/kinds.h"
#include "daemon/geometry/shape.h"
#include "kernels/list.h"

#include <assert.h>
#include <string.h>

#define COMPLIANCE_SHARE 0.3f       // see time_scale_add(); hinges outnumber the bending modes three to one
#define LEAST_GRAM_DETERMINANT 0.1f // a right triangle's is 0.5; see triangle_compliance()

// The least damping time, in sweeps. Hinges read each other's torques one sweep late, which would add energy
// to vibrations if it were not damped.
#define LEAST_DAMPING 1.0f

static bool find_hinges(struct constraint_draft *draft, const struct constraint_builder *builder) {
    const struct mesh *mesh = &builder->rest->mesh;
    EACH_INDEX (k, &builder->part->edges) {
        const struct edge *edge = &mesh->edges[k];
        if (edge->sides[1] == NO_INDEX)
            continue;
        const struct constraint hinge = {{edge->nodes[0], edge->nodes[1], mesh_node(mesh, edge->sides[0], 0),
                                          mesh_node(mesh, edge->sides[1], 0)},
                                         .source = edge->sides[0]};
        if (!LIST_APPEND(&draft->constraints, hinge))
            return false;
    }
    return true;
}

// A triangle's 3×3 compliance matrix, for a bending modulus of 1: the angle at side i from a unit torque at
// side j. The moments m across the sides have the energy ½·area·mᵀΓ⁻¹m, where the Gram matrix Γ holds the
// squared cosines between the sides. For a sliver Γ is nearly singular, so it is regularised towards the
// identity.
static void triangle_compliance(const struct rest_mesh *rest, uint32_t triangle, float compliance[3][3]) {
    point sides[3];
    float lengths[3], gram[3]; // gram[k] is between the two sides other than k
    for (int k = 0; k < 3; k++) {
        sides[k] = rest_mesh_side(rest, triangle, (k + 1) % 3, (k + 2) % 3);
        lengths[k] = point_length(sides[k]);
    }
    for (int k = 0; k < 3; k++) {
        const float cosine =
            point_dot(sides[(k + 1) % 3], sides[(k + 2) % 3]) / (lengths[(k + 1) % 3] * lengths[(k + 2) % 3]);
        gram[k] = cosine * cosine;
    }
    float determinant;
    while ((determinant = 1 + 2 * gram[0] * gram[1] * gram[2] - gram[0] * gram[0] - gram[1] * gram[1] -
                          gram[2] * gram[2]) < LEAST_GRAM_DETERMINANT)
        for (int k = 0; k < 3; k++)
            gram[k] *= 0.98f;
    const float factor = point_length(rest_mesh_normal(rest, triangle)) / 2 / determinant;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++) {
            const float cofactor = i == j ? 1 - gram[i] * gram[i] : gram[i] * gram[j] - gram[3 - i - j];
            compliance[i][j] = factor * cofactor / (lengths[i] * lengths[j]);
        }
}

// 1 if the hinge on this side has a positive dihedral angle towards the normal of the side's triangle, else
// -1.
static float side_sign(const struct mesh *mesh, uint32_t side) {
    const struct edge *edge = &mesh->edges[mesh->triangle_edges[side / 3][side % 3]];
    return side == edge->sides[0] || mesh_edge_agrees(mesh, edge) ? 1 : -1;
}

// Where a slot's torque is, in floats from the first block.
static uint32_t torque_at(uint32_t slot) {
    return (uint32_t)((slot / MAX_LANES * sizeof(struct bending_block) +
                       offsetof(struct bending_block, torque)) /
                      sizeof(float)) +
           slot % MAX_LANES;
}

struct hinge_filling {
    struct constraint_draft *draft;
    const struct constraint_list *list, *uncut;
    const struct rest_mesh *rest;
    uint32_t *slot_of_side; // in `list`
};

// Sets `places`, by side, to where the draft's hinges are to read the torques on a triangle, or to NO_INDEX
// where there is no hinge. A triangle on the rim of a cut region has hinges in both lists, so it borrows the
// torques of the uncut list's, and lends its own to the lanes that they had there.
static bool find_torques(const struct hinge_filling *filling, uint32_t triangle, bool is_on_rim,
                         uint32_t places[3]) {
    for (uint32_t k = 0; k < 3; k++) {
        const uint32_t slot = filling->slot_of_side[3 * triangle + k],
                       uncut_slot = is_on_rim ? filling->uncut->slot_of_side[3 * triangle + k] : NO_INDEX;
        places[k] = slot == NO_INDEX ? NO_INDEX : torque_at(slot);
        if (uncut_slot == NO_INDEX)
            continue;
        if (slot == NO_INDEX
                ? !constraint_draft_borrow(filling->draft, filling->list, torque_at(uncut_slot), &places[k])
                : !LIST_APPEND(&filling->draft->lent,
                               (struct shared_number){places[k], torque_at(uncut_slot)}))
            return false;
    }
    return true;
}

// Adds a triangle's compliance matrix to its hinges: the diagonal to their own compliance, and the rest to
// their couplings. A border carries no moment.
static void couple_hinges(const struct hinge_filling *filling, uint32_t triangle, const uint32_t torques[3]) {
    const struct mesh *mesh = &filling->rest->mesh;
    float compliance[3][3];
    triangle_compliance(filling->rest, triangle, compliance);
    const float signs[3] = {side_sign(mesh, 3 * triangle), side_sign(mesh, 3 * triangle + 1),
                            side_sign(mesh, 3 * triangle + 2)};
    for (uint32_t k = 0; k < 3; k++) {
        const uint32_t side = 3 * triangle + k, slot = filling->slot_of_side[side], lane = slot % MAX_LANES;
        if (slot == NO_INDEX)
            continue;
        struct bending_block *block = (struct bending_block *)filling->draft->blocks + slot / MAX_LANES;
        block->unit_stiffness[lane] += compliance[k][k]; // a compliance for now; finish_hinges() inverts it
        for (uint32_t turn = 1; turn <= 2; turn++) {
            const uint32_t other = (k + turn) % 3,
                           place = 2 * (filling->list->sources[slot] != side) + turn - 1;
            if (torques[other] == NO_INDEX)
                continue;
            block->neighbours[place][lane] = torques[other];
            block->couplings[place][lane] = compliance[k][other] * signs[k] * signs[other];
        }
    }
}

INLINE struct dihedral rest_dihedral(const struct rest_mesh *rest, const uint32_t nodes[4]) {
    return dihedral_of(lanes_of(rest_mesh_span(rest, nodes[0], nodes[1])),
                       lanes_of(rest_mesh_span(rest, nodes[0], nodes[2])),
                       lanes_of(rest_mesh_span(rest, nodes[0], nodes[3])));
}

// Each hinge starts with no compliance and no neighbour but itself.
static void clear_hinges(struct bending_block *blocks, const struct constraint_list *list) {
    for (uint32_t first = 0; first < constraint_list_slot_count(list); first += MAX_LANES) {
        struct bending_block *block = memset(blocks + first / MAX_LANES, 0, sizeof *blocks);
        for (uint32_t lane = 0; lane < MAX_LANES; lane++) {
            block->unit_stiffness[lane] = list->sources[first + lane] == NO_INDEX ? 1 : 0;
            block->neighbours[0][lane] = torque_at(first) + lane;
        }
        for (int k = 1; k < 4; k++)
            memcpy(block->neighbours[k], block->neighbours[0], sizeof *block->neighbours);
    }
}

static void finish_hinges(const struct constraint_draft *draft, const struct rest_mesh *rest) {
    for (size_t k = 0; k < draft->constraints.count; k++) {
        const struct dihedral dihedral = rest_dihedral(rest, draft->constraints.items[k].nodes);
        struct bending_block *block = (struct bending_block *)draft->blocks + draft->slots[k] / MAX_LANES;
        const uint32_t lane = draft->slots[k] % MAX_LANES;
        block->unit_stiffness[lane] = 1 / block->unit_stiffness[lane];
        block->rest_angle[lane] = rest->is_flat ? 0 : approximate_atan2(dihedral.rise, dihedral.run);
    }
}

// The hinges of a batch are translates of one another on the grid, so their neighbours' torques are
// contiguous too. This replaces each row of neighbour indices with the start of that run.
static void find_neighbour_runs(struct bending_block *blocks, uint32_t slot_count) {
    for (uint32_t first = 0; first < slot_count; first += MAX_LANES) {
        struct bending_block *block = blocks + first / MAX_LANES;
        uint32_t runs[4];
        for (int k = 0; k < 4; k++) {
            uint32_t lane = 0;
            while (lane + 1 < MAX_LANES && block->neighbours[k][lane] == torque_at(first + lane))
                lane++;
            runs[k] = block->neighbours[k][lane] - lane;
            for (; lane < MAX_LANES; lane++)
                assert(block->neighbours[k][lane] == torque_at(first + lane) ||
                       block->neighbours[k][lane] == runs[k] + lane);
        }
        memcpy(block->neighbour_runs, runs, sizeof runs);
    }
}

static void count_time_scales(const struct constraint_draft *draft, const struct rest_mesh *rest,
                              struct time_scale_histogram *histogram) {
    const struct bending_block *blocks = draft->blocks;
    for (size_t k = 0; k < draft->constraints.count; k++) {
        const uint32_t *nodes = draft->constraints.items[k].nodes, slot = draft->slots[k];
        const struct dihedral dihedral = rest_dihedral(rest, nodes);
        float inverse_effective_mass = 0;
        for (int corner = 0; corner < 4; corner++)
            inverse_effective_mass +=
                dot(dihedral.gradients[corner], dihedral.gradients[corner]) / rest->area[nodes[corner]];
        time_scale_add(histogram, inverse_effective_mass,
                       blocks[slot / MAX_LANES].unit_stiffness[slot % MAX_LANES], COMPLIANCE_SHARE);
    }
}

static bool fill_hinges(struct constraint_draft *draft, const struct constraint_list *list,
                        const struct constraint_builder *builder) {
    const struct rest_mesh *rest = builder->rest;
    const struct hinge_filling filling = {draft, list, builder->uncut, rest,
                                          constraint_list_index_sides(list, &rest->mesh)};
    bool is_coupled = filling.slot_of_side != NULL;
    clear_hinges(draft->blocks, list);
    EACH_INDEX (triangle, &builder->part->triangles) {
        uint32_t torques[3];
        is_coupled =
            is_coupled && find_torques(&filling, triangle, !mesh_part_has(builder->part, triangle), torques);
        if (is_coupled)
            couple_hinges(&filling, triangle, torques);
    }
    free(filling.slot_of_side);
    if (!is_coupled)
        return false;
    finish_hinges(draft, rest);
    if (builder->histograms)
        count_time_scales(draft, rest, &builder->histograms[BEND]);
    if (list->is_batched)
        find_neighbour_runs(draft->blocks, constraint_list_slot_count(list));
    return true;
}

static double bending_time_scale(const struct time_scale_inputs *inputs) {
    return inputs->unit_seconds[BEND] * sqrt(inputs->fabric->density / inputs->fabric->bend);
}

static void sweep_hinges(const struct constraint_set *set, const struct sweep_context *context) {
    const struct fabric *fabric = &context->cloth->fabric;
    const double damping = fmax(fabric->damping, LEAST_DAMPING / context->sweep.per_second);
    const struct modulus bend = modulus_over(fabric->bend, damping, context->sweep, context->primed);
    EACH_PASS (pass, &set->list, context->is_reversed)
        DEVICE_RUN_TILES(context->cloth->device, solve_bending, pass.tiles, 7, context->sweep, pass.table,
                         pass.blocks, set->list.blocks, bend, (float)fmin(1 / fabric->bend, 1e18));
}

const struct constraint_kind bending_kind = {
    .schedule = EVERY_OUTER_SUBSTEP,
    .corners = 4,
    .block_bytes = sizeof(struct bending_block),
    .unit = BY_SIDE,
    .is_coupled = true,
    .find = find_hinges,
    .fill = fill_hinges,
    .time_scale = bending_time_scale,
    .sweep = sweep_hinges,
    .painted_rows = {{offsetof(struct bending_block, unit_stiffness), 1, PAINT_BEND, .power = 1},
                     {offsetof(struct bending_block, couplings), 4, PAINT_BEND, .power = -1}},
    .snapshot_arrays =
        {
            {"hinge_angles", offsetof(struct bending_block, dashpot_strain)},
            {"hinge_torques", offsetof(struct bending_block, torque)},
        },
};
