#include "daemon/cloth/cutting.h"

#include "daemon/cloth/loads.h"
#include "daemon/cloth/particles/lifecycle.h"
#include "daemon/cloth/topology/slice.h"
#include "daemon/cloth/topology/tear.h"
#include "daemon/geometry/closest.h"

#include <assert.h>
#include <sys/param.h>

// See cutter_begin(). Springs must take substeps as short as their smallest face asks for, so they get larger
// ones.
#define SNAP_SHARE 0.05f
#define SPRINGS_SNAP_SHARE 0.25f

// In J/m for each kg/m² of the fabric: the work of cutting, which is the force on a blade that is drawn
// through.
#define TOUGHNESS 5.0f
#define MOST_CUT_RATIO 20.0f // of the cut's length to the blade's travel, as for a guillotine

// Each stage of room for cuts has this share more vertices than the last, and this many on top.
enum { GROWTH_SHARE = 4, GROWTH_VERTICES = 128 };

static bool has_blade(const struct scene *scene) {
    for (uint32_t k = 0; k < scene->collider_count; k++)
        if (scene->colliders[k].sharp)
            return true;
    return false;
}

bool cutting_threatens(const struct scene *scene, const struct cloth_def *def) {
    return def->tears || has_blade(scene) || scene->scissors_count > 0;
}

uint32_t cutting_vertex_limit(uint32_t given_vertices) {
    return (uint32_t)fmin(2.0 * given_vertices + MAX_CUT_VERTICES, MAX_NODES);
}

static size_t next_stage(size_t vertices) {
    return vertices + vertices / GROWTH_SHARE + GROWTH_VERTICES;
}

struct cloth_room cloth_room_for(const struct cloth *cloth, const struct scene *scene,
                                 const struct cloth_def *def) {
    const size_t grid_nodes = (size_t)def->grid.nodes[0] * def->grid.nodes[1];
    const size_t given = grid_nodes + def->mesh.positions.rows;
    const size_t needed = cloth ? MAX(cloth->rest.mesh.vertex_count, cloth->cuts.wanted_vertices) : given;
    size_t vertices = cutting_threatens(scene, def) ? next_stage(given) : given;
    while (vertices < needed)
        vertices = next_stage(vertices);
    vertices = MAX(given, MIN(vertices, cutting_vertex_limit((uint32_t)given)));
    return (struct cloth_room){vertices, 2 * (grid_nodes + vertices - given) + def->mesh.triangles.rows,
                               given};
}

bool cutting_note_start(const struct particle_system *system, const struct scene *scene,
                        struct error *error) {
    if (system->cloth_count == 0 || !has_blade(scene))
        return true;
    for (uint32_t k = 0; k < system->cloth_count; k++) {
        struct cloth *cloth = system->cloths[k];
        if (!LIST_RESERVE(&cloth->cuts.before_blades, cloth->rest.mesh.node_count))
            return FAIL_OUT_OF_MEMORY(error);
        device_download(cloth->device, cloth->cuts.before_blades.items, cloth->nodes.base,
                        cloth->rest.mesh.node_count * sizeof(struct quad));
    }
    return true;
}

// Fits the cloth's BVH to the whole step, about an origin. False when memory runs out.
static bool trace_step(struct cutting *cutting, struct cloth *cloth, point origin) {
    const uint32_t count = cloth->rest.mesh.node_count;
    if (!LIST_RESERVE(&cutting->paths, 2 * count))
        return false;
    point *from = cutting->paths.items, *to = from + count;
    for (uint32_t node = 0; node < count; node++) {
        from[node] = point_of_quad(cloth->cuts.before_blades.items[node]) - origin;
        to[node] = point_of_quad(cloth->host.base[node]) - origin;
    }
    return bvh_fit(&cloth->bvh, from, to);
}

