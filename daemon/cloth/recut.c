// cast_recut(): gives a cloth new triangles, and brings along all that hangs on them.
#include "daemon/cloth/cast.h"

// A new node lies and moves as its parents do.
static void inherit_motion(const struct cloth *cloth, uint32_t node) {
    const struct mesh *mesh = &cloth->sheet.mesh;
    const struct added_vertex *added = sheet_added(&cloth->sheet, mesh->vertex_of_node[node]);
    const struct nodes *host = &cloth->host;
    const uint32_t first = mesh->node_of_vertex[added->parents[0]];
    point offset = {0}, velocity = {0}, pace = {0};
    for (int k = 0; k < 3; k++) {
        const uint32_t parent = mesh->node_of_vertex[added->parents[k]];
        offset += (point_of_quad(host->base[parent]) - point_of_quad(host->base[first]) +
                   point_of_quad(host->moved[parent])) *
                  added->weights[k];
        velocity += point_of_quad(host->velocity[parent]) * added->weights[k];
        pace += point_of_quad(host->pace[parent]) * added->weights[k];
    }
    const point base = point_of_quad(host->base[first]);
    nodes_put(
        host, node,
        (double[]){(double)base[0] + offset[0], (double)base[1] + offset[1], (double)base[2] + offset[2]});
    quad_set(&host->velocity[node], velocity);
    quad_set(&host->pace[node], pace);
}

// Area has moved between the nodes round a cut, and the momentum that went with it is handed back to them.
static void share_area(const struct cloth *cloth) {
    const struct nodes *host = &cloth->host;
    const float *area = cloth->sheet.area;
    point lost = {0};
    float changed = 0;
    for (uint32_t node = 0; node < cloth->sheet.mesh.node_count; node++) {
        lost += point_of_quad(host->velocity[node]) * (host->base[node].w - area[node]);
        changed += host->base[node].w != area[node] ? area[node] : 0;
    }
    for (uint32_t node = 0; node < cloth->sheet.mesh.node_count; node++)
        if (host->base[node].w != area[node]) {
            quad_set(&host->velocity[node], point_of_quad(host->velocity[node]) + lost / changed);
            host->base[node].w = area[node];
        }
}

bool cast_recut(struct cast *cast, const struct scene *scene, uint32_t index, struct pattern *pattern,
                struct error *error) {
    struct cloth *cloth = cast->cloths[index];
    const uint32_t first_new_node = cloth->sheet.mesh.node_count;
    if (!cloth_recut(cloth, &scene->cloths[index], pattern, error) || !cast_reseat(cast, scene, error))
        return false;
    for (uint32_t node = first_new_node; node < cloth->sheet.mesh.node_count; node++)
        inherit_motion(cloth, node);
    share_area(cloth);
    cloth_send(cloth, true);
    for (uint32_t k = 0; k < cast->pin_count; k++)
        if (cast->pins[k]->cloth == cloth && !pin_follow_cuts(cast->pins[k], error))
            return false;
    if (!cast_plan_claims(cast, error))
        return false;
    cast_take_over(cast);
    return true;
}
