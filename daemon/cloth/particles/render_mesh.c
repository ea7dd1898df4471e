#include "daemon/cloth/particles/render_mesh.h"

#include "daemon/geometry/closest.h"
#include "daemon/geometry/collision_mesh.h"
#include "daemon/geometry/nearest.h"
#include "daemon/geometry/pose.h"
#include "daemon/geometry/shape.h"
#include "daemon/geometry/weld.h"

#include <string.h>

enum { LONGEST_WALK = 256 }; // triangles of the cloth, along one edge of the render mesh

// Places are measured from the cloth's first node, at rest.
struct binding {
    const struct rest_mesh *rest;
    const struct mesh_def *def;
    point *nodes, *node_normals;
    point *places, *normals; // of the render mesh's vertices
    uint32_t *hosts;         // the triangle that each of those is on
    struct carried_vertex *vertices;
};

// Adds each triangle's normal to its corners, or to the entries that `merged` gives those.
static void sum_normals(const uint32_t (*triangles)[3], uint32_t count, const point *places,
                        const uint32_t *merged, point *normals) {
    for (uint32_t triangle = 0; triangle < count; triangle++) {
        const uint32_t *corners = triangles[triangle];
        const point normal =
            point_cross(places[corners[1]] - places[corners[0]], places[corners[2]] - places[corners[0]]);
        for (int k = 0; k < 3; k++)
            normals[merged ? merged[corners[k]] : corners[k]] += normal;
    }
}

// Vertices that coincide, as along a texture's seam, share one normal.
static bool place_vertices(const struct binding *binding, const struct pose *pose) {
    const struct mesh_def *def = binding->def;
    double(*given)[3] = mesh_def_vertices(def);
    struct weld weld = {0};
    const bool welded = given && weld_mesh(&weld, WELD_CLOTH, given, def->positions.rows, def->triangles.data,
                                           def->triangles.rows);
    for (uint32_t vertex = 0; welded && vertex < def->positions.rows; vertex++) {
        pose_apply(pose, given[vertex], given[vertex]);
        binding->places[vertex] = point_between(binding->rest->positions[0], given[vertex]);
    }
    if (welded)
        sum_normals(def->triangles.data, def->triangles.rows, binding->places, weld.node_of_vertex.items,
                    binding->normals);
    for (uint32_t vertex = def->positions.rows;
         welded && vertex-- > 0;) // no node's number is above its vertices'
        binding->normals[vertex] = binding->normals[weld.node_of_vertex.items[vertex]];
    weld_release(&weld);
    free(given);
    return welded;
}

static void bind_vertex(const struct binding *binding, const struct nearest_finder *finder, uint32_t index) {
    const struct surface_point nearest = nearest_point(finder, binding->places[index]);
    const uint32_t *nodes = binding->rest->mesh.triangles[binding->hosts[index] = nearest.triangle];
    lanes3 corners[3], normals[3];
    for (int k = 0; k < 3; k++) {
        corners[k] = lanes_of(binding->nodes[nodes[k]] - binding->nodes[nodes[0]]);
        normals[k] = lanes_of(point_unit(binding->node_normals[nodes[k]]));
    }
    const struct surface_frame frame = surface_frame_at(corners, normals, nearest.weights);
    const point offset = binding->places[index] - binding->nodes[nodes[0]] - point_of_lanes(frame.origin);
    struct carried_vertex *vertex = &binding->vertices[index];
    for (int k = 0; k < 3; k++) {
        vertex->nodes[k] = nodes[k];
        vertex->weights[k] = nearest.weights[k];
        vertex->offset[k] = point_dot(offset, point_of_lanes(frame.axes[k]));
        vertex->normal[k] = point_dot(point_unit(binding->normals[index]), point_of_lanes(frame.axes[k]));
    }
}