static struct blade_target target_of(const struct slice *slice, const float blade_origin[3]) {
    const struct cloth *cloth = slice->cloth;
    const struct nearest_face nearest = bvh_nearest_face(&cloth->bvh.view, blade_origin, cloth->rest.spacing);
    const uint32_t *nodes =
        cloth->rest.mesh.triangles[nearest.distance < INFINITY ? cloth->bvh.triangles[nearest.face] : 0];
    const point *to = slice->to,
                normal = point_cross(to[nodes[1]] - to[nodes[0]], to[nodes[2]] - to[nodes[0]]);
    return (struct blade_target){point_unit(normal), to[nodes[0]] - slice->from[nodes[0]],
                                 cloth->rest.spacing};
}

// The work of the cut resists the edge's travel through the cloth. Places are from `origin`.
static struct load resistance_of(const struct cloth *cloth, const struct blade_edge *edge,
                                 const struct blade_target *target, struct slice_trace trace, point origin) {
    const point span = edge->to[1] - edge->to[0];
    const float along = closest_on_segment(trace.place, edge->to[0], span);
    const point travel =
        point_mix(edge->to[0] - edge->from[0], edge->to[1] - edge->from[1], along) - target->travel;
    const float ratio =
        lesser(trace.length / (point_length(travel) + 1e-3f * cloth->rest.spacing), MOST_CUT_RATIO);
    const point force = point_unit(travel) * (-TOUGHNESS * (float)cloth->fabric.density * ratio);
    struct load load = {{0}, {0}};
    load_add(&load, force, point_cross(trace.place - origin, force));
    return load;
}

// False when memory runs out.
static bool slice_cloth(struct cutting *cutting, const struct particle_system *system,
                        const struct scene *scene, struct cloth *cloth) {
    const struct cloth_def *def = &scene->cloths[cloth->index];
    const uint32_t count = cloth->rest.mesh.node_count;
    const point first = point_of_quad(cloth->host.base[0]);
    struct box bounds = box_empty();
    for (uint32_t node = 0; node < count; node++)
        bounds = box_with(box_with(bounds, point_of_quad(cloth->host.base[node])),
                          point_of_quad(cloth->cuts.before_blades.items[node]));
    bool is_traced = false;
    for (uint32_t k = 0; k < system->collider_count; k++) {
        const struct collider *collider = system->colliders[k];
        if (!collider->sharp || cloth_ignores_collider(scene, def, collider->name) ||
            !collider_nears(collider, bounds, &(float){0}))
            continue;
        if (!is_traced && !(is_traced = trace_step(cutting, cloth, first)))
            return false;
        const struct slice slice = {&cutting->cutter, cloth, cutting->paths.items,
                                    cutting->paths.items + count, &cutting->fronts};
        blade_place(&cutting->blade, collider, (double[]){first[0], first[1], first[2]});
        const struct blade_target target = target_of(&slice, cutting->blade.frames[0].origin);
        if (!blade_find_edges(&cutting->blade, &target))
            return false;
        for (size_t edge = 0; edge < cutting->blade.edges.count; edge++) {
            const struct blade_edge *swept = &cutting->blade.edges.items[edge];
            const struct load load = resistance_of(cloth, swept, &target, slice_along(&slice, swept),
                                                   point_of_floats(cutting->blade.frames[1].origin));
            loads_add(system, scene, k, &load);
        }
    }
    return true;
}

// Where a front has been parted, the cut may go on from either lip.
static bool keep_fronts(struct cloth *cloth, const struct node_list *fronts, uint32_t first_new_vertex) {
    const struct rest_mesh *rest = &cloth->rest;
    cloth->cuts.fronts.count = 0;
    for (size_t k = 0; k < fronts->count; k++) {
        if (fronts->items[k] >= rest->mesh.node_count)
            continue;
        if (!LIST_APPEND(&cloth->cuts.fronts, fronts->items[k]))
            return false;
        for (uint32_t vertex = first_new_vertex; vertex < rest->mesh.vertex_count; vertex++) {
            const struct added_vertex *added = rest_mesh_added(rest, vertex);
            if (added->weights[0] == 1 && rest->mesh.node_of_vertex[added->parents[0]] == fronts->items[k] &&
                !LIST_APPEND(&cloth->cuts.fronts, added->node))
                return false;
        }
    }
    return true;
}

