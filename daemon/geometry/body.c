#include "daemon/geometry/body.h"

#include "daemon/list.h"

#include <string.h>

enum { LEAVES_AT_NODE = 6 }; // a hub that more leaves touch links only the first of them

// Every normal of a smooth patch leans at most acos of this from their middle direction.
#define SMOOTH_COSINE 0.15f
#define TURNED_COSINE 0.2f // how far a normal points against a leaf's own, if it has turned over

// A triangle in the low half, under a place that orders as its float does.
static uint64_t key_of(float place, uint32_t triangle) {
    uint32_t bits;
    memcpy(&bits, &place, sizeof bits);
    return (uint64_t)(bits >> 31 ? ~bits : bits | 1u << 31) << 32 | triangle;
}

// Quickselect: puts the lowest keys before `middle`. Each key is written to both ends of `spare`, and kept at
// one: a branch would be mispredicted half the time, and swapping in place waits on its own stores.
static void split_at(uint64_t *keys, uint64_t *spare, uint32_t low, uint32_t end, uint32_t middle) {
    for (uint32_t random = 1; low < middle && middle < end;) {
        random = random * 1664525 + 1013904223;
        const uint32_t chosen = low + (uint32_t)(((uint64_t)(end - low) * random) >> 32);
        const uint64_t pivot = keys[chosen];
        keys[chosen] = keys[low];
        uint32_t below = low, above = end - 1;
        for (uint32_t k = low + 1; k < end; k++) {
            const uint64_t key = spare[below] = spare[above] = keys[k];
            below += key < pivot;
            above -= key > pivot;
        }
        spare[below] = pivot;
        memcpy(keys + low, spare + low, (end - low) * sizeof *keys);
        low = middle > below ? below + 1 : low;
        end = middle > below ? end : below;
    }
}

struct sorting {
    point *centres; // by triangle
    uint64_t *keys, *spare;
};

static void split_leaves(const struct body *body, const struct sorting *sorting, uint32_t first_leaf,
                         uint32_t leaves) {
    if (leaves == 1)
        return;
    const uint32_t low = body->starts[first_leaf].triangle, end = body->starts[first_leaf + leaves].triangle;
    uint64_t *keys = sorting->keys;
    struct box bounds = box_empty();
    for (uint32_t k = low; k < end; k++)
        bounds = box_with(bounds, sorting->centres[(uint32_t)keys[k]]);
    point direction = {0.003f, 0.002f, 0.001f}; // the slant cuts a row of ties in one place
    direction[box_longest_axis(bounds)] = 1;
    for (uint32_t k = low; k < end; k++)
        keys[k] = key_of(point_dot(sorting->centres[(uint32_t)keys[k]], direction), (uint32_t)keys[k]);
    split_at(keys, sorting->spare, low, end, body->starts[first_leaf + leaves / 2].triangle);
    split_leaves(body, sorting, first_leaf, leaves / 2);
    split_leaves(body, sorting, first_leaf + leaves / 2, leaves / 2);
}

static bool sort_triangles(struct body *body) {
    const struct mesh *mesh = body->mesh;
    struct sorting sorting = {0};
    const bool have_memory = NEW(sorting.centres, mesh->triangle_count) &&
                             NEW(sorting.keys, mesh->triangle_count) &&
                             NEW(sorting.spare, mesh->triangle_count);
    for (uint32_t k = 0; have_memory && k < mesh->triangle_count; k++) {
        const uint32_t *nodes = mesh->triangles[sorting.keys[k] = k];
        sorting.centres[k] = body->from[nodes[0]] + body->from[nodes[1]] + body->from[nodes[2]];
    }
    for (uint32_t leaf = 0; leaf <= body->leaf_count; leaf++)
        body->starts[leaf].triangle = (uint32_t)((uint64_t)mesh->triangle_count * leaf / body->leaf_count);
    if (have_memory)
        split_leaves(body, &sorting, 0, body->leaf_count);
    for (uint32_t k = 0; have_memory && k < mesh->triangle_count; k++) {
        body->triangles[k] = (uint32_t)sorting.keys[k];
        body->inverse_twice_areas[k] = 1 / (point_length(body_normal(body, body->triangles[k])) + 1e-20f);
    }
    free(sorting.centres);
    free(sorting.keys);
    free(sorting.spare);
    return have_memory;
}

static bool are_neighbours(const struct body *body, uint32_t a, uint32_t b) {
    for (uint32_t k = 0; k < body->branches[a].neighbour_count; k++)
        if (body->branches[a].neighbours[k] == b)
            return true;
    return false;
}

// Notes that two leaves touch, and so do the branches above them.
static void link_branches(struct body *body, uint32_t a, uint32_t b) {
    for (; a != b && !are_neighbours(body, a, b); a /= 2, b /= 2)
        if (body->branches[a].neighbour_count < BRANCH_NEIGHBOURS)
            body->branches[a].neighbours[body->branches[a].neighbour_count++] = b;
}

