#include "daemon/cloth/cloth.h"

#include "daemon/cloth/method.h"
#include "daemon/cloth/rings.h"
#include "daemon/list.h"
#include "kernels/list.h"

#include <string.h>

// As many tiles as are still worth a thread each and much wider than their seams.
static void cut_into_tiles(struct cloth *cloth) {
    enum { LEAST_NODES = 800, LEAST_ROWS = 20 };
    const uint32_t count = cloth->sheet.mesh.node_count, end = whole_blocks(count);
    cloth->tile_count = 1;
    while (cloth->tile_count < MAX_TILES &&
           2 * cloth->tile_count <= fmin((double)count / LEAST_NODES, sqrt(count) / LEAST_ROWS))
        cloth->tile_count *= 2;
    cloth->tile_nodes = whole_blocks((count + cloth->tile_count - 1) / cloth->tile_count);
    for (uint32_t tile = 0; tile <= cloth->tile_count; tile++)
        cloth->tile_starts[tile] = tile * cloth->tile_nodes < end ? tile * cloth->tile_nodes : end;
    cloth->padded_count = whole_blocks(cloth_padding_node(cloth, cloth->tile_count));
}

struct derivation {
    struct cloth *cloth;
    const struct cloth_def *def;
    struct error *error;
    bool made[2];
};

static bool derive_method_state(struct cloth *cloth, const struct cloth_def *def, struct error *error) {
    void *state = cloth->method->create(cloth, def, error);
    if (!state)
        return false;
    if (cloth->method_state)
        cloth->method->destroy(cloth->method_state, cloth->device);
    cloth->method_state = state;
    return true;
}

static bool derive_surface(struct cloth *cloth) {
    const struct mesh *mesh = &cloth->sheet.mesh;
    return body_create(&cloth->body, mesh, cloth->sheet.rest) && NEW(cloth->buried, mesh->node_count) &&
           rings_create(&cloth->rings, mesh, cloth->padded_count, cloth->device) &&
           (cloth->node_of_vertex =
                device_clone(cloth->device, mesh->node_of_vertex, mesh->vertex_count * sizeof(uint32_t)));
}

static void derive_parts(void *context, uint32_t first, uint32_t end) {
    struct derivation *derivation = context;
    for (uint32_t part = first; part < end; part++)
        derivation->made[part] =
            part == 0 ? derive_method_state(derivation->cloth, derivation->def, derivation->error)
                      : derive_surface(derivation->cloth);
}

// Makes all that follows from the sheet.
static bool derive(struct cloth *cloth, const struct cloth_def *def, struct error *error) {
    struct derivation derivation = {.cloth = cloth, .def = def, .error = error};
    cut_into_tiles(cloth);
    device_spread_making(cloth->device, derive_parts, &derivation, 2, 500 * (float)cloth->padded_count);
    return derivation.made[0] && (derivation.made[1] || FAIL_OUT_OF_MEMORY(error));
}

static void release_derived(struct cloth *cloth) {
    rings_release(&cloth->rings, cloth->device);
    device_release(cloth->device, cloth->node_of_vertex);
    body_release(&cloth->body);
    free(cloth->buried);
    cloth->rings = (struct rings){0};
    cloth->node_of_vertex = cloth->buried = NULL;
}

static bool build(struct cloth *cloth, const struct cloth_def *def, struct error *error) {
    const struct mesh *mesh = &cloth->sheet.mesh;
    cloth->method = cloth_method_for(cloth->device, def);
    if (!sheet_create(&cloth->sheet, def, error))
        return false;
    if (def->positions.data && def->positions.rows != mesh->vertex_count)
        return FAIL(error, ERROR_INVALID, "there are %u positions for %u vertices", def->positions.rows,
                    mesh->vertex_count) ||
               AT_KEY(error, "cloths.%s.positions", def->name);
    cloth->diverged = device_allocate(cloth->device, sizeof *cloth->diverged);
    return (cloth->diverged || FAIL_OUT_OF_MEMORY(error)) && derive(cloth, def, error);
}

