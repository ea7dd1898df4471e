// Walks pairs of trees down to pairs of features. The top of the walk only lists tasks, which threads share.
#include "daemon/cloth/contact/search.h"

#include "kernels/cloth/element.h"

enum {
    TASK_LEAVES = 16, // under each branch of a task, at most
    LEAF_PAIR_NS = 600,
    LEAF_PAIR_EFFORT = 6,
    TASK_TOUCHES = 4096, // that one task of crushed cloth may well have
};

// Less than this share of a touch's weight on free nodes, and they would be flung to make room.
#define LEAST_FREE_WEIGHT 0.15f
#define EDGEWISE_SHARE 0.1f // of a radius: the most that overlap moves cloth along itself in one window

void finds_keep(struct finds *finds, struct touch *touch, const struct party *a, const struct party *b) {
    const struct quad *moved = a->cloth->host.moved - a->cloth->first;
    float free_weight = 0;
    for (uint32_t k = 0; k < touch->corners; k++)
        free_weight += moved[touch->element.nodes[k]].w > 0 ? fabsf(touch->weights[k]) : 0;
    if (free_weight < LEAST_FREE_WEIGHT)
        return;
    touch->friction = sqrtf(a->friction * b->friction);
    touch->obstacle = b->obstacle ? b->index : NO_INDEX;
    if (b->obstacle)
        touch->travel += finds->search->drift;
    const size_t most = finds->search->most_touches;
    if (finds->touches.count >= 2 * most / SEARCH_SHARES + (most < TASK_TOUCHES ? most : TASK_TOUCHES))
        finds->reached_cap = true;
    else if (!LIST_APPEND(&finds->touches, *touch))
        finds->out_of_memory = true;
}

float bearable_gap(const struct party *cloth, uint32_t face, point normal, float gap) {
    if (gap >= -EDGEWISE_SHARE * cloth->radius)
        return gap;
    const float facing = point_dot(normal, point_unit(body_normal(cloth->body, face)));
    return greater(gap, -cloth->radius * EDGEWISE_SHARE /
                            greater(sqrtf(greater(1 - facing * facing, 0)), EDGEWISE_SHARE));
}

static float reach_between(const struct search *search, const struct party *a, const struct party *b) {
    return search->looks_back ? 0.02f * (a->radius + b->radius) : a->radius + b->radius + search->margin;
}

// Those of a leaf's nodes, edges or triangles that come near another leaf.
struct features {
    uint32_t count;
    point_mask nodes[LEAF_FEATURES]; // the last is repeated
    uint32_t faces[LEAF_FEATURES];
    struct moving_box boxes[LEAF_FEATURES];
};

INLINE void add_feature(struct features *list, const struct body *body, const uint32_t *nodes, int corners,
                        uint32_t face, float growth, const struct moving_box *near) {
    struct moving_box box = {{body->from[nodes[0]], body->from[nodes[0]]},
                             {body->to[nodes[0]], body->to[nodes[0]]}};
    EACH_CORNER (k, corners - 1)
        box = (struct moving_box){box_with(box.from, body->from[nodes[k + 1]]),
                                  box_with(box.to, body->to[nodes[k + 1]])};
    const uint32_t place = list->count;
    const int32_t last = (int32_t)nodes[corners - 1];
    list->nodes[place] = (point_mask){(int32_t)nodes[0], (int32_t)nodes[corners / 2], last, last};
    list->faces[place] = face;
    list->boxes[place] = moving_box_grown(box, growth);
    list->count = place + moving_boxes_meet(box, *near);
}

struct leaf_features {
    struct features nodes, edges, triangles;
};

// Gives the bounds of those that it lists.
INLINE struct moving_box list_triangles(struct features *list, const struct body *body, uint32_t branch,
                                        float growth, struct moving_box near) {
    const struct leaf_start *start = &body->starts[branch - body->leaf_count];
    list->count = 0;
    for (uint32_t k = start[0].triangle; k < start[1].triangle; k++)
        add_feature(list, body, body->mesh->triangles[body->triangles[k]], 3, body->triangles[k], growth,
                    &near);
    struct moving_box bounds = {box_empty(), box_empty()};
    for (uint32_t k = 0; k < list->count; k++)
        bounds = moving_box_union(bounds, list->boxes[k]);
    return bounds;
}

