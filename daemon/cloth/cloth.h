// One cloth of a world.
#pragma once

#include "daemon/backend/device.h"
#include "daemon/cloth/sheet.h"
#include "daemon/geometry/body.h"
#include "daemon/list.h"
#include "kernels/cloth/rings.h"

// No cloth goes this fast, in m/s, unless its solver has diverged.
#define SPEED_LIMIT 1e6f

enum {
    MAX_TILES = 64,
    PADDING_APART = 16,   // nodes, so that each tile's padding has its own cache lines
    PADDING_BEYOND = 128, // and is out of reach of the last tile's prefetching
};

struct cloth_method;

struct node_list {
    uint32_t *items;
    size_t count, room;
};

struct cloth {
    char name[NAME_SIZE];
    uint32_t users; // casts that hold it
    struct device *device;
    struct sheet sheet;
    struct fabric fabric; // as it stands in this step
    bool self_collision;

    // Its share of the world's node arrays. Padding follows the last real node: nodes that are held, at
    // rest and massless, for the padding of lists to name.
    struct nodes nodes;
    struct nodes host; // `base`, `moved` and `velocity` where the host can reach them: see cloth_fetch()
    uint32_t first, padded_count;
    uint32_t seated_count; // of its real nodes there

    // Nodes are shared among threads by tiles: runs of `tile_nodes`, which are slabs of the cloth.
    uint32_t tile_nodes, tile_count, tile_starts[MAX_TILES + 1];
    uint32_t first_tile; // among those of its island

    struct rings rings;       // on the device
    uint32_t *node_of_vertex; // on the device
    uint32_t *diverged;       // on the device

    struct body body; // where contact last saw it
    uint32_t *buried; // by node: 1 + the index of a solid mesh that it is inside, or 0

    // Only with smoke: where the nodes were as the step began, and on the device what its air does to them.
    LIST(struct quad) start;
    struct draught draught;

    LIST(struct quad) before_blades; // `base` as the step began, if the scene has any
    struct node_list fronts;         // nodes at which cuts wait for their blades to go on
    float tear_wait;                 // seconds until it may rip in a new place
    bool is_cut_to_limit;
    uint32_t uncut_nodes; // how many it had before a cut that its cast has yet to follow; else 0

    const struct cloth_method *method;
    void *method_state;

    // If not 0, `moved` may differ from `predicted` by corrections, from a substep that comes this many
    // times a second, which the velocities still lack.
    float unabsorbed;
    bool needs_weighing;       // its density has changed, or which nodes are held
    uint64_t weighings;        // how many times it was weighed, for what depends on that to compare
    struct node_list held;     // by pins, as of then
    uint32_t substeps, rounds; // of this step, or the last
    double leeway;             // see struct step_plan
    uint32_t rounds_begun;
    float round_seconds;
    uint32_t has_diverged;
    double needed_substeps; // for its true stiffness
    bool substeps_are_auto;
};

// A cloth without nodes: node_store_seat() gives it those. NULL on failure.
struct cloth *cloth_create(struct device *device, const struct cloth_def *def, struct error *error);

// Accepts NULL.
void cloth_destroy(struct cloth *cloth);

// Changes its sheet, and makes anew all that follows from that. cast_follow_cuts() must follow.
// After a failure it can only be destroyed.
bool cloth_recut(struct cloth *cloth, const struct cloth_def *def, struct pattern *pattern,
                 struct error *error);

// After a substep, the first brings `moved` up to date, for contact to correct. The second also gives the
// velocities the corrections.
void cloth_expose(struct cloth *cloth);
void cloth_absorb(struct cloth *cloth);

// Brings `host` up to date by the time that device_wait() returns; the second takes back what the host
// changed there; `pace`, which is not fetched, only if asked. On the CPU both are free, as `host` is the
// device's own memory.
void cloth_fetch(const struct cloth *cloth);
void cloth_send(const struct cloth *cloth, bool with_pace);

// Sets the error that says so, and is false.
bool cloth_fail_diverged(const struct cloth *cloth, struct error *error);

// Puts a node, in arrays on the host, at a place that `base` alone would round.
void nodes_put(const struct nodes *nodes, uint32_t node, const double place[3]);

static inline point point_of_quad(struct quad quad) {
    return (point){quad.x, quad.y, quad.z};
}

// Replaces all but w.
static inline void quad_set(struct quad *quad, point value) {
    *quad = (struct quad){value[0], value[1], value[2], quad->w};
}

// The first substep of a round.
static inline uint32_t cloth_round_start(const struct cloth *cloth, uint32_t round) {
    return round * cloth->substeps / cloth->rounds;
}

static inline uint32_t cloth_tile_of(const struct cloth *cloth, uint32_t node) {
    return node / cloth->tile_nodes;
}

static inline uint32_t cloth_padding_node(const struct cloth *cloth, uint32_t tile) {
    return cloth->tile_starts[cloth->tile_count] + (cloth->tile_count > 1 ? PADDING_BEYOND : 0) +
           tile * PADDING_APART;
}

// For a pass in which each node reads only its own tile.
static inline struct tiles cloth_tiles(const struct cloth *cloth) {
    return (struct tiles){cloth, cloth->tile_count, cloth->tile_starts, .gap = 0};
}

static inline struct range cloth_range(const struct cloth *cloth, float node_ns) {
    return (struct range){(int32_t)cloth->padded_count, 1, 1, node_ns};
}
