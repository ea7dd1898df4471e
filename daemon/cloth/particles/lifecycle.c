#include "daemon/cloth/particles/lifecycle.h"

#include "daemon/cloth/particles/rings.h"
#include "daemon/list.h"

#include <malloc.h>
#include <string.h>
#include <sys/param.h>

enum { LARGE_CLOTH_NODES = 8000 };

// Threads meet twice or more in each substep, so a patch must take about 2 µs: LEAST_PATCH_NODES of a mesh,
// and more of a grid. A small cloth is left whole.
static uint32_t patch_count_of(const struct rest_mesh *rest) {
    enum { LEAST_DIVIDED_NODES = 1600, LEAST_GRID_PATCH_NODES = 800 };
    const uint32_t count = rest->uncut_nodes;
    return count < LEAST_DIVIDED_NODES
               ? 1
               : patches_count(count, rest->grid[0] ? LEAST_GRID_PATCH_NODES : LEAST_PATCH_NODES);
}

// Each tile pads a mesh's constraints to whole blocks, and shortens its passes. So a mesh has only as many as
// its threads need, or as keep a tile's nodes in a core's cache. A grid needs no padding, and gains from
// small tiles.
static uint32_t tiles_wanted(const struct cloth *cloth) {
    enum { CACHED_NODES = 10000 };
    enum { NODES_WORTH_A_THREAD = 2500 }; // even beside many worlds, since they may be idle
    const uint32_t count = cloth->rest.uncut_nodes;
    if (!cloth->device->type->is_host)
        return 1;
    if (cloth->rest.grid[0])
        return MAX_PATCHES;
    const uint32_t threads = device_threads(cloth->device, howmany(count, NODES_WORTH_A_THREAD));
    return MAX(threads, howmany(count, CACHED_NODES));
}

static void cut_into_tiles(struct cloth *cloth) {
    struct cloth_tiling *tiling = &cloth->tiling;
    const uint32_t count = cloth->rest.uncut_nodes, wanted = tiles_wanted(cloth);
    tiling->patch_count = patch_count_of(&cloth->rest);
    for (tiling->tile_count = 1; tiling->tile_count < MIN(wanted, tiling->patch_count);)
        tiling->tile_count *= 2;
    for (uint32_t tile = 0; tile < tiling->tile_count; tile++)
        tiling->tile_starts[tile] = patches_start(count, tiling->tile_count, tile);
    tiling->tile_starts[tiling->tile_count] = whole_blocks(cloth->rest.mesh.node_count);
    cloth->padded_count = whole_blocks(cloth_padding_node(cloth, tiling->patch_count));
}

struct derivation {
    struct cloth *cloth;
    const struct cloth_def *def;
    struct error *error;
    void *method_state;
    bool has_surface;
};

// Puts a new state in the place of any old one. False if there is none, or it fails.
static bool replace_method_state(struct cloth *cloth, void *state, struct error *error) {
    if (!state)
        return false;
    SWAP(state, cloth->method_state);
    cloth->weighed_paint = 0;
    cloth->needs_weighing = true;
    if (!state)
        return true;
    const bool is_sound =
        !cloth->method->inherit || cloth->method->inherit(cloth->method_state, state, cloth, error);
    cloth->method->destroy(state, cloth->device);
    return is_sound;
}

static void release_mesh_copy(struct cloth *cloth) {
    device_release(cloth->device, cloth->node_of_vertex);
    device_release(cloth->device, cloth->vertex_of_node);
    device_release(cloth->device, cloth->triangles);
    cloth->triangles = NULL;
    cloth->node_of_vertex = cloth->vertex_of_node = NULL;
}

// Copies the mesh to the device, and binds the render mesh to it.
static bool send_mesh(struct cloth *cloth, const struct cloth_def *def) {
    const struct mesh *mesh = &cloth->rest.mesh;
    return render_mesh_bind(&cloth->render, &cloth->rest, def, cloth->device) &&
           (cloth->triangles = device_clone(cloth->device, mesh->triangles,
                                            mesh->triangle_count * sizeof *mesh->triangles)) &&
           (cloth->node_of_vertex =
                device_clone(cloth->device, mesh->node_of_vertex, mesh->vertex_count * sizeof(uint32_t))) &&
           (cloth->vertex_of_node =
                device_clone(cloth->device, mesh->vertex_of_node, mesh->node_count * sizeof(uint32_t)));
}