static void list_nodes_and_edges(struct leaf_features *leaf, const struct body *body, uint32_t branch,
                                 float growth, struct moving_box near) {
    const struct leaf_start *start = &body->starts[branch - body->leaf_count];
    leaf->nodes.count = leaf->edges.count = 0;
    for (uint32_t k = start[0].node; k < start[1].node; k++)
        add_feature(&leaf->nodes, body, &body->nodes[k], 1, body->node_faces[k], growth, &near);
    for (uint32_t k = start[0].edge; k < start[1].edge; k++) {
        const struct edge *edge = &body->mesh->edges[body->edges[k]];
        add_feature(&leaf->edges, body, edge->nodes, 2, edge->sides[0] / 3, growth, &near);
    }
}

// `once` says that the two lists are of the same features.
INLINE void pair_features(struct finds *finds, const struct party *a, const struct features *of_a,
                          const struct party *b, const struct features *of_b, int split, bool once) {
    for (uint32_t i = 0; i < of_a->count; i++) {
        // Features with a node in common never collide.
        const int32_t first = a == b ? of_a->nodes[i][0] : -1, last = a == b ? of_a->nodes[i][split - 1] : -1;
        uint32_t near = 0;
        for (uint32_t j = once ? i + 1 : 0; j < of_b->count; j++)
            near |= (uint32_t)!point_any(moving_boxes_apart(of_a->boxes[i], of_b->boxes[j]) |
                                         (of_b->nodes[j] == first) | (of_b->nodes[j] == last))
                    << j;
        for (; near; near &= near - 1) {
            const int j = __builtin_ctz(near);
            struct feature_pair pair = {a, b, split, {0}, of_a->faces[i], of_b->faces[j]};
            for (int k = 0; k < 4; k++)
                pair.nodes[k] = (uint32_t)(k < split ? of_a->nodes[i][k] : of_b->nodes[j][k - split]);
            finds->effort++;
            (finds->search->looks_back ? pair_look_back : pair_look_ahead)(finds, &pair);
        }
    }
}

static void search_leaves(struct finds *finds, const struct search_task *task, float reach) {
    const struct party *a = task->a, *b = task->b;
    const bool same = a == b && task->a_branch == task->b_branch;
    struct leaf_features of_a, of_b;
    finds->effort += LEAF_PAIR_EFFORT;
    finds->reached_cap |= finds->effort > finds->search->most_effort / (SEARCH_SHARES / 4);

    // A leaf's nodes and edges lie on its triangles, which often settle the matter.
    const struct moving_box near_a =
        list_triangles(&of_a.triangles, a->body, task->a_branch, reach,
                       moving_box_grown(b->body->branches[task->b_branch].bounds, reach));
    if (of_a.triangles.count == 0)
        return;
    const struct moving_box near_b = list_triangles(&of_b.triangles, b->body, task->b_branch, 0, near_a);
    if (of_b.triangles.count == 0)
        return;
    list_nodes_and_edges(&of_a, a->body, task->a_branch, reach, moving_box_grown(near_b, reach));
    list_nodes_and_edges(&of_b, b->body, task->b_branch, 0, near_a);
    pair_features(finds, a, &of_a.nodes, b, &of_b.triangles, 1, false);
    pair_features(finds, a, &of_a.edges, b, &of_b.edges, 2, same);
    if (!same)
        pair_features(finds, b, &of_b.nodes, a, &of_a.triangles, 1, false);
}

static float size_of(const struct body *body, uint32_t branch) {
    const struct box bounds = body->branches[branch].bounds.from;
    return body_is_leaf(body, branch) ? -1 : point_dot(bounds.high - bounds.low, point_all(1));
}

