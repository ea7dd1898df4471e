#include "daemon/cloth/collision/workspace.h"

#include "proto/limits.h"

#include <assert.h>
#include <sys/param.h>

// Room comes in shares, one for each node. A small cloth has more, since it can be piled or pressed all over
// at once: SMALL_CLOTH_FACTOR times as many at most, and fewer as it grows to twice SMALL_CLOTH_SHARES nodes.
enum {
    CANDIDATES_PER_SHARE = 12,
    SMALL_CLOTH_FACTOR = 9,
    SMALL_CLOTH_SHARES = 11000,
    LEAST_SHARES = 48,
    COLLIDER_TRIANGLES_PER_SHARE = 3,
};

struct collision_capacity collision_capacity_for(size_t nodes, size_t collider_triangles) {
    const size_t shares = LEAST_SHARES +
                          MAX(nodes, MIN(SMALL_CLOTH_FACTOR * nodes, SMALL_CLOTH_SHARES + nodes / 2)) +
                          collider_triangles / COLLIDER_TRIANGLES_PER_SHARE;
    const size_t most_shares = (4 * nodes + MAX_CONTACTS_BEYOND_FOUR) / MAX_CONTACTS_PER_NODE;
    const uint32_t blocks = (uint32_t)(MIN(shares, most_shares) / MAX_LANES);
    return (struct collision_capacity){CANDIDATES_PER_SHARE * blocks,
                                       MAX_CONTACTS_PER_NODE * blocks * MAX_LANES};
}

// Hands out one allocation. It is walked twice: first with no memory, to measure it.
struct arena {
    char *memory;
    size_t used;
};