static bool derive_surface(struct cloth *cloth, const struct cloth_def *def) {
    const struct mesh *mesh = &cloth->rest.mesh;
    return bvh_create(&cloth->bvh, mesh, cloth->rest.positions, true) && send_mesh(cloth, def) &&
           rings_create(&cloth->rings, mesh, cloth->padded_count, cloth->device);
}

static void derive_parts(void *context, uint32_t first, uint32_t end) {
    struct derivation *derivation = context;
    for (uint32_t part = first; part < end; part++)
        if (part == 0)
            derivation->method_state =
                derivation->cloth->method->create(derivation->cloth, derivation->def, derivation->error);
        else
            derivation->has_surface = derive_surface(derivation->cloth, derivation->def);
}

// Makes all that follows from the rest mesh.
static bool derive(struct cloth *cloth, const struct cloth_def *def, struct error *error) {
    struct derivation derivation = {.cloth = cloth, .def = def, .error = error};
    cut_into_tiles(cloth);
    device_spread_making(cloth->device, derive_parts, &derivation, 2, 500 * (float)cloth->padded_count);
    return replace_method_state(cloth, derivation.method_state, error) &&
           ((derivation.has_surface &&
             paint_maps_update(&cloth->paint, &cloth->rest, cloth->padded_count, def, cloth->device)) ||
            FAIL_OUT_OF_MEMORY(error));
}

static bool build(struct cloth *cloth, const struct cloth_def *def, struct error *error) {
    const struct mesh *mesh = &cloth->rest.mesh;
    if (!rest_mesh_create(&cloth->rest, def, error))
        return false;
    if (def->positions.data && def->positions.rows != mesh->vertex_count)
        return FAIL(error, ERROR_INVALID, "there are %u positions for %u vertices", def->positions.rows,
                    mesh->vertex_count) ||
               AT_KEY(error, "cloths.%s.positions", def->name);
    struct cloth_summary *summary = &cloth->summary;
    summary->diverged = device_allocate(cloth->device, sizeof *summary->diverged);
    summary->device_words = device_allocate(cloth->device, sizeof summary->words);
    return ((summary->diverged && summary->device_words) || FAIL_OUT_OF_MEMORY(error)) &&
           derive(cloth, def, error);
}

// Room is made in stages, so that most cuts move no array. The stages depend only on the count of vertices,
// so a restored cloth has the room that it had.
static void make_room_for_cuts(struct cloth *cloth) {
    enum { LEAST_STAGE = 128, STAGE_PARTS = 16 };
    const struct rest_mesh *rest = &cloth->rest;
    const uint32_t stage = MAX(LEAST_STAGE, whole_blocks(rest->uncut_nodes / STAGE_PARTS)),
                   room = roundup(rest->mesh.vertex_count - rest->given_vertices, stage);
    cloth->cuts.has_outgrown_store |= room != cloth->room_for_cuts;
    cloth->room_for_cuts = room;
    cloth->tiling.tile_starts[cloth->tiling.tile_count] = whole_blocks(rest->mesh.node_count);
    cloth->padded_count = whole_blocks(cloth_padding_node(cloth, cloth->tiling.patch_count));
}