static bool make_room(struct cloth *cloth, const struct scene *scene, const struct cloth_def *def,
                      uint32_t vertex_count, struct allowance allowance) {
    if (vertex_count <= cloth_room_for(cloth, scene, def).vertices)
        return true;
    cloth->cuts.wanted_vertices = vertex_count;
    cloth->cuts.has_lacked_memory = !allowance.extend(allowance.context);
    cloth->cuts.wanted_vertices = 0;
    return !cloth->cuts.has_lacked_memory;
}

static bool cut_cloth(struct cutting *cutting, struct particle_system *system, const struct scene *scene,
                      uint32_t index, struct allowance allowance, struct error *error) {
    struct cloth *cloth = system->cloths[index];
    const struct cloth_def *def = &scene->cloths[index];
    struct cutter *cutter = &cutting->cutter;
    const uint32_t vertex_count = cloth->rest.mesh.vertex_count;
    cutter_begin(cutter, &cloth->rest, def->solver == SOLVER_XPBD ? SNAP_SHARE : SPRINGS_SNAP_SHARE,
                 cutting_vertex_limit(cloth->rest.given_vertices) - vertex_count);
    if (has_blade(scene))
        cutter->out_of_memory |= !slice_cloth(cutting, system, scene, cloth);
    for (const struct scissors_def *pair = scene->scissors; pair < scene->scissors + scene->scissors_count;
         pair++) {
        struct collider *const blades[2] = {system->colliders[pair->colliders[0]],
                                            system->colliders[pair->colliders[1]]};
        if (!cloth_ignores_collider(scene, def, blades[0]->name) &&
            !cloth_ignores_collider(scene, def, blades[1]->name))
            cutter->out_of_memory |= !snip_cloth(&cutting->snip, cutter, cloth, blades);
    }
    if (def->tears)
        tear_cloth(cutter, cloth, (float)def->tear, (float)(1 / scene->rate));
    cutter_part_lips(cutter);
    if (cutter->out_of_memory)
        return FAIL_OUT_OF_MEMORY(error);
    cloth->cuts.is_cut_to_limit = cutter->added.count > cutter->most_added;
    if (cutter->has_changed && !cloth->cuts.is_cut_to_limit &&
        make_room(cloth, scene, def, vertex_count + (uint32_t)cutter->added.count, allowance)) {
        struct pattern pattern;
        const bool recut = (cutter_pattern(cutter, &pattern) || FAIL_OUT_OF_MEMORY(error)) &&
                           cloth_recut(cloth, def, &pattern, error);
        pattern_release(&pattern);
        if (!recut)
            return false;
    }
    return keep_fronts(cloth, &cutting->fronts, vertex_count) || FAIL_OUT_OF_MEMORY(error);
}

bool cutting_apply(struct cutting *cutting, struct particle_system *system, const struct scene *scene,
                   struct allowance allowance, struct error *error) {
    for (uint32_t k = 0; k < system->cloth_count; k++) {
        struct cloth *cloth = system->cloths[k];
        cutting->fronts.count = 0;
        cloth->cuts.has_lacked_memory = false;
        if (cloth->cuts.is_cut_to_limit || !cutting_threatens(scene, &scene->cloths[k])) {
            cloth->cuts.fronts.count = 0;
            continue;
        }
        assert(cloth->summary.has_places);
        if (!cut_cloth(cutting, system, scene, k, allowance, error))
            return false;
    }
    return system_follow_cuts(system, scene, error);
}

void cutting_release(struct cutting *cutting) {
    cutter_release(&cutting->cutter);
    free(cutting->blade.edges.items);
    snip_release(&cutting->snip);
    free(cutting->fronts.items);
    free(cutting->paths.items);
}
