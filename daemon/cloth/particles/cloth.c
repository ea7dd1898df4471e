#include "daemon/cloth/particles/cloth.h"

#include "daemon/cloth/particles/method.h"
#include "daemon/cloth/particles/rings.h"
#include "daemon/list.h"
#include "kernels/list.h"

#include <malloc.h>
#include <string.h>

enum { LARGE_CLOTH_NODES = 8000 };

// As many tiles as are still worth a thread each and much wider than their seams.
static void cut_into_tiles(struct cloth *cloth) {
    enum { LEAST_NODES = 800, LEAST_ROWS = 20 };
    const uint32_t count = cloth->rest.mesh.node_count, end = whole_blocks(count);
    cloth->tiling.tile_count = 1;
    while (cloth->tiling.tile_count < MAX_TILES &&
           2 * cloth->tiling.tile_count <= fmin((double)count / LEAST_NODES, sqrt(count) / LEAST_ROWS))
        cloth->tiling.tile_count *= 2;
    cloth->tiling.tile_nodes =
        whole_blocks((count + cloth->tiling.tile_count - 1) / cloth->tiling.tile_count);
    for (uint32_t tile = 0; tile <= cloth->tiling.tile_count; tile++)
        cloth->tiling.tile_starts[tile] =
            tile * cloth->tiling.tile_nodes < end ? tile * cloth->tiling.tile_nodes : end;
    cloth->padded_count = whole_blocks(cloth_padding_node(cloth, cloth->tiling.tile_count));
}

struct derivation {
    struct cloth *cloth;
    const struct cloth_def *def;
    struct error *error;
    void *method_state;
    bool has_surface;
};

// Puts a new state in the place of any old one. False if there is none, or it fails.
static bool replace_method_state(struct cloth *cloth, void *state, const bool *is_changed,
                                 struct error *error) {
    if (!state)
        return false;
    SWAP(state, cloth->method_state);
    cloth->weighed_paint = 0;
    cloth->needs_weighing = true;
    if (!state)
        return true;
    const bool is_sound = !cloth->method->inherit ||
                          cloth->method->inherit(cloth->method_state, state, cloth, is_changed, error);
    cloth->method->destroy(state, cloth->device);
    return is_sound;
}