static bool follow_edit(struct cloth *cloth, const struct cloth_def *def, const struct mesh_edit *edit,
                        struct error *error) {
    const struct rest_mesh *rest = &cloth->rest;
    const uint32_t old_padded_count = cloth->padded_count;
    make_room_for_cuts(cloth);
    release_mesh_copy(cloth);
    cloth->weighed_paint = 0;
    cloth->needs_weighing = true;
    return ((bvh_follow_cuts(&cloth->bvh, &rest->mesh, rest->positions, rest->uncut_triangles, rest->near_cut,
                             rest->on_cut) &&
             send_mesh(cloth, def) &&
             paint_maps_update(&cloth->paint, rest, cloth->padded_count, def, cloth->device)) ||
            FAIL_OUT_OF_MEMORY(error)) &&
           rings_follow_edit(&cloth->rings, &rest->mesh, edit, old_padded_count, cloth->padded_count,
                             cloth->device, error) &&
           (cloth->method->follow_cut
                ? cloth->method->follow_cut(cloth->method_state, cloth, edit, error)
                : replace_method_state(cloth, cloth->method->create(cloth, def, error), error));
}

bool cloth_recut(struct cloth *cloth, const struct cloth_def *def, struct pattern *pattern,
                 struct error *error) {
    if (!cloth->rest.is_altered && cloth->method->expect_cuts &&
        !cloth->method->expect_cuts(cloth->method_state, cloth))
        return FAIL_OUT_OF_MEMORY(error);
    struct mesh_edit edit = {0};
    cloth->cuts.nodes_before = cloth->rest.mesh.node_count;
    const bool is_recut = (rest_mesh_recut(&cloth->rest, pattern, &edit) || FAIL_OUT_OF_MEMORY(error)) &&
                          follow_edit(cloth, def, &edit, error);
    mesh_edit_release(&edit);
    return is_recut;
}

bool cloth_carry(struct cloth *cloth, const struct cloth_def *def, const float *max_distances,
                 struct error *error) {
    const uint32_t count = cloth->rest.mesh.node_count;
    bool differs = false;
    for (uint32_t node = 0; node < count; node++)
        differs |= cloth_is_carried(cloth, node) != (max_distances && max_distances[node] == 0);
    if (!differs || !cloth->method->inherit)
        return true;
    if (!LIST_RESERVE(&cloth->is_carried, count))
        return FAIL_OUT_OF_MEMORY(error);
    cloth->is_carried.count = max_distances ? count : 0;
    for (uint32_t node = 0; node < cloth->is_carried.count; node++)
        cloth->is_carried.items[node] = max_distances[node] == 0;
    return replace_method_state(cloth, cloth->method->create(cloth, def, error), error);
}

struct cloth *cloth_create(struct device *device, const struct cloth_def *def,
                           const struct cloth_method *method, struct error *error) {
    struct cloth *cloth;
    if (!NEW(cloth, 1)) {
        error_set(error, ERROR_LIMIT, "out of memory");
        return NULL;
    }
    memcpy(cloth->name, def->name, sizeof cloth->name);
    cloth->device = device;
    cloth->method = method;
    cloth->fabric = def->fabric;
    cloth->needs_weighing = true;
    if (!build(cloth, def, error)) {
        cloth_destroy(cloth);
        return NULL;
    }
    if (cloth->rest.mesh.node_count >= LARGE_CLOTH_NODES)
        malloc_trim(0); // or the holes that its drafts left in the heap would be a tenth of its memory
    return cloth;
}

void cloth_destroy(struct cloth *cloth) {
    if (!cloth)
        return;
    if (cloth->method_state)
        cloth->method->destroy(cloth->method_state, cloth->device);
    release_mesh_copy(cloth);
    rings_release(&cloth->rings, cloth->device);
    bvh_release(&cloth->bvh);
    device_release(cloth->device, cloth->summary.diverged);
    device_release(cloth->device, cloth->summary.device_words);
    device_release(cloth->device, cloth->air.load.flow);
    device_release(cloth->device, cloth->pressure.sides);
    render_mesh_release(&cloth->render, cloth->device);
    paint_maps_release(&cloth->paint, cloth->device);
    free(cloth->air.start.items);
    free(cloth->air.teleported_from.items);
    free(cloth->cuts.before_blades.items);
    free(cloth->cuts.fronts.items);
    free(cloth->contact.loads.items);
    free(cloth->is_carried.items);
    rest_mesh_release(&cloth->rest);
    free(cloth);
}