// Walks over the cloth from one vertex's triangle towards another's, and says whether a cut bars the way.
static bool is_cut_between(const struct binding *binding, uint32_t from, uint32_t to) {
    const struct mesh *mesh = &binding->rest->mesh;
    uint32_t triangle = binding->hosts[from];
    for (int step = 0; step < LONGEST_WALK && triangle != binding->hosts[to]; step++) {
        const uint32_t *nodes = mesh->triangles[triangle];
        float weights[3];
        project_on_triangle(
            binding->places[to],
            (point[]){binding->nodes[nodes[0]], binding->nodes[nodes[1]], binding->nodes[nodes[2]]}, weights);
        const uint32_t side = weights[0] <= lesser(weights[1], weights[2]) ? 0
                              : weights[1] <= weights[2]                   ? 1
                                                                           : 2;
        if (mesh->severed[triangle] >> side & 1)
            return true;
        const uint32_t *sides = mesh->edges[mesh->triangle_edges[triangle][side]].sides;
        if (weights[side] > -1e-4f || sides[1] == NO_INDEX) // it has arrived, at an edge or a corner
            break;
        triangle = sides[sides[0] / 3 == triangle] / 3;
    }
    const uint32_t *own = mesh->triangles[triangle], *other = mesh->triangles[binding->hosts[to]];
    bool shares_node = false, is_on_cut = false;
    for (int k = 0; k < 9; k++) {
        shares_node |= own[k / 3] == other[k % 3];
        is_on_cut |= rest_mesh_is_on_cut(binding->rest, own[k / 3]) &&
                     rest_mesh_is_on_cut(binding->rest, other[k % 3]);
    }
    return is_on_cut && !shares_node;
}

static void list_triangles(const struct binding *binding, uint32_t (*triangles)[3]) {
    memcpy(triangles, binding->def->triangles.data, binding->def->triangles.rows * sizeof *triangles);
    for (uint32_t k = 0; binding->rest->mesh.severed && k < binding->def->triangles.rows; k++) {
        uint32_t *corners = triangles[k];
        if (is_cut_between(binding, corners[0], corners[1]) ||
            is_cut_between(binding, corners[1], corners[2]) ||
            is_cut_between(binding, corners[2], corners[0]))
            corners[1] = corners[2] = corners[0];
    }
}

static bool bind_all(const struct binding *binding, const struct pose *pose) {
    const struct mesh *mesh = &binding->rest->mesh;
    for (uint32_t node = 0; node < mesh->node_count; node++)
        binding->nodes[node] = rest_mesh_span(binding->rest, 0, node);
    sum_normals(mesh->triangles, mesh->triangle_count, binding->nodes, NULL, binding->node_normals);
    struct nearest_finder finder;
    const bool has_room =
        nearest_finder_create(&finder, mesh, binding->nodes) && place_vertices(binding, pose);
    for (uint32_t vertex = 0; has_room && vertex < binding->def->positions.rows; vertex++)
        bind_vertex(binding, &finder, vertex);
    nearest_finder_release(&finder);
    return has_room;
}

bool render_mesh_bind(struct render_mesh *render, const struct rest_mesh *rest, const struct cloth_def *def,
                      struct device *device) {
    const uint32_t count = def->render.positions.rows;
    if (count == 0)
        return true;
    render_mesh_release(render, device);
    *render = (struct render_mesh){.vertex_count = count, .triangle_count = def->render.triangles.rows};
    struct binding binding = {.rest = rest, .def = &def->render};
    if (NEW(binding.nodes, rest->mesh.node_count) && NEW(binding.node_normals, rest->mesh.node_count) &&
        NEW(binding.places, count) && NEW(binding.normals, count) && NEW(binding.hosts, count) &&
        NEW(binding.vertices, count) && NEW(render->triangles, render->triangle_count) &&
        bind_all(&binding, &def->pose)) {
        list_triangles(&binding, render->triangles);
        render->vertices = device_clone(device, binding.vertices, count * sizeof *binding.vertices);
    }
    free(binding.nodes);
    free(binding.node_normals);
    free(binding.places);
    free(binding.normals);
    free(binding.hosts);
    free(binding.vertices);
    return render->vertices != NULL;
}

void render_mesh_release(struct render_mesh *render, struct device *device) {
    device_release(device, render->vertices);
    free(render->triangles);
}