struct node_leaves {
    uint32_t count, leaves[LEAVES_AT_NODE];
};

static void adopt_node(struct body *body, uint32_t leaf, uint32_t triangle, uint32_t node,
                       struct node_leaves *touching) {
    if (touching->count == 0) {
        body->node_faces[body->starts[leaf + 1].node] = triangle;
        body->nodes[body->starts[leaf + 1].node++] = node;
    } else if (touching->leaves[touching->count - 1] == leaf) {
        return;
    }
    for (uint32_t k = 0; k < touching->count; k++)
        link_branches(body, body->leaf_count + touching->leaves[k], body->leaf_count + leaf);
    if (touching->count < LEAVES_AT_NODE)
        touching->leaves[touching->count++] = leaf;
}

static bool share_features(struct body *body) {
    const struct mesh *mesh = body->mesh;
    struct node_leaves *touching;
    if (!NEW(touching, mesh->node_count))
        return false;
    for (uint32_t leaf = 0; leaf < body->leaf_count; leaf++) {
        struct leaf_start *next = &body->starts[leaf + 1];
        next->edge = next[-1].edge;
        next->node = next[-1].node;
        for (uint32_t k = next[-1].triangle; k < next->triangle; k++)
            for (uint32_t triangle = body->triangles[k], corner = 0; corner < 3; corner++) {
                const uint32_t node = mesh->triangles[triangle][corner],
                               edge = mesh->triangle_edges[triangle][corner];
                adopt_node(body, leaf, triangle, node, &touching[node]);
                if (mesh->edges[edge].sides[0] == 3 * triangle + corner)
                    body->edges[next->edge++] = edge;
            }
    }
    for (uint32_t node = 0, loose = body->starts[body->leaf_count].node; node < mesh->node_count; node++)
        if (touching[node].count == 0)
            body->nodes[loose++] = node;
    free(touching);
    return true;
}

static bool share_a_node(const uint32_t a[3], const uint32_t b[3]) {
    bool shared = false;
    for (int k = 0; k < 3; k++)
        shared |= a[k] == b[0] || a[k] == b[1] || a[k] == b[2];
    return shared;
}

static bool leaf_is_connected(const struct body *body, uint32_t leaf) {
    const uint32_t *triangles = body->triangles + body->starts[leaf].triangle;
    const uint32_t count = body->starts[leaf + 1].triangle - body->starts[leaf].triangle;
    uint32_t reached[LEAF_TRIANGLES] = {0}, reached_count = 1, seen = 1;
    for (uint32_t visited = 0; visited < reached_count && reached_count < count; visited++)
        for (uint32_t k = 1; k < count; k++)
            if (!(seen >> k & 1) && share_a_node(body->mesh->triangles[triangles[reached[visited]]],
                                                 body->mesh->triangles[triangles[k]])) {
                seen |= 1u << k;
                reached[reached_count++] = k;
            }
    return reached_count >= count;
}

bool body_create(struct body *body, const struct mesh *mesh, const double (*positions)[3]) {
    *body = (struct body){.mesh = mesh, .leaf_count = 1};
    while (body->leaf_count * LEAF_TRIANGLES < mesh->triangle_count)
        body->leaf_count *= 2;
    if (!NEW(body->from, mesh->node_count) || !NEW(body->to, mesh->node_count) ||
        !NEW(body->leaf_normals, body->leaf_count) || !NEW(body->branches, 2 * body->leaf_count) ||
        !NEW(body->starts, body->leaf_count + 1) || !NEW(body->triangles, mesh->triangle_count) ||
        !NEW(body->inverse_twice_areas, mesh->triangle_count) || !NEW(body->edges, mesh->edge_count) ||
        !NEW(body->nodes, mesh->node_count) || !NEW(body->node_faces, mesh->node_count))
        return false;
    for (uint32_t node = 0; node < mesh->node_count; node++)
        body->from[node] = body->to[node] = point_between(positions[0], positions[node]);
    if (!sort_triangles(body) || !share_features(body))
        return false;
    for (uint32_t branch = 2 * body->leaf_count - 1; branch > 0; branch--)
        body->branches[branch].connected = body_is_leaf(body, branch)
                                               ? leaf_is_connected(body, branch - body->leaf_count)
                                               : body->branches[2 * branch].connected &&
                                                     body->branches[2 * branch + 1].connected &&
                                                     are_neighbours(body, 2 * branch, 2 * branch + 1);
    return true;
}

void body_release(struct body *body) {
    free(body->from);
    free(body->to);
    free(body->branches);
    free(body->leaf_normals);
    free(body->starts);
    free(body->triangles);
    free(body->inverse_twice_areas);
    free(body->edges);
    free(body->nodes);
    free(body->node_faces);
    *body = (struct body){0};
}