bool cloth_recut(struct cloth *cloth, const struct cloth_def *def, struct pattern *pattern,
                 struct error *error) {
    cloth->uncut_nodes = cloth->sheet.mesh.node_count;
    release_derived(cloth);
    return (sheet_recut(&cloth->sheet, pattern) || FAIL_OUT_OF_MEMORY(error)) && derive(cloth, def, error);
}

struct cloth *cloth_create(struct device *device, const struct cloth_def *def, struct error *error) {
    struct cloth *cloth;
    if (!NEW(cloth, 1)) {
        error_set(error, ERROR_LIMIT, "out of memory");
        return NULL;
    }
    memcpy(cloth->name, def->name, sizeof cloth->name);
    cloth->device = device;
    cloth->fabric = def->fabric;
    cloth->needs_weighing = true;
    if (build(cloth, def, error))
        return cloth;
    cloth_destroy(cloth);
    return NULL;
}

void cloth_destroy(struct cloth *cloth) {
    if (!cloth)
        return;
    if (cloth->method_state)
        cloth->method->destroy(cloth->method_state, cloth->device);
    release_derived(cloth);
    device_release(cloth->device, cloth->diverged);
    device_release(cloth->device, cloth->draught.flow);
    free(cloth->start.items);
    free(cloth->before_blades.items);
    free(cloth->fronts.items);
    free(cloth->held.items);
    sheet_release(&cloth->sheet);
    free(cloth);
}

void cloth_fetch(const struct cloth *cloth) {
    if (cloth->device->type->is_host)
        return;
    const size_t bytes = cloth->padded_count * sizeof(struct quad);
    device_download(cloth->device, cloth->host.base, cloth->nodes.base, bytes);
    device_download(cloth->device, cloth->host.moved, cloth->nodes.moved, bytes);
    device_download(cloth->device, cloth->host.velocity, cloth->nodes.velocity, bytes);
}

void cloth_send(const struct cloth *cloth, bool with_pace) {
    if (cloth->device->type->is_host)
        return;
    const size_t bytes = cloth->padded_count * sizeof(struct quad);
    device_upload(cloth->device, cloth->nodes.base, cloth->host.base, bytes);
    device_upload(cloth->device, cloth->nodes.moved, cloth->host.moved, bytes);
    device_upload(cloth->device, cloth->nodes.velocity, cloth->host.velocity, bytes);
    device_upload(cloth->device, cloth->nodes.pace, cloth->host.pace, with_pace ? bytes : 0);
}

bool cloth_fail_diverged(const struct cloth *cloth, struct error *error) {
    return FAIL(error, ERROR_FAULTED,
                "cloth \"%s\" diverged with %u substeps a step; it needs %.0f, or gentler forces",
                cloth->name, cloth->substeps, cloth->needed_substeps) ||
           AT_KEY(error, "cloths.%s.substeps", cloth->name);
}

void nodes_put(const struct nodes *nodes, uint32_t node, const double place[3]) {
    const volatile point rounded = point_of(place); // or GCC 12's vectoriser takes the rounding away
    const point base = rounded;
    quad_set(&nodes->base[node], base);
    quad_set(&nodes->moved[node], point_between((double[]){base[0], base[1], base[2]}, place));
}

void cloth_expose(struct cloth *cloth) {
    if (cloth->method->hand_back)
        cloth->method->hand_back(cloth->method_state, cloth, false);
}

void cloth_absorb(struct cloth *cloth) {
    const struct cloth_method *method = cloth->method;
    const bool absorbed = method->hand_back && method->hand_back(cloth->method_state, cloth, true);
    if (!absorbed && cloth->unabsorbed != 0)
        DEVICE_RUN_TILES(cloth->device, absorb_corrections, cloth_tiles(cloth), 0.8f, cloth->nodes,
                         cloth->unabsorbed);
    cloth->unabsorbed = 0;
}
