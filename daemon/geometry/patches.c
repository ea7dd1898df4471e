#include "daemon/geometry/patches.h"

#include "daemon/geometry/order.h"
#include "daemon/geometry/point.h"
#include "daemon/list.h"

#include <sys/param.h>

uint32_t patches_count(uint32_t node_count, uint32_t least_nodes) {
    uint32_t count = 1;
    while (count < MAX_PATCHES && node_count / (2 * count) >= least_nodes)
        count *= 2;
    return count;
}

uint32_t patches_start(uint32_t node_count, uint32_t patch_count, uint32_t patch) {
    return whole_blocks((uint32_t)((uint64_t)node_count * patch / patch_count));
}

static struct box bounds_of(const uint32_t *order, uint32_t count, const double (*vertices)[3]) {
    struct box bounds = box_empty();
    for (uint32_t k = 0; k < count; k++)
        bounds = box_with(bounds, point_between(vertices[0], vertices[order[k]]));
    return bounds;
}

// Sorts some of the vertices along an axis, or along the longest of their bounds if that is negative. `keys`
// is scratch, by vertex.
static bool sort_along(int axis, uint32_t *order, uint32_t count, const double (*vertices)[3],
                       uint32_t *keys) {
    const struct box bounds = bounds_of(order, count, vertices);
    axis = axis < 0 ? box_longest_axis(bounds) : axis;
    const float length = bounds.high[axis] - bounds.low[axis] + 1e-30f;
    for (uint32_t k = 0; k < count; k++) {
        const float along = point_between(vertices[0], vertices[order[k]])[axis] - bounds.low[axis];
        keys[order[k]] = (uint32_t)(within_unit(along / length) * (float)count);
    }
    return order_by_key(order, count, keys, 1, count + 1);
}

// Within a patch the nodes follow the axis of the first cut, so that those beside that cut, which two threads
// always share, lie in few cache lines.
static bool bisect(uint32_t *order, uint32_t count, const double (*vertices)[3], uint32_t *keys) {
    const uint32_t patch_count = patches_count(count, LEAST_PATCH_NODES);
    const int first_axis = box_longest_axis(bounds_of(order, count, vertices));
    for (uint32_t parts = 1; parts <= patch_count; parts *= 2)
        for (uint32_t part = 0; part < parts; part++) {
            const uint32_t first = patches_start(count, parts, part),
                           end = MIN(patches_start(count, parts, part + 1), count);
            if (!sort_along(parts == patch_count ? first_axis : -1, order + first, end - first, vertices,
                            keys))
                return false;
        }
    return true;
}

bool patches_renumber(struct mesh *mesh, const double (*vertices)[3]) {
    uint32_t *keys, *renumbered = NULL;
    const bool done = NEW(keys, mesh->vertex_count) && NEW(renumbered, mesh->node_count) &&
                      bisect(mesh->vertex_of_node, mesh->node_count, vertices, keys);
    for (uint32_t node = 0; done && node < mesh->node_count; node++)
        renumbered[mesh->node_of_vertex[mesh->vertex_of_node[node]]] = node;
    for (uint32_t vertex = 0; done && vertex < mesh->vertex_count; vertex++)
        mesh->node_of_vertex[vertex] = renumbered[mesh->node_of_vertex[vertex]];
    free(keys);
    free(renumbered);
    return done;
}
