#include "daemon/cloth/particles/strain.h"

#include <string.h>

static point strain_of_triangle(const struct cloth *cloth, uint32_t triangle) {
    const uint32_t *nodes = cloth->rest.mesh.triangles[triangle];
    point spans[2];
    for (int k = 0; k < 2; k++)
        spans[k] =
            (point_of_quad(cloth->host.base[nodes[k + 1]]) - point_of_quad(cloth->host.base[nodes[0]])) +
            (point_of_quad(cloth->host.displacement[nodes[k + 1]]) -
             point_of_quad(cloth->host.displacement[nodes[0]]));
    const float shrink = paint_over(&cloth->paint, PAINT_SHRINK, nodes, 3);
    float weights[2][2];
    rest_mesh_thread_weights(&cloth->rest, triangle, weights);
    const point warp = spans[0] * weights[0][0] + spans[1] * weights[0][1];
    const point weft = spans[0] * weights[1][0] + spans[1] * weights[1][1];
    return (point){point_length(warp) / shrink - 1, point_length(weft) / shrink - 1,
                   point_dot(point_unit(warp), point_unit(weft))};
}

point *strain_by_node(struct cloth *cloth) {
    const struct mesh *mesh = &cloth->rest.mesh;
    struct quad *totals = cloth->host.scratch; // w: the area
    memset(totals, 0, mesh->node_count * sizeof *totals);
    point *sums = (point *)totals;
    for (uint32_t triangle = 0; triangle < mesh->triangle_count; triangle++) {
        const float area = point_length(rest_mesh_normal(&cloth->rest, triangle));
        const point weighted = (strain_of_triangle(cloth, triangle) + (point){0, 0, 0, 1}) * area;
        for (int k = 0; k < 3; k++)
            sums[mesh->triangles[triangle][k]] += weighted;
    }
    for (uint32_t node = 0; node < mesh->node_count; node++)
        sums[node] *= point_all(1 / (sums[node][3] + 1e-30f));
    return sums;
}

void strain_by_vertex(struct cloth *cloth, float (*strain)[3]) {
    const struct mesh *mesh = &cloth->rest.mesh;
    if (!cloth->summary.has_places) {
        struct error kept_for_the_next_step;
        cloth_fetch_places(cloth, true);
        device_wait(cloth->device, &kept_for_the_next_step);
    }
    const point *by_node = strain_by_node(cloth);
    for (uint32_t vertex = 0; vertex < mesh->vertex_count; vertex++)
        memcpy(strain[vertex], &by_node[mesh->node_of_vertex[vertex]], sizeof *strain);
}
