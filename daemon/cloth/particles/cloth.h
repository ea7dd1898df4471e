// One cloth of a world.
#pragma once

#include "daemon/archive.h"
#include "daemon/backend/device.h"
#include "daemon/cloth/particles/paint.h"
#include "daemon/cloth/particles/render_mesh.h"
#include "daemon/cloth/particles/rest_mesh.h"
#include "daemon/geometry/bvh.h"
#include "daemon/geometry/load.h"
#include "daemon/geometry/patches.h"
#include "daemon/list.h"
#include "kernels/cloth/rings.h"
#include "kernels/cloth/survey.h"

// No cloth goes this fast, in m/s, unless its solver has diverged.
#define SPEED_LIMIT 1e6f

enum {
    PADDING_APART = 16,   // nodes, so that each tile's padding has its own cache lines
    PADDING_BEYOND = 128, // and is out of reach of the last tile's prefetching
};

struct cloth_method;

struct node_list {
    uint32_t *items;
    size_t count, room;
};

// The nodes fall into patches (see daemon/geometry/patches.h), which decide the order in which constraints
// are solved. A tile is a run of whole patches, for one thread. How many tiles there are depends on the
// machine, and changes no result. Nodes that cuts add join the last tile.
struct cloth_tiling {
    uint32_t patch_count, tile_count;
    uint32_t tile_starts[MAX_PATCHES + 1];
};

// How this step is divided, or the last was.
struct cloth_schedule {
    uint32_t substeps, outer_substeps;
    uint32_t outer_substeps_begun;
    float outer_seconds;    // of the present one
    double needed_substeps; // for its true stiffness
    bool substeps_are_auto;
};

struct step_plan {
    double seconds;
    uint32_t substeps, outer_substeps;
    const struct scene *scene; // for the air
    point gravity;
    bool is_supported; // by a collider, in the last step
};

struct cloth_air {
    point carried_wind; // in this step: the wind that is added because the air goes along with its skin

    // Only with smoke.
    point grid_origin;                 // in this step, since the grid may follow something
    LIST(struct quad) start;           // where the nodes were as the step began
    LIST(struct quad) teleported_from; // where the last step left them; empty unless they have jumped since
    struct air_load load;              // on the device: what the air does to them
};

struct cloth_pressure {
    float pascals;     // in this step
    float *sides;      // on the device: see press_nodes
    uint64_t revision; // of the cuts and seams that those are for
};

struct cloth_cuts {
    LIST(struct quad) before_blades; // `base` as the step began, if the scene has any
    struct node_list fronts;         // nodes at which cuts wait for their blades to go on
    float tear_wait;                 // seconds until it may rip in a new place
    bool is_cut_to_limit;
    bool has_lacked_memory;   // so the last step's cuts were not made
    uint32_t wanted_vertices; // while a cut asks for room; else 0

    // Zero, except between a cut and when its particle system follows it.
    uint32_t nodes_before;
    bool has_outgrown_store; // the cut has raised `padded_count`
};

// All that the host knows of the nodes' motion between steps: see cloth_survey().
struct cloth_summary {
    uint32_t words[SURVEY_MEASURES], *device_words; // as survey_nodes leaves them
    struct node_survey whole;
    bool is_current;
    bool has_places;                  // `host` has the present `base` and `displacement`
    uint32_t has_diverged, *diverged; // the second is on the device
};

struct collider_load {
    uint32_t collider; // in the scene's order
    struct load load;
};

// What the last step that it was awake for left. The first cloth of an island has the figures of them all.
struct cloth_contact {
    uint32_t contacts, crossings;
    bool may_be_tangled;             // with cloth or a collider, so the next step runs the untangler
    bool wants_ballast, has_yielded; // as in struct collision_tally
    double unchecked_seconds;        // since it was searched all over for crossings
    double waited_seconds;           // for which the untangler has left its present crossings alone
    LIST(struct collider_load) loads;
};

struct cloth_sleep {
    double calm_seconds;   // for which no node has left the neighbourhood of its `anchor`
    uint64_t surroundings; // a hash of all that acts on its island
};

struct cloth {
    char name[NAME_SIZE];
    uint32_t users; // particle systems that hold it
    uint32_t index; // in the scene's order
    struct device *device;
    struct fabric fabric; // as it stands in this step

    struct paint_maps paint;

    // Its shape, and what follows from that. The last four are on the device.
    struct rest_mesh rest;
    struct cloth_tiling tiling;
    struct bvh bvh;
    struct render_mesh render;
    struct rings rings;
    uint32_t *node_of_vertex, *vertex_of_node;
    uint32_t (*triangles)[3];

