#include "daemon/cloth/xpbd/weave.h"

#include "daemon/cloth/xpbd/demand.h"
#include "kernels/cloth/triangles.h"
#include "kernels/cloth/weave.h"

#define ALIGNED 1e-3f // the sine below which an edge counts as running along a thread
#define MAX_SKEW 0.2f // the cosine between warp and weft above which a cell is not square enough

struct loom {
    const struct sheet *sheet;
    struct element_draft threads[2], cells, triangles;
    float (*thread_area)[2]; // by edge, then warp and weft
    bool *in_cell;           // by triangle
    struct demand stretch[2], shear;
};

static inline bool runs_along(point span, point thread) {
    const point across = point_cross(span, thread);
    return point_dot(across, across) <= ALIGNED * ALIGNED * point_dot(span, span);
}

bool weave_is_square(const struct sheet *sheet, uint32_t triangle) {
    return fabsf(point_dot(sheet->threads[triangle][WARP], sheet->threads[triangle][WEFT])) < MAX_SKEW;
}

// If the triangle's two other sides follow its warp and weft: which turn from `side` is the far end of
// the warp, 1 or 2. Otherwise 0.
static uint32_t warp_turn(const struct sheet *sheet, uint32_t side) {
    const point *threads = sheet->threads[side / 3];
    const uint32_t apex = mesh_node(&sheet->mesh, side, 0);
    for (uint32_t turn = 1; turn <= 2 && weave_is_square(sheet, side / 3); turn++)
        if (runs_along(sheet_span(sheet, apex, mesh_node(&sheet->mesh, side, turn)), threads[WARP]) &&
            runs_along(sheet_span(sheet, apex, mesh_node(&sheet->mesh, side, 3 - turn)), threads[WEFT]))
            return turn;
    return 0;
}

// Makes a cell of an edge's two triangles, if the edge is the diagonal of one.
static bool try_cell(struct loom *loom, const struct edge *edge) {
    const struct sheet *sheet = loom->sheet;
    const struct mesh *mesh = &sheet->mesh;
    const uint32_t *sides = edge->sides;
    uint32_t turns[2];
    if (sides[1] == NO_INDEX || !(turns[0] = warp_turn(sheet, sides[0])) ||
        !(turns[1] = warp_turn(sheet, sides[1])))
        return true;
    const struct element cell = {{mesh_node(mesh, sides[0], 0), mesh_node(mesh, sides[0], turns[0]),
                                  mesh_node(mesh, sides[0], 3 - turns[0]), mesh_node(mesh, sides[1], 0)},
                                 .source = sides[0] / 3};
    const point warp = sheet_span(sheet, cell.nodes[0], cell.nodes[1]);
    if (mesh_node(mesh, sides[1], turns[1]) != cell.nodes[2] ||
        point_length(warp - sheet_span(sheet, cell.nodes[2], cell.nodes[3])) > ALIGNED * point_length(warp))
        return true;
    for (int half = 0; half < 2; half++) {
        const uint32_t triangle = sides[half] / 3, *edges = mesh->triangle_edges[triangle];
        const float area = point_length(sheet_normal(sheet, triangle)) / 2;
        loom->in_cell[triangle] = true;
        loom->thread_area[edges[(sides[half] + 3 - turns[half]) % 3]][WARP] += area;
        loom->thread_area[edges[(sides[half] + turns[half]) % 3]][WEFT] += area;
    }
    return LIST_APPEND(&loom->cells.list, cell);
}

// Edges come in the order of their nodes, and so do the elements that are listed from them.
static bool list_elements(struct loom *loom) {
    const struct mesh *mesh = &loom->sheet->mesh;
    bool listed = NEW(loom->thread_area, mesh->edge_count) && NEW(loom->in_cell, mesh->triangle_count);
    for (uint32_t k = 0; listed && k < mesh->edge_count; k++)
        listed = try_cell(loom, &mesh->edges[k]);
    for (uint32_t k = 0; listed && k < mesh->edge_count; k++) {
        const struct edge *edge = &mesh->edges[k];
        const bool falls = edge->nodes[0] > edge->nodes[1]; // threads all rise, so that a grid's are alike
        for (int way = WARP; way <= WEFT; way++)
            if (loom->thread_area[k][way] > 0)
                listed = listed && LIST_APPEND(&loom->threads[way].list,
                                               (struct element){{edge->nodes[falls], edge->nodes[!falls]},
                                                                .source = edge->sides[0]});
        for (int half = 0; half < 2; half++) {
            const uint32_t side = edge->sides[half];
            if (side != NO_INDEX && side % 3 == 0 && !loom->in_cell[side / 3]) {
                const uint32_t *nodes = mesh->triangles[side / 3];
                listed = listed &&
                         LIST_APPEND(&loom->triangles.list,
                                     (struct element){{nodes[0], nodes[1], nodes[2]}, .source = side / 3});
            }
        }
    }
    return listed;
}