static void fit_normals(struct body *body, const point *posed, uint32_t leaf) {
    const uint32_t first = body->starts[leaf].triangle, last = body->starts[leaf + 1].triangle - 1;
    struct leaf_normals *kept = &body->leaf_normals[leaf];
    struct box box = box_empty();
    point sum = {0};
    for (uint32_t k = 0; k < LEAF_TRIANGLES; k++) {
        const uint32_t place = first + k < last ? first + k : last,
                       *nodes = body->mesh->triangles[body->triangles[place]];
        const point normal =
            point_cross(posed[nodes[1]] - posed[nodes[0]], posed[nodes[2]] - posed[nodes[0]]) *
            body->inverse_twice_areas[place];
        box = box_with(box, normal);
        sum += normal;
        for (int axis = 0; axis < 3; axis++)
            kept->by_axis[axis][k / 4][k % 4] = normal[axis];
    }
    kept->sum = sum;
    body->branches[body->leaf_count + leaf].is_by_fold = false;
    body->branches[body->leaf_count + leaf].normals = box;
}

void body_fit_leaves(struct body *body, const point *posed, uint32_t first_leaf, uint32_t end_leaf) {
    for (uint32_t leaf = first_leaf; leaf < end_leaf; leaf++) {
        struct moving_box bounds = {box_empty(), box_empty()};
        for (uint32_t k = body->starts[leaf].triangle; k < body->starts[leaf + 1].triangle; k++) {
            const uint32_t *nodes = body->mesh->triangles[body->triangles[k]];
            bounds = moving_box_union(
                bounds, (struct moving_box){box_of_three(body->from, nodes), box_of_three(body->to, nodes)});
        }
        body->branches[body->leaf_count + leaf].bounds = bounds;
        if (posed)
            fit_normals(body, posed, leaf);
    }
}

// The least that any normal of a leaf has along a direction.
static float least_along(const struct leaf_normals *leaf, point direction) {
    point parts[LEAF_TRIANGLES / 4];
    for (int k = 0; k < LEAF_TRIANGLES / 4; k++)
        parts[k] = leaf->by_axis[0][k] * direction[0] + leaf->by_axis[1][k] * direction[1] +
                   leaf->by_axis[2][k] * direction[2];
    const point least = point_min(parts[0], parts[1]);
    return lesser(lesser(least[0], least[1]), lesser(least[2], least[3]));
}

static void find_folds(struct body *body) {
    const float turned_over = -TURNED_COSINE * LEAF_TRIANGLES;
    for (uint32_t leaf = 0; leaf < body->leaf_count; leaf++) {
        struct branch *branch = &body->branches[body->leaf_count + leaf];
        const struct leaf_normals *own = &body->leaf_normals[leaf];
        for (uint32_t k = 0; k < branch->neighbour_count; k++) {
            const struct leaf_normals *other = &body->leaf_normals[branch->neighbours[k] - body->leaf_count];
            branch->is_by_fold |= least_along(other, own->sum) < turned_over;
            body->branches[branch->neighbours[k]].is_by_fold |= least_along(own, other->sum) < turned_over;
        }
    }
}

void body_fit_branches(struct body *body, bool with_normals) {
    if (with_normals)
        find_folds(body);
    for (uint32_t branch = body->leaf_count - 1; branch > 0; branch--) {
        const struct branch *children = &body->branches[2 * branch];
        body->branches[branch].bounds = moving_box_union(children[0].bounds, children[1].bounds);
        body->branches[branch].normals = box_union(children[0].normals, children[1].normals);
        body->branches[branch].is_by_fold = children[0].is_by_fold || children[1].is_by_fold;
    }
}

static bool leans_little(float least, point direction) {
    return least > 0 && least * least > SMOOTH_COSINE * SMOOTH_COSINE * point_dot(direction, direction);
}

bool body_is_smooth(const struct body *body, uint32_t a, uint32_t b) {
    const struct branch *first = &body->branches[a], *second = &body->branches[b];
    if (body_leaves_under(body, a) > PATCH_LEAVES || !first->connected || !second->connected ||
        (a != b && !are_neighbours(body, a, b)))
        return false;
    // The two outer layers of a pleat face the same way, and may own the edges of the one between them.
    if (first->is_by_fold && second->is_by_fold)
        return false;
    const struct box normals = box_union(first->normals, second->normals);
    const point middle = normals.low + normals.high;
    if (!body_is_leaf(body, a))
        return leans_little(point_dot(point_min(normals.low * middle, normals.high * middle), point_all(1)),
                            middle);
    const struct leaf_normals *leaves[2] = {&body->leaf_normals[a - body->leaf_count],
                                            &body->leaf_normals[b - body->leaf_count]};
    const point mean = leaves[0]->sum + leaves[1]->sum;
    return leans_little(lesser(least_along(leaves[0], middle), least_along(leaves[1], middle)), middle) ||
           leans_little(lesser(least_along(leaves[0], mean), least_along(leaves[1], mean)), mean);
}