    // Its share of the world's node arrays. Padding follows the last real node: nodes that are held, at
    // rest and massless. Cuts take theirs from the front. Unused constraint slots point at the last ones.
    struct nodes nodes;
    struct nodes host; // where the host can reach them: see cloth_fetch()
    uint32_t first, padded_count;
    uint32_t room_for_cuts; // how many nodes cuts may add in all before `padded_count` has to grow
    uint32_t stored_count;  // how many of its real nodes the store holds; fewer just after a cut
    bool needs_weighing;    // its density has changed, or which nodes are held
    uint64_t weighed_paint; // the revision of the paint that its masses are from
    uint64_t weighings;     // counts the times that its masses were set, so that caches can tell
    uint64_t mass_changes;  // the same count, but it also rises when ballast changes

    const struct cloth_method *method;
    void *method_state;
    LIST(bool) is_carried; // by node: a skin carried it when `method_state` was made; missing nodes are not
    // If not 0, `displacement` may differ from `predicted` by corrections, from a substep that comes this
    // many times a second, which the velocities still lack.
    float unabsorbed;
    bool has_jumped; // since the last substep, contact may have moved nodes without giving them velocity

    struct step_plan plan; // only while it takes a step
    struct cloth_schedule schedule;
    struct cloth_summary summary;
    struct cloth_contact contact;
    struct cloth_sleep sleep;
    struct cloth_air air;
    struct cloth_cuts cuts;
    struct cloth_pressure pressure;
};

static inline bool cloth_is_carried(const struct cloth *cloth, uint32_t node) {
    return node < cloth->is_carried.count && cloth->is_carried.items[node];
}

// False unless the `state` that `def` gives has a row for each of the cloth's vertices.
bool cloth_check_state(const struct cloth *cloth, const struct cloth_def *def, struct error *error);

// cloth_fetch() brings `host` up to date by the time that device_wait() returns, but for `mean_velocity`.
// cloth_send() uploads what the host has changed there. On the CPU both are free, as `host` is the device's
// own memory.
void cloth_fetch(const struct cloth *cloth);
void cloth_send(const struct cloth *cloth, bool with_mean_velocity);

// As cloth_fetch(), for `base` and perhaps `displacement`. A step calls it before its wait, so that cuts,
// strain and smoke need no wait of their own.
void cloth_fetch_places(struct cloth *cloth, bool with_displacement);

// cloth_survey() has the device find the nodes' bounds and top speed. Once device_wait() has returned,
// cloth_take_survey() puts them in `summary.whole`.
void cloth_survey(struct cloth *cloth, bool with_air);
void cloth_take_survey(struct cloth *cloth);

// Its nodes or its surroundings have changed between steps: it wakes, and may be tangled.
void cloth_disturb(struct cloth *cloth);

// Writes or reads, by vertex, the first `columns` floats of a quad that each node has on the device.
bool cloth_archive_quads(const struct cloth *cloth, struct quad *on_device, const char *name, size_t columns,
                         struct archive *archive, struct error *error);

// The same for an array on the host.
bool cloth_archive_by_vertex(const struct cloth *cloth, struct quad *by_node, const char *name,
                             size_t columns, struct archive *archive);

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

// The first substep of an outer substep.
static inline uint32_t cloth_outer_start(const struct cloth *cloth, uint32_t outer) {
    return outer * cloth->schedule.substeps / cloth->schedule.outer_substeps;
}

// For a node of the uncut cloth. Patches start on whole blocks, and so a little later than an even share.
static inline uint32_t cloth_patch_of(const struct cloth *cloth, uint32_t node) {
    const uint32_t count = cloth->rest.uncut_nodes, patches = cloth->tiling.patch_count,
                   patch = (uint32_t)((uint64_t)node * patches / count);
    return patch + (node >= patches_start(count, patches, patch + 1)) -
           (node < patches_start(count, patches, patch));
}

static inline uint32_t cloth_padding_node(const struct cloth *cloth, uint32_t tile) {
    return whole_blocks(cloth->rest.uncut_nodes + cloth->room_for_cuts) +
           (cloth->tiling.patch_count > 1 ? PADDING_BEYOND : 0) + tile * PADDING_APART;
}

// For a pass in which each node reads only its own tile.
static inline struct tiles cloth_tiles(const struct cloth *cloth) {
    const struct cloth_tiling *tiling = &cloth->tiling;
    return (struct tiles){cloth, tiling->tile_starts, 1, tiling->tile_count,
                          tiling->tile_starts[tiling->tile_count]};
}

static inline struct range cloth_range(const struct cloth *cloth, float node_ns) {
    return (struct range){(int32_t)cloth->padded_count, 1, 1, node_ns};
}