static void fill_threads(struct loom *loom, int way) {
    const struct element_draft *draft = &loom->threads[way];
    const float *area = loom->sheet->area;
    for (size_t k = 0; k < draft->list.count; k++) {
        const struct element *thread = &draft->list.items[k];
        struct thread_block *block = (struct thread_block *)draft->blocks + draft->slots[k] / MAX_LANES;
        const uint32_t lane = draft->slots[k] % MAX_LANES;
        const float length = point_length(sheet_span(loom->sheet, thread->nodes[0], thread->nodes[1]));
        block->length[lane] = length;
        block->geometry[lane] =
            length * length /
            loom->thread_area[loom->sheet->mesh.triangle_edges[thread->source / 3][thread->source % 3]][way];
        demand_add(&loom->stretch[way], 1 / area[thread->nodes[0]] + 1 / area[thread->nodes[1]],
                   block->geometry[lane], SHARE_OF_THREADS);
    }
}

static void fill_cells(struct loom *loom) {
    const struct element_draft *draft = &loom->cells;
    const struct sheet *sheet = loom->sheet;
    for (size_t k = 0; k < draft->list.count; k++) {
        const uint32_t *nodes = draft->list.items[k].nodes, lane = draft->slots[k] % MAX_LANES;
        struct cell_block *block = (struct cell_block *)draft->blocks + draft->slots[k] / MAX_LANES;
        const point warp = sheet_span(sheet, nodes[0], nodes[1]),
                    weft = sheet_span(sheet, nodes[0], nodes[2]);
        const point rising = sheet_span(sheet, nodes[0], nodes[3]),
                    falling = sheet_span(sheet, nodes[1], nodes[2]);
        const float scale = block->scale[lane] = 1 / (4 * point_length(warp) * point_length(weft));
        block->rest_shear[lane] = (point_dot(rising, rising) - point_dot(falling, falling)) * scale;
        block->geometry[lane] = 1 / point_length(point_cross(warp, weft));
        float inverse_area = 0;
        for (int corner = 0; corner < 4; corner++)
            inverse_area += 1 / sheet->area[nodes[corner]];
        demand_add(&loom->shear, 4 * scale * scale * point_dot(rising, rising) * inverse_area,
                   block->geometry[lane], SHARE_OF_CELLS);
    }
}

static void fill_triangles(struct loom *loom) {
    const struct element_draft *draft = &loom->triangles;
    const struct sheet *sheet = loom->sheet;
    for (size_t k = 0; k < draft->list.count; k++) {
        const uint32_t *nodes = draft->list.items[k].nodes, triangle = draft->list.items[k].source;
        struct triangle_block *block = (struct triangle_block *)draft->blocks + draft->slots[k] / MAX_LANES;
        const uint32_t lane = draft->slots[k] % MAX_LANES;
        const float geometry = block->geometry[lane] = 2 / point_length(sheet_normal(sheet, triangle));
        const point inverse_area = {1 / sheet->area[nodes[0]], 1 / sheet->area[nodes[1]],
                                    1 / sheet->area[nodes[2]]};
        float weights[2][2], mobility[2];
        sheet_thread_weights(sheet, triangle, weights);
        for (int way = WARP; way <= WEFT; way++) {
            const point by_corner = {-weights[way][0] - weights[way][1], weights[way][0], weights[way][1]};
            block->warp[way][lane] = weights[WARP][way];
            block->weft[way][lane] = weights[WEFT][way];
            mobility[way] = point_dot(by_corner * by_corner, inverse_area);
            demand_add(&loom->stretch[way], mobility[way], geometry, SHARE_OF_TRIANGLES);
        }
        demand_add(&loom->shear, mobility[WARP] + mobility[WEFT], geometry, SHARE_OF_TRIANGLES);
    }
}

static bool weave_on(struct weave *weave, struct loom *loom, const struct cloth *cloth,
                     const struct strips *strips) {
    struct device *device = cloth->device;
    if (!list_elements(loom) ||
        !elements_lay_out(&weave->cells, &loom->cells, cloth, strips, 4, sizeof(struct cell_block)) ||
        !elements_lay_out(&weave->triangles, &loom->triangles, cloth, strips, 3,
                          sizeof(struct triangle_block)))
        return false;
    fill_cells(loom);
    fill_triangles(loom);
    for (int way = WARP; way <= WEFT; way++) {
        if (!elements_lay_out(&weave->threads[way].elements, &loom->threads[way], cloth, strips, 2,
                              sizeof(struct thread_block)))
            return false;
        fill_threads(loom, way);
        if (!elements_upload(&weave->threads[way].elements, &loom->threads[way], device))
            return false;
    }
    return elements_upload(&weave->cells, &loom->cells, device) &&
           elements_upload(&weave->triangles, &loom->triangles, device);
}

bool weave_create(struct weave *weave, const struct cloth *cloth, const struct strips *strips,
                  const struct weave *uncut) {
    struct loom loom = {.sheet = &cloth->sheet};
    const bool woven = weave_on(weave, &loom, cloth, strips);
    for (int way = WARP; way <= WEFT; way++)
        weave->stretch_seconds[way] =
            uncut ? uncut->stretch_seconds[way] : demand_seconds(&loom.stretch[way]);
    weave->shear_seconds = uncut ? uncut->shear_seconds : demand_seconds(&loom.shear);
    element_draft_release(&loom.threads[WARP]);
    element_draft_release(&loom.threads[WEFT]);
    element_draft_release(&loom.cells);
    element_draft_release(&loom.triangles);
    free(loom.thread_area);
    free(loom.in_cell);
    return woven;
}

void weave_release(struct weave *weave, struct device *device) {
    for (int way = WARP; way <= WEFT; way++)
        threads_release(&weave->threads[way], device);
    elements_release(&weave->cells, device);
    elements_release(&weave->triangles, device);
}
