#include "daemon/cloth/particles/store.h"

#include "daemon/geometry/pose.h"
#include "daemon/list.h"

#include <string.h>

enum {
    HOST_ARRAYS = 5, // base, displacement, both velocities and scratch
    STAGGER = 20,    // quads between arrays, so that a node's entries fall into different cache sets
};

static struct nodes carve(struct quad *memory, size_t count, int arrays) {
    struct quad *starts[NODE_ARRAYS] = {0};
    for (int k = 0; k < arrays; k++)
        starts[k] = memory + k * (count + STAGGER);
    return (struct nodes){.base = starts[0],
                          .displacement = starts[1],
                          .velocity = starts[2],
                          .mean_velocity = starts[3],
                          .scratch = starts[4],
                          .reaction = starts[5],
                          .anchor = starts[6],
                          .predicted = starts[7],
                          .air = starts[8]};
}

static struct nodes nodes_from(const struct nodes *nodes, uint32_t first) {
    const bool whole = nodes->predicted != NULL;
    return (struct nodes){.base = nodes->base + first,
                          .displacement = nodes->displacement + first,
                          .velocity = nodes->velocity + first,
                          .mean_velocity = nodes->mean_velocity + first,
                          .predicted = whole ? nodes->predicted + first : NULL,
                          .reaction = whole ? nodes->reaction + first : NULL,
                          .anchor = whole ? nodes->anchor + first : NULL,
                          .air = whole ? nodes->air + first : NULL,
                          .scratch = nodes->scratch + first};
}

static void start_nodes(struct nodes nodes, const struct rest_mesh *rest, const struct cloth_def *def) {
    const float(*given)[3] = def->positions.data;
    for (uint32_t node = 0; node < rest->mesh.node_count; node++) {
        double place[3];
        memcpy(place, rest->positions[node], sizeof place);
        if (given) {
            const float *vertex = given[rest->mesh.vertex_of_node[node]];
            pose_apply(&def->pose, (double[]){vertex[0], vertex[1], vertex[2]}, place);
        }
        nodes_put(&nodes, node, place);
        nodes.base[node].w = rest->area[node];
    }
}

static void carry_nodes(struct nodes nodes, const struct cloth *cloth) {
    const size_t bytes = cloth->stored_count * sizeof(struct quad);
    device_download(cloth->device, nodes.base, cloth->nodes.base, bytes);
    device_download(cloth->device, nodes.displacement, cloth->nodes.displacement, bytes);
    device_download(cloth->device, nodes.velocity, cloth->nodes.velocity, bytes);
    device_download(cloth->device, nodes.mean_velocity, cloth->nodes.mean_velocity, bytes);
}

static bool fill(struct node_store *store, struct device *device, struct cloth *const *cloths,
                 const struct cloth_def *defs, uint32_t cloth_count, struct error *error) {
    const size_t stride = store->count + STAGGER;
    struct quad *memory = device_allocate(device, NODE_ARRAYS * stride * sizeof *memory), *copy;
    if (!memory)
        return FAIL_OUT_OF_MEMORY(error);
    store->host = store->nodes = carve(memory, store->count, NODE_ARRAYS);
    if (!device->type->is_host) {
        if (!NEW(copy, HOST_ARRAYS * stride))
            return FAIL_OUT_OF_MEMORY(error);
        store->host = carve(copy, store->count, HOST_ARRAYS);
    }
    for (uint32_t k = 0, first = 0; k < cloth_count; first += cloths[k++]->padded_count) {
        if (cloths[k]->nodes.base)
            carry_nodes(nodes_from(&store->host, first), cloths[k]);
        else
            start_nodes(nodes_from(&store->host, first), &cloths[k]->rest, &defs[k]);
    }
    if (!device_wait(device, error))
        return false;
    if (!device->type->is_host)
        device_upload(device, memory, store->host.base, HOST_ARRAYS * stride * sizeof *memory);
    return true;
}

struct node_store *node_store_create(struct device *device, struct cloth *const *cloths,
                                     const struct cloth_def *defs, uint32_t cloth_count,
                                     struct error *error) {
    struct node_store *store;
    if (!NEW(store, 1)) {
        error_set(error, ERROR_LIMIT, "out of memory");
        return NULL;
    }
    for (uint32_t k = 0; k < cloth_count; k++)
        store->count += cloths[k]->padded_count;
    if (fill(store, device, cloths, defs, cloth_count, error))
        return store;
    node_store_destroy(store, device);
    return NULL;
}

void node_store_destroy(struct node_store *store, struct device *device) {
    if (!store)
        return;
    if (store->host.base != store->nodes.base)
        free(store->host.base);
    device_release(device, store->nodes.base);
    free(store);
}

void node_store_assign(const struct node_store *store, struct cloth *const *cloths, uint32_t cloth_count) {
    for (uint32_t k = 0, first = 0; k < cloth_count; first += cloths[k++]->padded_count) {
        cloths[k]->index = k;
        cloths[k]->first = first;
        cloths[k]->stored_count = cloths[k]->rest.mesh.node_count;
        cloths[k]->nodes = nodes_from(&store->nodes, first);
        cloths[k]->host = nodes_from(&store->host, first);
    }
}