static void *take(struct arena *arena, size_t count, size_t item_bytes) {
    enum {
        ALIGNMENT = 64,
        STAGGER = 5 * ALIGNMENT
    }; // so that a node's entries fall into different cache sets
    void *start = arena->memory ? arena->memory + arena->used : NULL;
    const size_t bytes = (count * item_bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    arena->used += bytes + (bytes > 4096 ? STAGGER : 0);
    return start;
}

#define TAKE(arena, pointer, count) ((pointer) = take(arena, count, sizeof *(pointer)))

struct workspace_size {
    size_t nodes, particles, cloth_leaves, collider_triangles, cloths, colliders;
};

static void take_bvh(struct arena *arena, struct bvh_view *bvh, uint32_t leaf_count) {
    *bvh = bvh_layout(leaf_count);
    TAKE(arena, bvh->leaves, leaf_count);
    TAKE(arena, bvh->triangles, leaf_count);
    TAKE(arena, bvh->nodes, bvh_node_count(bvh));
}

static void take_node_arrays(struct arena *arena, struct collision_workspace *workspace,
                             const struct workspace_size *size) {
    struct particle_paths *paths = &workspace->paths;
    struct untangler *untangler = &workspace->untangler;
    paths->node_count = (uint32_t)size->nodes;
    TAKE(arena, paths->previous, size->particles);
    TAKE(arena, paths->start, size->particles);
    TAKE(arena, paths->end, size->particles);
    TAKE(arena, paths->horizon, size->particles);
    TAKE(arena, paths->rest, size->nodes);
    TAKE(arena, paths->normals, size->nodes);
    TAKE(arena, workspace->sewn, size->nodes);
    TAKE(arena, workspace->history.now, size->nodes);
    TAKE(arena, workspace->history.last, size->nodes);
    TAKE(arena, workspace->history.hold, size->nodes);
    TAKE(arena, workspace->history.node_contacts, size->nodes);
    TAKE(arena, workspace->history.ballast, size->nodes);
    TAKE(arena, workspace->history.wanted_ballast, size->nodes);
    TAKE(arena, workspace->history.touched, size->nodes);
    TAKE(arena, workspace->corrections, size->nodes);
    TAKE(arena, untangler->tangles.crossed, size->nodes);
    TAKE(arena, untangler->tangles.partners, size->nodes);
    TAKE(arena, untangler->tangles.escapes, size->nodes);
    TAKE(arena, untangler->tangles.regions, size->nodes);
    TAKE(arena, untangler->tangles.is_astray, size->nodes);
}

// The buffers of candidates and contacts. The untangler plans before a period has any contacts, so it works
// in theirs.
static void take_pair_buffers(struct arena *arena, struct collision_workspace *workspace,
                              const struct workspace_size *size) {
    const struct collision_capacity capacity = collision_capacity_for(size->nodes, size->collider_triangles);
    const size_t nodes = size->nodes;
    TAKE(arena, workspace->pool.blocks, capacity.candidate_blocks);
    if (workspace->extras.bodies)
        TAKE(arena, workspace->lists.body_blocks, capacity.contacts / MAX_LANES);
    struct untangler *untangler = &workspace->untangler;
    struct arena overlay = *arena;
    TAKE(arena, workspace->lists.blocks, capacity.contacts / MAX_LANES);
    TAKE(&overlay, untangler->bands, nodes);
    TAKE(&overlay, untangler->region_sizes, nodes);
    TAKE(&overlay, untangler->band_claims, nodes);
    TAKE(&overlay, untangler->buried, nodes);
    TAKE(&overlay, untangler->gradients, nodes);
    assert(overlay.used <= arena->used);
}

static void take_shared_arrays(struct arena *arena, struct collision_workspace *workspace,
                               const struct workspace_size *size) {
    const struct collision_capacity capacity = collision_capacity_for(size->nodes, size->collider_triangles);
    const size_t scanned =
        1 + (capacity.candidate_blocks > size->cloth_leaves ? capacity.candidate_blocks : size->cloth_leaves);
    take_node_arrays(arena, workspace, size);
    TAKE(arena, workspace->pool.ledger, 1);
    TAKE(arena, workspace->pool.leaves, size->cloth_leaves);
    TAKE(arena, workspace->pool.fitted_in, size->cloth_leaves);
    TAKE(arena, workspace->pool.impacts, size->cloth_leaves);
    TAKE(arena, workspace->lists.ledger, 1);
    TAKE(arena, workspace->scan_values, scanned);
    TAKE(arena, workspace->scan_sums, (size_t)sqrt((double)scanned) + 2);
    TAKE(arena, workspace->tally, 1);
    TAKE(arena, workspace->impulses, size->cloths + size->colliders);
    TAKE(arena, workspace->collidables, size->cloths + size->colliders);
    TAKE(arena, workspace->frames, size->colliders * (MAX_INTERVALS + 1));
    if (workspace->extras.node_forces) {
        TAKE(arena, workspace->node_impulses, size->nodes);
        TAKE(arena, workspace->node_forces, size->nodes);
    }
    if (workspace->extras.bodies) {
        TAKE(arena, workspace->watches, size->colliders);
        TAKE(arena, workspace->local_frames, size->colliders * (MAX_INTERVALS + 1));
    }
}

size_t collision_workspace_footprint(size_t nodes, size_t cloth_triangles, size_t collider_vertices,
                                     size_t collider_triangles, struct collision_extras extras) {
    struct arena arena = {0};
    const struct workspace_size size = {
        nodes, nodes + collider_vertices, cloth_triangles / MAX_LANES, collider_triangles, 0, 0};
    take_shared_arrays(&arena, &(struct collision_workspace){.extras = extras}, &size);
    take_pair_buffers(&arena, &(struct collision_workspace){.extras = extras}, &size);
    take_bvh(&arena, &(struct bvh_view){0},
             (uint32_t)fmin((double)(cloth_triangles + collider_triangles) / MAX_LANES, 1 << 24));
    return arena.used + 4 * collider_vertices * sizeof(struct quad);
}

// A mesh that deforms may be welded anew, so there is room for all that it was given.
static uint32_t most_corners(const struct collider *collider) {
    return whole_blocks(collider->shape.kind == SHAPE_MESH ? collider->shape.mesh.positions.rows + 1 : 8);
}

// Each vertex that a cut adds brings two triangles at most.
static uint32_t most_leaves(const struct cloth *cloth) {
    return cloth->bvh.uncut_leaf_count + whole_blocks(2 * cloth->room_for_cuts) / MAX_LANES;
}

static void lay_out(struct arena *arena, struct collision_workspace *workspace, struct cloth *const *cloths,
                    uint32_t cloth_count, struct collider *const *colliders, uint32_t collider_count) {
    struct workspace_size size = {.cloths = cloth_count, .colliders = collider_count};
    for (uint32_t k = 0; k < cloth_count; k++) {
        workspace->cloths[k].first_particle = (uint32_t)size.nodes;
        take_bvh(arena, &workspace->cloths[k].bvh, most_leaves(cloths[k]));
        size.nodes += cloths[k]->padded_count;
        size.cloth_leaves += most_leaves(cloths[k]);
    }
    size.particles = size.nodes;
    for (uint32_t k = 0; k < collider_count; k++) {
        struct collidable_memory *memory = &workspace->colliders[k];
        const bool is_mesh = colliders[k]->shape.kind == SHAPE_MESH;
        const uint32_t triangles = is_mesh ? mesh_def_most_triangles(&colliders[k]->shape.mesh) : 0;
        memory->first_particle = (uint32_t)size.particles;
        take_bvh(arena, &memory->bvh, triangles / MAX_LANES + 1);
        TAKE(arena, memory->corners[0], most_corners(colliders[k]));
        TAKE(arena, memory->corners[1], most_corners(colliders[k]));
        TAKE(arena, memory->corner_accelerations, most_corners(colliders[k]));
        size.particles += most_corners(colliders[k]);
        size.collider_triangles += triangles;
    }
    take_shared_arrays(arena, workspace, &size);
    take_pair_buffers(arena, workspace, &size);
}

void collision_workspace_send_bvh(const struct collision_workspace *workspace, const struct bvh *bvh,
                                  struct collidable_memory *memory) {
    struct bvh_view sent = bvh->view;
    sent.leaves = memory->bvh.leaves;
    sent.triangles = memory->bvh.triangles;
    sent.nodes = memory->bvh.nodes;
    memory->bvh = sent;
    device_upload(workspace->device, (void *)memory->bvh.leaves, bvh->leaves,
                  bvh->view.leaf_count * sizeof *bvh->leaves);
}

bool collision_workspace_take_cloth(const struct collision_workspace *workspace, const struct cloth *cloth,
                                    struct collidable_memory *memory) {
    assert(cloth->bvh.view.leaf_count <= most_leaves(cloth));
    const uint32_t count = cloth->rest.mesh.node_count;
    point *rest = NULL;
    if (!RESIZE(rest, count))
        return false;
    for (uint32_t node = 0; node < count; node++)
        rest[node] = rest_mesh_span(&cloth->rest, 0, node);
    device_upload(workspace->device, workspace->paths.rest + memory->first_particle, rest,
                  count * sizeof *rest);
    collision_workspace_send_bvh(workspace, &cloth->bvh, memory);
    free(rest);
    return true;
}

static bool build(struct collision_workspace *workspace, struct cloth *const *cloths, uint32_t cloth_count,
                  struct collider *const *colliders, uint32_t collider_count) {
    uint32_t corners = 0;
    for (uint32_t k = 0; k < collider_count; k++)
        corners = most_corners(colliders[k]) > corners ? most_corners(colliders[k]) : corners;
    if (!NEW(workspace->cloths, cloth_count) || !NEW(workspace->colliders, collider_count) ||
        !NEW(workspace->staged_collidables, cloth_count + collider_count) ||
        !NEW(workspace->staged_frames, collider_count * (MAX_INTERVALS + 1)) ||
        !NEW(workspace->staged_corners, corners))
        return false;
    struct arena arena = {0};
    lay_out(&arena, workspace, cloths, cloth_count, colliders, collider_count);
    workspace->arena_bytes = arena.used;
    if (!(workspace->arena = device_allocate(workspace->device, arena.used)))
        return false;
    lay_out(&(struct arena){workspace->arena, 0}, workspace, cloths, cloth_count, colliders, collider_count);
    for (uint32_t k = 0; k < cloth_count; k++)
        if (!collision_workspace_take_cloth(workspace, cloths[k], &workspace->cloths[k]))
            return false;
    return true;
}

struct collision_workspace *collision_workspace_create(struct device *device, struct cloth *const *cloths,
                                                       uint32_t cloth_count,
                                                       struct collider *const *colliders,
                                                       uint32_t collider_count,
                                                       struct collision_extras extras) {
    struct collision_workspace *workspace;
    if (!NEW(workspace, 1))
        return NULL;
    workspace->device = device;
    workspace->extras = extras;
    if (build(workspace, cloths, cloth_count, colliders, collider_count))
        return workspace;
    collision_workspace_destroy(workspace);
    return NULL;
}

void collision_workspace_destroy(struct collision_workspace *workspace) {
    if (!workspace)
        return;
    device_release(workspace->device, workspace->arena);
    device_release(workspace->device, workspace->ignored);
    free(workspace->cloths);
    free(workspace->colliders);
    free(workspace->staged_collidables);
    free(workspace->staged_frames);
    free(workspace->staged_ignored.items);
    free(workspace->staged_corners);
    free(workspace);
}
