#include "daemon/cloth/xpbd/hinges.h"

#include "daemon/cloth/xpbd/demand.h"
#include "daemon/geometry/shape.h"
#include "kernels/cloth/hinges.h"

#include <assert.h>
#include <string.h>

#define SHARE_OF_HINGES 0.15f // see demand_add(); hinges outnumber the ways to bend three to one
#define SOUND_GRAM 0.1f       // a right triangle's is 0.5; see triangle_compliance()

static bool list_hinges(struct element_draft *draft, const struct mesh *mesh, uint32_t *hinge_of_edge) {
    for (uint32_t k = 0; k < mesh->edge_count; k++) {
        const struct edge *edge = &mesh->edges[k];
        hinge_of_edge[k] = edge->sides[1] == NO_INDEX ? NO_INDEX : (uint32_t)draft->list.count;
        if (edge->sides[1] != NO_INDEX &&
            !LIST_APPEND(&draft->list,
                         (struct element){{edge->nodes[0], edge->nodes[1], mesh_node(mesh, edge->sides[0], 0),
                                           mesh_node(mesh, edge->sides[1], 0)},
                                          .source = edge->sides[0]}))
            return false;
    }
    return true;
}

// The angle at each side from a unit torque at each, where `bend` is 1. The moments m across a
// triangle's sides have the energy ½·area·mᵀΓ⁻¹m, where Γ holds the squared cosines between the sides.
// A sliver's sides cannot tell its moment, so there Γ is drawn towards the identity.
static void triangle_compliance(const struct sheet *sheet, uint32_t triangle, float compliance[3][3]) {
    const uint32_t *nodes = sheet->mesh.triangles[triangle];
    point sides[3];
    float lengths[3], gram[3]; // gram[k] is between the two sides other than k
    for (int k = 0; k < 3; k++) {
        sides[k] = sheet_span(sheet, nodes[(k + 1) % 3], nodes[(k + 2) % 3]);
        lengths[k] = point_length(sides[k]);
    }
    for (int k = 0; k < 3; k++) {
        const float cosine =
            point_dot(sides[(k + 1) % 3], sides[(k + 2) % 3]) / (lengths[(k + 1) % 3] * lengths[(k + 2) % 3]);
        gram[k] = cosine * cosine;
    }
    float determinant;
    while ((determinant = 1 + 2 * gram[0] * gram[1] * gram[2] - gram[0] * gram[0] - gram[1] * gram[1] -
                          gram[2] * gram[2]) < SOUND_GRAM)
        for (int k = 0; k < 3; k++)
            gram[k] *= 0.98f;
    const float factor = point_length(sheet_normal(sheet, triangle)) / 2 / determinant;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++) {
            const float cofactor = i == j ? 1 - gram[i] * gram[i] : gram[i] * gram[j] - gram[3 - i - j];
            compliance[i][j] = factor * cofactor / (lengths[i] * lengths[j]);
        }
}

// Whether a hinge's angle is positive towards the normal of the triangle that has this side: 1 or -1.
static float side_sign(const struct mesh *mesh, uint32_t side) {
    const struct edge *edge = &mesh->edges[mesh->triangle_edges[side / 3][side % 3]];
    return side == edge->sides[0] || mesh_edge_agrees(mesh, edge) ? 1 : -1;
}

static uint32_t torque_at(uint32_t slot) {
    return (uint32_t)((slot / MAX_LANES * sizeof(struct hinge_block) + offsetof(struct hinge_block, torque)) /
                      sizeof(float)) +
           slot % MAX_LANES;
}

// Adds a triangle's compliance to its hinges. A border carries no moment.
static void couple_hinges(const struct element_draft *draft, const struct sheet *sheet, uint32_t triangle,
                          const uint32_t *hinge_of_edge) {
    const struct mesh *mesh = &sheet->mesh;
    const uint32_t *edges = mesh->triangle_edges[triangle];
    float compliance[3][3];
    triangle_compliance(sheet, triangle, compliance);
    const float signs[3] = {side_sign(mesh, 3 * triangle), side_sign(mesh, 3 * triangle + 1),
                            side_sign(mesh, 3 * triangle + 2)};
    for (uint32_t k = 0; k < 3; k++) {
        if (hinge_of_edge[edges[k]] == NO_INDEX)
            continue;
        const uint32_t slot = draft->slots[hinge_of_edge[edges[k]]], lane = slot % MAX_LANES,
                       side = 3 * triangle + k;
        struct hinge_block *block = (struct hinge_block *)draft->blocks + slot / MAX_LANES;
        block->geometry[lane] += compliance[k][k];
        for (uint32_t turn = 1; turn <= 2; turn++) {
            const uint32_t other = (k + turn) % 3,
                           place = 2 * (mesh->edges[edges[k]].sides[0] != side) + turn - 1;
            if (hinge_of_edge[edges[other]] == NO_INDEX)
                continue;
            block->neighbours[place][lane] = torque_at(draft->slots[hinge_of_edge[edges[other]]]);
            block->couplings[place][lane] = compliance[k][other] * signs[k] * signs[other];
        }
    }
}

