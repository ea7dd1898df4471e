#include "daemon/cloth/cut/cut.h"

#include "daemon/cloth/cut/slice.h"
#include "daemon/cloth/cut/tear.h"

#include <string.h>

// See cutter_begin(). Springs must take substeps as short as their smallest face asks for, so they get larger
// ones.
#define SNAP_SHARE 0.05f
#define SPRINGS_SNAP_SHARE 0.25f

static bool has_blade(const struct scene *scene) {
    for (uint32_t k = 0; k < scene->collider_count; k++)
        if (scene->colliders[k].sharp)
            return true;
    return false;
}

bool cutting_threatens(const struct scene *scene, const struct cloth_def *def) {
    return def->tears || has_blade(scene);
}

uint32_t cutting_vertex_limit(uint32_t given_vertices) {
    return (uint32_t)fmin(2.0 * given_vertices + MAX_CUT_VERTICES, MAX_NODES);
}

bool cutting_note_start(const struct cast *cast, const struct scene *scene, struct error *error) {
    if (cast->cloth_count == 0 || !has_blade(scene))
        return true;
    if (!cast_fetch(cast, error))
        return false;
    for (uint32_t k = 0; k < cast->cloth_count; k++) {
        struct cloth *cloth = cast->cloths[k];
        if (!LIST_RESERVE(&cloth->before_blades, cloth->sheet.mesh.node_count))
            return FAIL_OUT_OF_MEMORY(error);
        memcpy(cloth->before_blades.items, cloth->host.base,
               cloth->sheet.mesh.node_count * sizeof(struct quad));
    }
    return true;
}

// Fits the cloth's body to the whole step, which it returns as a window.
static struct window trace_step(struct cloth *cloth) {
    const point origin = point_of_quad(cloth->host.base[0]);
    for (uint32_t node = 0; node < cloth->sheet.mesh.node_count; node++) {
        cloth->body.from[node] = point_of_quad(cloth->before_blades.items[node]) - origin;
        cloth->body.to[node] = point_of_quad(cloth->host.base[node]) - origin;
    }
    body_fit_leaves(&cloth->body, NULL, 0, cloth->body.leaf_count);
    body_fit_branches(&cloth->body, false);
    return (struct window){.origin = {origin[0], origin[1], origin[2]}, .end = 1};
}

static struct blade_target target_of(const struct cloth *cloth, const struct obstacle *obstacle) {
    const struct body *body = &cloth->body;
    const uint32_t *nodes =
        body->mesh->triangles[body_nearest(body, point_of_floats(obstacle->frames[0].origin)).triangle];
    const point normal =
        point_cross(body->to[nodes[1]] - body->to[nodes[0]], body->to[nodes[2]] - body->to[nodes[0]]);
    return (struct blade_target){point_unit(normal), body->to[nodes[0]] - body->from[nodes[0]],
                                 cloth->sheet.spacing};
}

static void slice_cloth(struct cutting *cutting, const struct cast *cast, struct cloth *cloth) {
    const struct window window = trace_step(cloth);
    const struct moving_box bounds = cloth->body.branches[1].bounds;
    const struct slice slice = {&cutting->cutter, cloth, &cutting->fronts};
    for (uint32_t k = 0; k < cast->obstacle_count; k++) {
        struct obstacle *obstacle = cast->obstacles[k];
        if (!obstacle->sharp ||
            !obstacle_nears(obstacle, window.origin, box_union(bounds.from, bounds.to), &(struct box){0}))
            continue;
        obstacle_place(obstacle, &window);
        const struct blade_target target = target_of(cloth, obstacle);
        cutting->cutter.out_of_memory |= !blade_find_edges(&cutting->blade, obstacle, &target);
        for (size_t edge = 0; edge < cutting->blade.edges.count; edge++)
            slice_along(&slice, &cutting->blade.edges.items[edge]);
    }
}

// Where a front has been parted, the cut may go on from either lip.
static bool keep_fronts(struct cloth *cloth, const struct node_list *fronts, uint32_t first_new_vertex) {
    const struct sheet *sheet = &cloth->sheet;
    cloth->fronts.count = 0;
    for (size_t k = 0; k < fronts->count; k++) {
        if (fronts->items[k] >= sheet->mesh.node_count)
            continue;
        if (!LIST_APPEND(&cloth->fronts, fronts->items[k]))
            return false;
        for (uint32_t vertex = first_new_vertex; vertex < sheet->mesh.vertex_count; vertex++) {
            const struct added_vertex *added = sheet_added(sheet, vertex);
            if (added->weights[0] == 1 && sheet->mesh.node_of_vertex[added->parents[0]] == fronts->items[k] &&
                !LIST_APPEND(&cloth->fronts, added->node))
                return false;
        }
    }
    return true;
}

static bool cut_cloth(struct cutting *cutting, struct cast *cast, const struct scene *scene, uint32_t index,
                      struct error *error) {
    struct cloth *cloth = cast->cloths[index];
    const struct cloth_def *def = &scene->cloths[index];
    struct cutter *cutter = &cutting->cutter;
    const uint32_t vertex_count = cloth->sheet.mesh.vertex_count;
    cutter_begin(cutter, &cloth->sheet, def->solver == SOLVER_XPBD ? SNAP_SHARE : SPRINGS_SNAP_SHARE,
                 cutting_vertex_limit(cloth->sheet.given_vertices) - vertex_count);
    if (has_blade(scene))
        slice_cloth(cutting, cast, cloth);
    if (def->tears)
        tear_cloth(cutter, cloth, (float)def->tear, (float)(1 / scene->rate));
    cutter_part_lips(cutter);
    if (cutter->out_of_memory)
        return FAIL_OUT_OF_MEMORY(error);
    cloth->is_cut_to_limit = cutter->added.count > cutter->most_added;
    if (cutter->has_changed && !cloth->is_cut_to_limit) {
        struct pattern pattern;
        const bool recut = (cutter_pattern(cutter, &pattern) || FAIL_OUT_OF_MEMORY(error)) &&
                           cloth_recut(cloth, def, &pattern, error);
        pattern_release(&pattern);
        if (!recut)
            return false;
    }
    return keep_fronts(cloth, &cutting->fronts, vertex_count) || FAIL_OUT_OF_MEMORY(error);
}

bool cutting_apply(struct cutting *cutting, struct cast *cast, const struct scene *scene,
                   struct error *error) {
    for (uint32_t k = 0; k < cast->cloth_count; k++) {
        struct cloth *cloth = cast->cloths[k];
        cutting->fronts.count = 0;
        if (cloth->is_cut_to_limit || !cutting_threatens(scene, &scene->cloths[k])) {
            cloth->fronts.count = 0;
            continue;
        }
        cloth_fetch(cloth);
        if (!device_wait(cloth->device, error) || !cut_cloth(cutting, cast, scene, k, error))
            return false;
    }
    return cast_follow_cuts(cast, scene, error);
}

void cutting_release(struct cutting *cutting) {
    cutter_release(&cutting->cutter);
    free(cutting->blade.edges.items);
    free(cutting->fronts.items);
}
