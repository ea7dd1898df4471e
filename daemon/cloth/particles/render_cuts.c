#include "daemon/cloth/particles/render_cuts.h"

#include "daemon/geometry/closest.h"

#include <string.h>

enum { LONGEST_WALK = 256 }; // triangles of the cloth, along one edge of the render mesh

// Where an edge of the render mesh, from one of its ends, reaches a cut.
struct lip {
    uint32_t host; // NO_INDEX if it reaches none
    float along;
};

static void weights_in(const struct render_layout *layout, uint32_t triangle, uint32_t vertex,
                       float weights[3]) {
    const uint32_t *nodes = layout->rest->mesh.triangles[triangle];
    project_on_triangle(layout->places[vertex],
                        (point[]){layout->nodes[nodes[0]], layout->nodes[nodes[1]], layout->nodes[nodes[2]]},
                        weights);
}

// Whether two triangles both touch a cut, but not each other.
static bool face_each_other(const struct rest_mesh *rest, uint32_t one, uint32_t other) {
    const uint32_t *first = rest->mesh.triangles[one], *second = rest->mesh.triangles[other];
    bool shares_node = false, is_on_cut = false;
    for (int k = 0; k < 9; k++) {
        shares_node |= first[k / 3] == second[k % 3];
        is_on_cut |= rest_mesh_is_on_cut(rest, first[k / 3]) && rest_mesh_is_on_cut(rest, second[k % 3]);
    }
    return is_on_cut && !shares_node;
}

// Walks over the cloth from one vertex's triangle towards another's, until a cut bars the way.
static struct lip walk_to_lip(const struct render_layout *layout, uint32_t from, uint32_t to) {
    const struct mesh *mesh = &layout->rest->mesh;
    uint32_t triangle = layout->hosts[from];
    for (int step = 0; step < LONGEST_WALK && triangle != layout->hosts[to]; step++) {
        float goal[3], start[3];
        weights_in(layout, triangle, to, goal);
        const uint32_t side = goal[0] <= lesser(goal[1], goal[2]) ? 0 : goal[1] <= goal[2] ? 1 : 2;
        if (mesh->severed[triangle] >> side & 1) {
            weights_in(layout, triangle, from, start);
            return (struct lip){triangle, within_unit(start[side] / (start[side] - goal[side] + 1e-30f))};
        }
        const uint32_t *sides = mesh->edges[mesh->triangle_edges[triangle][side]].sides;
        if (goal[side] > -1e-4f || sides[1] == NO_INDEX) // it has arrived, at an edge or a corner
            break;
        triangle = sides[sides[0] / 3 == triangle] / 3;
    }
    return (struct lip){face_each_other(layout->rest, triangle, layout->hosts[to]) ? triangle : NO_INDEX, 1};
}

// Both lips of an edge, each from its own end. False if no cut crosses it.
static bool find_lips(const struct render_layout *layout, const uint32_t ends[2], struct lip lips[2]) {
    for (int end = 0; end < 2; end++)
        lips[end] = walk_to_lip(layout, ends[end], ends[1 - end]);
    if (lips[0].host == NO_INDEX && lips[1].host == NO_INDEX)
        return false;
    for (int end = 0; end < 2; end++)
        if (lips[end].host == NO_INDEX)
            lips[end] = (struct lip){layout->hosts[ends[end]], 1 - lips[1 - end].along};
    return true;
}

struct corner {
    uint32_t vertex;
    float uv[2];
};

static struct corner add_corner(struct render_layout *layout, struct corner from, struct corner to,
                                struct lip lip) {
    const uint32_t vertex = layout->vertex_count++;
    layout->places[vertex] = point_mix(layout->places[from.vertex], layout->places[to.vertex], lip.along);
    layout->normals[vertex] = point_mix(point_unit(layout->normals[from.vertex]),
                                        point_unit(layout->normals[to.vertex]), lip.along);
    layout->hosts[vertex] = lip.host;
    return (struct corner){vertex,
                           {mix(from.uv[0], to.uv[0], lip.along), mix(from.uv[1], to.uv[1], lip.along)}};
}

// Writes the triangle at `place`, and returns the place for the next.
static uint32_t put_triangle(struct render_layout *layout, uint32_t place, const struct corner corners[3]) {
    layout->triangle_count += place == layout->triangle_count;
    for (int k = 0; k < 3; k++) {
        layout->triangles[place][k] = corners[k].vertex;
        if (layout->uvs)
            memcpy(layout->uvs[place][k], corners[k].uv, sizeof corners[k].uv);
    }
    return layout->triangle_count;
}

// Edge k leads from corner k to the next. Each run of corners between two cut edges becomes a part.
static void divide(struct render_layout *layout, uint32_t triangle, uint32_t most_vertices) {
    struct corner corners[3] = {{0}}, exits[3], entries[3];
    struct lip lips[3][2];
    bool is_cut[3];
    uint32_t wanted = 0;
    for (int k = 0; k < 3; k++) {
        const uint32_t *own = layout->triangles[triangle];
        corners[k].vertex = own[k];
        if (layout->uvs)
            memcpy(corners[k].uv, layout->uvs[triangle][k], sizeof corners[k].uv);
        is_cut[k] = find_lips(layout, (uint32_t[]){own[k], own[(k + 1) % 3]}, lips[k]);
        wanted += 2 * is_cut[k];
    }
    if (layout->vertex_count + wanted > most_vertices) {
        put_triangle(layout, triangle, (struct corner[]){corners[0], corners[0], corners[0]});
        return;
    }
    for (int k = 0; k < 3; k++)
        if (is_cut[k]) {
            exits[k] = add_corner(layout, corners[k], corners[(k + 1) % 3], lips[k][0]);
            entries[k] = add_corner(layout, corners[(k + 1) % 3], corners[k], lips[k][1]);
        }
    for (uint32_t k = 0, place = triangle; k < 3; k++) {
        const uint32_t first = (k + 1) % 3, second = (k + 2) % 3;
        if (!is_cut[k])
            continue;
        place = put_triangle(
            layout, place,
            (struct corner[]){entries[k], corners[first], is_cut[first] ? exits[first] : corners[second]});
        if (!is_cut[first])
            place =
                put_triangle(layout, place,
                             is_cut[second] ? (struct corner[]){entries[k], corners[second], exits[second]}
                                            : (struct corner[]){corners[second], corners[k], exits[k]});
    }
}

void render_layout_follow_cuts(struct render_layout *layout, uint32_t room) {
    const uint32_t given = layout->triangle_count, most_vertices = layout->vertex_count + room;
    for (uint32_t triangle = 0; layout->rest->mesh.severed && triangle < given; triangle++)
        divide(layout, triangle, most_vertices);
}