INLINE struct hinge hinge_at_rest(const struct sheet *sheet, const uint32_t nodes[4]) {
    return hinge_of(lanes_of(sheet_span(sheet, nodes[0], nodes[1])),
                    lanes_of(sheet_span(sheet, nodes[0], nodes[2])),
                    lanes_of(sheet_span(sheet, nodes[0], nodes[3])));
}

static void fill_hinges(const struct element_draft *draft, const struct elements *elements,
                        const struct sheet *sheet, const uint32_t *hinge_of_edge) {
    struct hinge_block *blocks = draft->blocks;
    for (uint32_t slot = 0; slot < elements_slot_count(elements); slot++) {
        struct hinge_block *block = blocks + slot / MAX_LANES;
        const uint32_t lane = slot % MAX_LANES;
        block->geometry[lane] = elements->sources[slot] == NO_INDEX ? 1 : 0;
        block->memory[lane] = block->torque[lane] = block->rest_angle[lane] = 0;
        for (int k = 0; k < 4; k++) {
            block->neighbours[k][lane] = torque_at(slot);
            block->couplings[k][lane] = 0;
        }
    }
    for (uint32_t triangle = 0; triangle < sheet->mesh.triangle_count; triangle++)
        couple_hinges(draft, sheet, triangle, hinge_of_edge);
    for (size_t k = 0; k < draft->list.count; k++) {
        const struct hinge hinge = hinge_at_rest(sheet, draft->list.items[k].nodes);
        blocks[draft->slots[k] / MAX_LANES].rest_angle[draft->slots[k] % MAX_LANES] =
            angle_of(hinge.rise, hinge.run);
    }
}

// The hinges of a bundle are alike, so their neighbours lie side by side too.
static void find_neighbour_runs(struct hinge_block *blocks, uint32_t slot_count) {
    for (uint32_t first = 0; first < slot_count; first += MAX_LANES) {
        struct hinge_block *block = blocks + first / MAX_LANES;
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

static double time_scale(const struct element_draft *draft, const struct sheet *sheet) {
    const struct hinge_block *blocks = draft->blocks;
    struct demand demand = {0};
    for (size_t k = 0; k < draft->list.count; k++) {
        const uint32_t *nodes = draft->list.items[k].nodes, slot = draft->slots[k];
        const struct hinge hinge = hinge_at_rest(sheet, nodes);
        float mobility = 0;
        for (int corner = 0; corner < 4; corner++)
            mobility += dot(hinge.gradients[corner], hinge.gradients[corner]) / sheet->area[nodes[corner]];
        demand_add(&demand, mobility, blocks[slot / MAX_LANES].geometry[slot % MAX_LANES], SHARE_OF_HINGES);
    }
    return demand_seconds(&demand);
}

bool hinges_create(struct hinges *hinges, const struct cloth *cloth, const struct strips *strips,
                   const struct hinges *uncut) {
    const struct sheet *sheet = &cloth->sheet;
    struct device *device = cloth->device;
    struct element_draft draft = {0};
    uint32_t *hinge_of_edge;
    bool made = NEW(hinge_of_edge, sheet->mesh.edge_count) &&
                list_hinges(&draft, &sheet->mesh, hinge_of_edge) &&
                elements_lay_out(&hinges->elements, &draft, cloth, strips, 4, sizeof(struct hinge_block));
    if (made) {
        fill_hinges(&draft, &hinges->elements, sheet, hinge_of_edge);
        hinges->seconds = uncut ? uncut->seconds : time_scale(&draft, sheet);
        if (strips->width)
            find_neighbour_runs(draft.blocks, elements_slot_count(&hinges->elements));
        made = elements_upload(&hinges->elements, &draft, device);
    }
    element_draft_release(&draft);
    free(hinge_of_edge);
    return made;
}