static bool derive_surface(struct cloth *cloth, const struct cloth_def *def) {
    const struct mesh *mesh = &cloth->rest.mesh;
    return bvh_create(&cloth->bvh, mesh, cloth->rest.positions, true) &&
           render_mesh_bind(&cloth->render, &cloth->rest, def, cloth->device) &&
           rings_create(&cloth->rings, mesh, cloth->padded_count, cloth->device) &&
           (cloth->triangles = device_clone(cloth->device, mesh->triangles,
                                            mesh->triangle_count * sizeof *mesh->triangles)) &&
           (cloth->node_of_vertex =
                device_clone(cloth->device, mesh->node_of_vertex, mesh->vertex_count * sizeof(uint32_t))) &&
           (cloth->vertex_of_node =
                device_clone(cloth->device, mesh->vertex_of_node, mesh->node_count * sizeof(uint32_t)));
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
static bool derive(struct cloth *cloth, const struct cloth_def *def, const bool *is_changed,
                   struct error *error) {
    struct derivation derivation = {.cloth = cloth, .def = def, .error = error};
    cut_into_tiles(cloth);
    device_spread_making(cloth->device, derive_parts, &derivation, 2, 500 * (float)cloth->padded_count);
    return replace_method_state(cloth, derivation.method_state, is_changed, error) &&
           ((derivation.has_surface &&
             paint_maps_update(&cloth->paint, &cloth->rest, cloth->padded_count, def, cloth->device)) ||
            FAIL_OUT_OF_MEMORY(error));
}

static void release_derived(struct cloth *cloth) {
    rings_release(&cloth->rings, cloth->device);
    device_release(cloth->device, cloth->node_of_vertex);
    device_release(cloth->device, cloth->vertex_of_node);
    device_release(cloth->device, cloth->triangles);
    cloth->triangles = NULL;
    bvh_release(&cloth->bvh);
    cloth->rings = (struct rings){0};
    cloth->node_of_vertex = cloth->vertex_of_node = NULL;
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
    summary->device_groups = device_allocate(cloth->device, sizeof summary->groups);
    return ((summary->diverged && summary->device_groups) || FAIL_OUT_OF_MEMORY(error)) &&
           derive(cloth, def, NULL, error);
}

bool cloth_recut(struct cloth *cloth, const struct cloth_def *def, struct pattern *pattern,
                 struct error *error) {
    const struct rest_mesh *rest = &cloth->rest;
    bool *is_changed;
    if (!NEW(is_changed, pattern->triangle_count))
        return FAIL_OUT_OF_MEMORY(error);
    for (uint32_t k = 0; k < pattern->triangle_count; k++)
        is_changed[k] = k >= rest->mesh.triangle_count ||
                        memcmp(pattern->shown[k], rest->shown[k], sizeof *rest->shown) != 0;
    cloth->cuts.uncut_nodes = rest->mesh.node_count;
    release_derived(cloth);
    const bool is_recut = (rest_mesh_recut(&cloth->rest, pattern) || FAIL_OUT_OF_MEMORY(error)) &&
                          derive(cloth, def, is_changed, error);
    free(is_changed);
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
    return replace_method_state(cloth, cloth->method->create(cloth, def, error), NULL, error);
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
    release_derived(cloth);
    device_release(cloth->device, cloth->summary.diverged);
    device_release(cloth->device, cloth->summary.device_groups);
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

void cloth_fetch(const struct cloth *cloth) {
    if (cloth->device->type->is_host)
        return;
    const size_t bytes = cloth->padded_count * sizeof(struct quad);
    device_download(cloth->device, cloth->host.base, cloth->nodes.base, bytes);
    device_download(cloth->device, cloth->host.displacement, cloth->nodes.displacement, bytes);
    device_download(cloth->device, cloth->host.velocity, cloth->nodes.velocity, bytes);
}

void cloth_send(const struct cloth *cloth, bool with_mean_velocity) {
    if (cloth->device->type->is_host)
        return;
    const size_t bytes = cloth->padded_count * sizeof(struct quad);
    device_upload(cloth->device, cloth->nodes.base, cloth->host.base, bytes);
    device_upload(cloth->device, cloth->nodes.displacement, cloth->host.displacement, bytes);
    device_upload(cloth->device, cloth->nodes.velocity, cloth->host.velocity, bytes);
    device_upload(cloth->device, cloth->nodes.mean_velocity, cloth->host.mean_velocity,
                  with_mean_velocity ? bytes : 0);
}

static uint32_t survey_group_count(const struct cloth *cloth) {
    enum { LEAST_NODES = 1024 };
    const uint32_t wanted = 1 + cloth->rest.mesh.node_count / LEAST_NODES;
    return wanted < SURVEY_GROUPS ? wanted : SURVEY_GROUPS;
}

void cloth_survey(struct cloth *cloth, bool with_air) {
    const uint32_t groups = survey_group_count(cloth), count = cloth->rest.mesh.node_count;
    const uint32_t group_nodes = whole_blocks((count + groups - 1) / groups);
    DEVICE_RUN(cloth->device, survey_nodes,
               ((struct range){1, (int32_t)groups, 1, 1.5f * (float)group_nodes}), cloth->nodes,
               with_air ? cloth->air.load : (struct air_load){0}, count, group_nodes,
               cloth->summary.device_groups);
    device_download(cloth->device, cloth->summary.groups, cloth->summary.device_groups,
                    groups * sizeof(struct node_survey));
}

void cloth_take_survey(struct cloth *cloth) {
    struct cloth_summary *summary = &cloth->summary;
    summary->whole = summary->groups[0];
    for (uint32_t group = 1; group < survey_group_count(cloth); group++)
        for (int k = 0; k < SURVEY_MEASURES; k++)
            summary->whole.most[k] = greater(summary->whole.most[k], summary->groups[group].most[k]);
    summary->is_current = true;
}

void cloth_disturb(struct cloth *cloth) {
    cloth->summary.is_current = false;
    cloth->contact.may_be_tangled = true;
    cloth->contact.loads.count = 0;
    cloth->sleep.calm_seconds = 0;
}

bool cloth_archive_by_vertex(const struct cloth *cloth, struct quad *by_node, const char *name,
                             size_t columns, struct archive *archive) {
    const struct mesh *mesh = &cloth->rest.mesh;
    const bool reading = archive_is_reading(archive);
    const size_t numbers = columns * mesh->vertex_count;
    float *stored = reading ? (float *)archive_get(archive, name, ARCHIVE_F32, numbers)
                            : archive_add(archive, name, ARCHIVE_F32, numbers);
    for (uint32_t vertex = 0; stored && vertex < mesh->vertex_count; vertex++) {
        void *node = &by_node[mesh->node_of_vertex[vertex]], *row = stored + columns * vertex;
        memcpy(reading ? node : row, reading ? row : node, columns * sizeof(float));
    }
    return stored != NULL;
}

bool cloth_archive_quads(const struct cloth *cloth, struct quad *on_device, const char *name, size_t columns,
                         struct archive *archive, struct error *error) {
    const size_t bytes = cloth->rest.mesh.node_count * sizeof(struct quad);
    struct quad *by_node;
    if (!NEW(by_node, cloth->rest.mesh.node_count))
        return FAIL_OUT_OF_MEMORY(error);
    device_download(cloth->device, by_node, on_device, bytes);
    const bool copied =
        device_wait(cloth->device, error) && cloth_archive_by_vertex(cloth, by_node, name, columns, archive);
    if (copied && archive_is_reading(archive))
        device_upload(cloth->device, on_device, by_node, bytes);
    free(by_node);
    return copied;
}

bool cloth_fail_diverged(const struct cloth *cloth, struct error *error) {
    return FAIL(error, ERROR_FAULTED,
                "cloth \"%s\" diverged with %u substeps a step; it needs %.0f, or gentler forces",
                cloth->name, cloth->schedule.substeps, cloth->schedule.needed_substeps) ||
           AT_KEY(error, "cloths.%s.substeps", cloth->name);
}

void nodes_put(const struct nodes *nodes, uint32_t node, const double place[3]) {
    const volatile point rounded = point_of(place); // or GCC 12's vectoriser takes the rounding away
    const point base = rounded;
    quad_set(&nodes->base[node], base);
    quad_set(&nodes->displacement[node], point_between((double[]){base[0], base[1], base[2]}, place));
}

void cloth_expose(struct cloth *cloth, const uint32_t *only_if) {
    if (cloth->method->hand_back)
        cloth->method->hand_back(cloth->method_state, cloth, false, only_if);
}

void cloth_absorb(struct cloth *cloth) {
    const struct cloth_method *method = cloth->method;
    const bool absorbed = method->hand_back && method->hand_back(cloth->method_state, cloth, true, NULL);
    if (!absorbed && cloth->unabsorbed != 0)
        DEVICE_RUN_TILES(cloth->device, absorb_corrections, cloth_tiles(cloth), 0.8f, cloth->nodes,
                         cloth->unabsorbed);
    cloth->unabsorbed = 0;
}