// With no `finds`, lists the tasks that the walk comes down to.
static void walk(struct search *search, struct finds *finds, struct search_task task, float reach) {
    const struct body *a = task.a->body, *b = task.b->body;
    if (!moving_boxes_meet(moving_box_grown(a->branches[task.a_branch].bounds, reach),
                           b->branches[task.b_branch].bounds) ||
        (a == b && body_is_smooth(a, task.a_branch, task.b_branch)) ||
        (finds ? finds->reached_cap && task.b->cloth : search->tasks.count >= search->most_touches))
        return;
    if (!finds && body_leaves_under(a, task.a_branch) <= TASK_LEAVES &&
        body_leaves_under(b, task.b_branch) <= TASK_LEAVES) {
        search->out_of_memory |= !LIST_APPEND(&search->tasks, task);
    } else if (body_is_leaf(a, task.a_branch) && body_is_leaf(b, task.b_branch)) {
        search_leaves(finds, &task, reach);
    } else if (a == b) {
        for (uint32_t i = 2 * task.a_branch; i <= 2 * task.a_branch + 1; i++)
            for (uint32_t j = i > 2 * task.b_branch ? i : 2 * task.b_branch; j <= 2 * task.b_branch + 1; j++)
                walk(search, finds, (struct search_task){task.a, task.b, i, j}, reach);
    } else {
        uint32_t *larger =
            size_of(a, task.a_branch) >= size_of(b, task.b_branch) ? &task.a_branch : &task.b_branch;
        *larger *= 2;
        walk(search, finds, task, reach);
        ++*larger;
        walk(search, finds, task, reach);
    }
}

// Tasks for each part of a cloth against a whole obstacle, which has no branch. Part 0 is its loose nodes.
static void list_parts(struct search *search, const struct party *cloth, const struct party *obstacle) {
    const struct body *body = cloth->body;
    const uint32_t parts = body->leaf_count > TASK_LEAVES ? body->leaf_count / TASK_LEAVES : 1;
    for (uint32_t branch = parts; branch < 2 * parts; branch++)
        if (obstacle->body || primitive_nears(search, cloth, branch, obstacle))
            search->out_of_memory |=
                !LIST_APPEND(&search->tasks, (struct search_task){cloth, obstacle, branch, 0});
    if (!obstacle->body && !search->looks_back && body->mesh->repairs.loose_vertices > 0)
        search->out_of_memory |= !LIST_APPEND(&search->tasks, (struct search_task){cloth, obstacle, 0, 0});
}

// Obstacles come first, so that cloth which reaches a cap still has its floor.
static void list_tasks(struct search *search) {
    const struct party *cloths = search->parties.items, *obstacles = cloths + search->cloth_count;
    search->tasks.count = 0;
    for (const struct party *a = cloths; a < obstacles; a++)
        for (const struct party *b = obstacles; b < cloths + search->parties.count; b++) {
            if (search->looks_back ? b->is_thin : !b->body || obstacle_is_solid_mesh(b->obstacle))
                list_parts(search, a, b);
            if (b->body)
                walk(search, NULL, (struct search_task){a, b, 1, 1}, reach_between(search, a, b));
        }
    for (const struct party *a = cloths; a < obstacles && search->most_effort > 0; a++)
        for (const struct party *b = a + !a->cloth->self_collision; b < obstacles; b++)
            walk(search, NULL, (struct search_task){a, b, 1, 1}, reach_between(search, a, b));
}

static void run_shares(void *context, uint32_t first, uint32_t end) {
    struct search *search = context;
    for (uint32_t share = first; share < end; share++) {
        struct finds *finds = &search->finds[share];
        for (size_t k = share; k < search->tasks.count; k += SEARCH_SHARES) {
            const struct search_task task = search->tasks.items[k];
            if (task.b_branch)
                walk(search, finds, task, reach_between(search, task.a, task.b));
            else
                (task.b->body ? buried_search : primitive_search)(finds, task.a, task.a_branch, task.b);
        }
    }
}

bool search_run(struct search *search, struct device *device) {
    search->out_of_memory = false;
    for (struct finds *finds = search->finds; finds < search->finds + SEARCH_SHARES; finds++)
        *finds = (struct finds){.touches = {finds->touches.items, 0, finds->touches.room},
                                .search = search,
                                .least_distance = INFINITY};
    list_tasks(search);
    search->finds[0].reached_cap = search->tasks.count >= search->most_touches || search->most_effort == 0;
    device_spread(device, run_shares, search, SEARCH_SHARES,
                  (float)search->tasks.count * 4 * LEAF_PAIR_NS / SEARCH_SHARES);
    for (int share = 0; share < SEARCH_SHARES; share++)
        search->out_of_memory |= search->finds[share].out_of_memory;
    return !search->out_of_memory;
}

void search_release(struct search *search) {
    free(search->parties.items);
    free(search->tasks.items);
    for (int share = 0; share < SEARCH_SHARES; share++)
        free(search->finds[share].touches.items);
}
