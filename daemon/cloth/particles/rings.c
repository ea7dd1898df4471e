#include "daemon/cloth/particles/rings.h"

#include "daemon/geometry/order.h"
#include "daemon/list.h"

struct ring_builder {
    const struct mesh *mesh;
    uint32_t *corners; // every corner, by node
    uint32_t next_corner;
    bool *walked;  // by corner
    bool *has_gap; // by node
    LIST(uint32_t) rows;
};

// The same node's corner in the next triangle round it (turn 1) or the last (turn 2); NO_INDEX at a gap.
static uint32_t corner_beside(const struct mesh *mesh, uint32_t corner, uint32_t turn) {
    const uint32_t side = corner_turned(corner, turn);
    const struct edge *edge = &mesh->edges[mesh->triangle_edges[side / 3][side % 3]];
    if (edge->sides[1] == NO_INDEX || !mesh_edge_agrees(mesh, edge))
        return NO_INDEX;
    const uint32_t facing = edge->sides[edge->sides[0] == side];
    return corner_turned(facing, turn);
}

// Sets one place of a node's ring, adding rows in which each node of the block stands for itself.
static bool put(struct ring_builder *builder, size_t row, uint32_t node, uint32_t neighbour) {
    while (builder->rows.count <= row * MAX_LANES + MAX_LANES - 1)
        if (!LIST_APPEND(&builder->rows,
                         node - node % MAX_LANES + (uint32_t)(builder->rows.count % MAX_LANES)))
            return false;
    builder->rows.items[row * MAX_LANES + node % MAX_LANES] = neighbour;
    return true;
}

// Walks each fan of triangles round the node from its beginning.
static bool walk_ring(struct ring_builder *builder, uint32_t node, size_t row) {
    const struct mesh *mesh = builder->mesh;
    for (; builder->next_corner < 3 * mesh->triangle_count; builder->next_corner++) {
        const uint32_t seed = builder->corners[builder->next_corner];
        if (mesh_node(mesh, seed, 0) != node)
            break;
        if (builder->walked[seed])
            continue;
        uint32_t corner = seed;
        for (uint32_t last;
             builder->has_gap[node] && (last = corner_beside(mesh, corner, 2)) != NO_INDEX && last != seed;)
            corner = last;
        if (!put(builder, row++, node, mesh_node(mesh, corner, 1)))
            return false;
        for (; corner != NO_INDEX && !builder->walked[corner]; corner = corner_beside(mesh, corner, 1)) {
            builder->walked[corner] = true;
            if (!put(builder, row++, node, mesh_node(mesh, corner, 2)))
                return false;
        }
        row++;
    }
    return true;
}

bool rings_create(struct rings *rings, const struct mesh *mesh, uint32_t padded_count,
                  struct device *device) {
    const uint32_t corner_count = 3 * mesh->triangle_count, block_count = padded_count / MAX_LANES;
    struct ring_builder builder = {.mesh = mesh, .corners = order_create(corner_count)};
    uint32_t *first_row = NULL;
    bool made = builder.corners && NEW(builder.walked, corner_count) && NEW(builder.has_gap, padded_count) &&
                NEW(first_row, block_count + 1) &&
                order_by_key(builder.corners, corner_count, mesh->triangles[0], 1, mesh->node_count);
    for (const struct edge *edge = mesh->edges; made && edge < mesh->edges + mesh->edge_count; edge++)
        if (edge->sides[1] == NO_INDEX || !mesh_edge_agrees(mesh, edge))
            builder.has_gap[edge->nodes[0]] = builder.has_gap[edge->nodes[1]] = true;
    for (uint32_t node = 0; made && node < padded_count; node++) {
        made = walk_ring(&builder, node, first_row[node / MAX_LANES]);
        first_row[node / MAX_LANES + 1] = (uint32_t)(builder.rows.count / MAX_LANES);
    }
    made = made &&
           (rings->first_row = device_clone(device, first_row, (block_count + 1) * sizeof *first_row)) &&
           (rings->rows =
                device_clone(device, builder.rows.items, builder.rows.count * sizeof *builder.rows.items));
    free(builder.corners);
    free(builder.walked);
    free(builder.has_gap);
    free(builder.rows.items);
    free(first_row);
    return made;
}

void rings_release(struct rings *rings, struct device *device) {
    device_release(device, rings->first_row);
    device_release(device, rings->rows);
}
