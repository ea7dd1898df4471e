#include "daemon/cloth/xpbd/tethers.h"

#include "daemon/geometry/order.h"
#include "kernels/list.h"

enum {
    MOST_LINKS = 16,
    LEAST_TETHERS = 4 * MOST_LINKS, // a node in a held edge would have MOST_LINKS
};

// The shortest of the ways with the fewest links from a held node.
struct way {
    uint32_t links; // 1 + their number; 0 if there is no way yet
    uint32_t anchor;
    float length;
};

static void extend(struct way *ways, const struct sheet *sheet, uint32_t from, uint32_t to, uint32_t links) {
    if (ways[from].links != links || (ways[to].links != 0 && ways[to].links <= links))
        return;
    const float length = ways[from].length + point_length(sheet_span(sheet, from, to));
    if (ways[to].links == 0 || length < ways[to].length)
        ways[to] = (struct way){links + 1, ways[from].anchor, length};
}

static void extend_along(struct way *ways, const struct sheet *sheet, const struct elements *list,
                         uint32_t links) {
    const struct mesh *mesh = &sheet->mesh;
    for (const uint32_t *side = list->sources; side < list->sources + elements_slot_count(list); side++)
        for (uint32_t turn = 1; *side != NO_INDEX && turn <= 2; turn++)
            extend(ways, sheet, mesh_node(mesh, *side, turn), mesh_node(mesh, *side, 3 - turn), links);
}

static uint32_t place_of(const struct strips *strips, uint32_t node) {
    return strips->width ? strips_place_of(strips, node) : node * sizeof(struct quad) / sizeof(float);
}

struct tether_draft {
    LIST(struct anchor) anchors;
    LIST(struct tether) tethers;
};

// Together, an anchor's tethers are as stiff as one thread.
static bool add_anchor(struct tether_draft *draft, const struct strips *strips, const struct way *ways,
                       const uint32_t *nodes, uint32_t count) {
    const uint32_t anchor = ways[nodes[0]].anchor, first = (uint32_t)draft->tethers.count;
    for (uint32_t k = 0; k < count; k++)
        if (!LIST_APPEND(&draft->tethers, (struct tether){place_of(strips, nodes[k]), ways[nodes[k]].length,
                                                          (float)(count * (ways[nodes[k]].links - 1))}))
            return false;
    return LIST_APPEND(&draft->anchors,
                       (struct anchor){anchor, place_of(strips, anchor), first, first + count});
}

static bool list_tethers(struct tether_draft *draft, const struct strips *strips, const struct way *ways,
                         uint32_t node_count) {
    uint32_t *nodes, count = 0;
    if (!NEW(nodes, node_count))
        return false;
    for (uint32_t node = 0; node < node_count; node++)
        if (ways[node].links > 1)
            nodes[count++] = node;
    bool listed = order_by_key(nodes, count, &ways->anchor, sizeof *ways / sizeof ways->anchor, node_count);
    for (uint32_t first = 0, end = 0; listed && first < count; first = end) {
        while (end < count && ways[nodes[end]].anchor == ways[nodes[first]].anchor)
            end++;
        listed = end - first < LEAST_TETHERS || add_anchor(draft, strips, ways, nodes + first, end - first);
    }
    free(nodes);
    return listed;
}

bool tethers_create(struct tethers *tethers, const struct cloth *cloth, const struct strips *strips,
                    const struct weave *weave) {
    const struct sheet *sheet = &cloth->sheet;
    struct way *ways;
    if (!NEW(ways, sheet->mesh.node_count))
        return false;
    for (const uint32_t *node = cloth->held.items; node < cloth->held.items + cloth->held.count; node++)
        ways[*node] = (struct way){1, *node, 0};
    for (uint32_t reached = 1; reached <= MOST_LINKS; reached++)
        for (int way = WARP; way <= WEFT; way++)
            extend_along(ways, sheet, &weave->threads[way].elements, reached);
    struct tether_draft draft = {0};
    const bool made =
        list_tethers(&draft, strips, ways, sheet->mesh.node_count) &&
        (tethers->anchors =
             device_clone(cloth->device, draft.anchors.items, draft.anchors.count * sizeof(struct anchor))) &&
        (tethers->tethers =
             device_clone(cloth->device, draft.tethers.items, draft.tethers.count * sizeof(struct tether)));
    tethers->anchor_count = made ? (uint32_t)draft.anchors.count : 0;
    tethers->tether_count = (uint32_t)draft.tethers.count;
    free(draft.anchors.items);
    free(draft.tethers.items);
    free(ways);
    return made;
}

void tethers_release(struct tethers *tethers, struct device *device) {
    device_release(device, tethers->anchors);
    device_release(device, tethers->tethers);
    *tethers = (struct tethers){0};
}

void tethers_sweep(const struct tethers *tethers, const struct cloth *cloth, struct sweep sweep,
                   struct modulus stretch) {
    if (tethers->anchor_count == 0)
        return;
    const struct range anchors = {(int32_t)tethers->anchor_count, 1, 1,
                                  .item_ns = 8 * (float)tethers->tether_count / (float)tethers->anchor_count};
    struct rank *ranks = sweep.ranks.places;
    DEVICE_RUN(cloth->device, tether_nodes, anchors, ranks ? (float *)ranks->moved : (float *)sweep.moved,
               ranks ? (float *)ranks->base : (float *)cloth->nodes.base,
               ranks ? ranks->inverse_mass : &sweep.moved->w, ranks ? MAX_LANES : 1, sweep.reaction,
               tethers->anchors, tethers->tethers, stretch.compliance, sweep.per_second);
}
