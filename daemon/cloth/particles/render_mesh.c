#include "daemon/cloth/particles/render_mesh.h"

#include "daemon/cloth/particles/render_cuts.h"
#include "daemon/geometry/closest.h"
#include "daemon/geometry/collision_mesh.h"
#include "daemon/geometry/nearest.h"
#include "daemon/geometry/pose.h"
#include "daemon/geometry/shape.h"
#include "daemon/geometry/weld.h"

#include <string.h>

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
static bool place_vertices(const struct render_layout *layout, const struct mesh_def *def,
                           const struct pose *pose) {
    double(*given)[3] = mesh_def_vertices(def);
    struct weld weld = {0};
    const bool welded = given && weld_mesh(&weld, WELD_CLOTH, given, def->positions.rows, def->triangles.data,
                                           def->triangles.rows);
    for (uint32_t vertex = 0; welded && vertex < def->positions.rows; vertex++) {
        pose_apply(pose, given[vertex], given[vertex]);
        layout->places[vertex] = point_between(layout->rest->positions[0], given[vertex]);
    }
    if (welded)
        sum_normals(def->triangles.data, def->triangles.rows, layout->places, weld.node_of_vertex.items,
                    layout->normals);
    // No node's number is above those of its vertices.
    for (uint32_t vertex = def->positions.rows; welded && vertex-- > 0;)
        layout->normals[vertex] = layout->normals[weld.node_of_vertex.items[vertex]];
    weld_release(&weld);
    free(given);
    return welded;
}

static bool find_hosts(const struct render_layout *layout) {
    struct nearest_finder finder;
    const bool has_room = nearest_finder_create(&finder, &layout->rest->mesh, layout->nodes);
    for (uint32_t vertex = 0; has_room && vertex < layout->vertex_count; vertex++)
        layout->hosts[vertex] = nearest_point(&finder, layout->places[vertex]).triangle;
    nearest_finder_release(&finder);
    return has_room;
}

static struct carried_vertex bind_vertex(const struct render_layout *layout, const point *node_normals,
                                         uint32_t index) {
    const uint32_t *nodes = layout->rest->mesh.triangles[layout->hosts[index]];
    const point at[3] = {layout->nodes[nodes[0]], layout->nodes[nodes[1]], layout->nodes[nodes[2]]};
    struct carried_vertex vertex;
    closest_on_triangle(layout->places[index], at, vertex.weights);
    lanes3 corners[3], normals[3];
    for (int k = 0; k < 3; k++) {
        corners[k] = lanes_of(at[k] - at[0]);
        normals[k] = lanes_of(point_unit(node_normals[nodes[k]]));
    }
    const struct surface_frame frame = surface_frame_at(corners, normals, vertex.weights);
    const point offset = layout->places[index] - at[0] - point_of_lanes(frame.origin);
    for (int k = 0; k < 3; k++) {
        vertex.nodes[k] = nodes[k];
        vertex.offset[k] = point_dot(offset, point_of_lanes(frame.axes[k]));
        vertex.normal[k] = point_dot(point_unit(layout->normals[index]), point_of_lanes(frame.axes[k]));
    }
    return vertex;
}

// On the device; NULL when memory runs out.
static struct carried_vertex *bind_vertices(const struct render_layout *layout, struct device *device) {
    const struct mesh *mesh = &layout->rest->mesh;
    point *node_normals;
    struct carried_vertex *vertices = NULL, *on_device = NULL;
    if (NEW(node_normals, mesh->node_count) && NEW(vertices, layout->vertex_count)) {
        sum_normals(mesh->triangles, mesh->triangle_count, layout->nodes, NULL, node_normals);
        for (uint32_t vertex = 0; vertex < layout->vertex_count; vertex++)
            vertices[vertex] = bind_vertex(layout, node_normals, vertex);
        on_device = device_clone(device, vertices, layout->vertex_count * sizeof *vertices);
    }
    free(node_normals);
    free(vertices);
    return on_device;
}

static bool lay_out(struct render_layout *layout, const struct cloth_def *def) {
    const struct rest_mesh *rest = layout->rest;
    const struct mesh_def *mesh = &def->render;
    const uint32_t room = render_mesh_room(mesh, rest->given_vertices, rest->mesh.vertex_count);
    const size_t vertices = (size_t)layout->vertex_count + room,
                 triangles = (size_t)layout->triangle_count + room;
    if (!NEW(layout->nodes, rest->mesh.node_count) || !NEW(layout->places, vertices) ||
        !NEW(layout->normals, vertices) || !NEW(layout->hosts, vertices) ||
        !NEW(layout->triangles, triangles) || (mesh->uvs.data && !NEW(layout->uvs, triangles)))
        return false;
    for (uint32_t node = 0; node < rest->mesh.node_count; node++)
        layout->nodes[node] = rest_mesh_span(rest, 0, node);
    memcpy(layout->triangles, mesh->triangles.data, layout->triangle_count * sizeof *layout->triangles);
    if (layout->uvs)
        memcpy(layout->uvs, mesh->uvs.data, layout->triangle_count * sizeof *layout->uvs);
    if (!place_vertices(layout, mesh, &def->pose) || !find_hosts(layout))
        return false;
    render_layout_follow_cuts(layout, room);
    return true;
}

// A finer mesh has more edges across the same cut, in proportion to the square root of its triangles.
uint32_t render_mesh_room(const struct mesh_def *mesh, size_t given_vertices, size_t cloth_vertices) {
    const double triangles = mesh->triangles.rows, fineness = ceil(sqrt(triangles / (double)given_vertices));
    return (uint32_t)fmin(8 * fineness * (double)(cloth_vertices - given_vertices), 6 * triangles);
}

bool render_mesh_bind(struct render_mesh *render, const struct rest_mesh *rest, const struct cloth_def *def,
                      struct device *device) {
    if (def->render.positions.rows == 0)
        return true;
    render_mesh_release(render, device);
    struct render_layout layout = {rest, .vertex_count = def->render.positions.rows,
                                   def->render.triangles.rows};
    struct carried_vertex *vertices = lay_out(&layout, def) ? bind_vertices(&layout, device) : NULL;
    *render = (struct render_mesh){layout.vertex_count, layout.triangle_count, vertices, layout.triangles,
                                   layout.uvs};
    free(layout.nodes);
    free(layout.places);
    free(layout.normals);
    free(layout.hosts);
    return vertices != NULL;
}

void render_mesh_release(struct render_mesh *render, struct device *device) {
    device_release(device, render->vertices);
    free(render->triangles);
    free(render->uvs);
}
