#include "daemon/geometry/hull.h"

#include "daemon/list.h"

#include <string.h>

double (*mesh_def_vertices(const struct mesh_def *def))[3] {
    const float(*given)[3] = def->positions.data;
    double(*vertices)[3];
    if (NEW(vertices, def->positions.rows))
        for (uint32_t vertex = 0; vertex < def->positions.rows; vertex++)
            for (int axis = 0; axis < 3; axis++)
                vertices[vertex][axis] = given[vertex][axis] * def->scale[axis];
    return vertices;
}

static float find_outward(const struct body *body) {
    double volume = 0;
    for (uint32_t k = 0; k < body->mesh->triangle_count; k++) {
        const uint32_t *nodes = body->mesh->triangles[k];
        volume += point_dot(point_cross(body->from[nodes[0]], body->from[nodes[1]]), body->from[nodes[2]]);
    }
    return volume < 0 ? -1 : 1;
}

bool hull_create(struct hull *hull, const struct mesh_def *def) {
    *hull = (struct hull){0};
    struct mesh *mesh = &hull->mesh;
    double(*vertices)[3] = mesh_def_vertices(def), (*nodes)[3] = NULL;
    bool made = vertices &&
                mesh_repair(mesh, vertices, def->positions.rows, def->triangles.data, def->triangles.rows) &&
                NEW(nodes, mesh->node_count);
    for (uint32_t node = 0; made && node < mesh->node_count; node++)
        memcpy(nodes[node], vertices[mesh->vertex_of_node[node]], sizeof *nodes);
    made = made && body_create(&hull->body, mesh, nodes);
    if (made) {
        hull->outward = find_outward(&hull->body);
        for (uint32_t node = 0; node < mesh->node_count; node++)
            hull->body.from[node] = hull->body.to[node] = point_of(nodes[node]);
        body_fit_leaves(&hull->body, NULL, 0, hull->body.leaf_count);
        body_fit_branches(&hull->body, false);
    }
    free(vertices);
    free(nodes);
    return made;
}

void hull_release(struct hull *hull) {
    body_release(&hull->body);
    mesh_release(&hull->mesh);
}
