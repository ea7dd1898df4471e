// A seam of the scene, or a cloth's own `stitches`.
#pragma once

#include "daemon/cloth/particles/method.h"
#include "daemon/cloth/seams/layout.h"

// Either of those, in one form.
struct seam_source {
    const char *name; // the seam's, or the cloth's
    bool is_own;
    struct cloth *cloths[2];
    struct array sides[2];
    double speed, strength; // the second is infinite if it never rips
};

struct seam {
    char name[NAME_SIZE];
    uint32_t users; // particle systems that hold it
    bool is_own;
    struct cloth *cloths[2];
    uint64_t side_revisions[2];
    uint32_t count;
    uint32_t (*pairs)[2]; // vertices
    float *lengths;       // by pair, as in struct stitch
    double age;           // s, up to SEWING_SECONDS; it skips ahead once all are closed
    uint32_t open_count, ripped_count;
    uint64_t revision; // changes with which stitches hold

    float speed, strength; // in this step
    struct seam_layout layout;
    uint64_t rest_revisions[2]; // that the layout is for
    struct stitch *stitches;    // these two are on the device
    struct seam_hinge *hinges;
};

// NULL on failure.
struct seam *seam_create(const struct seam_source *source, struct error *error);
void seam_destroy(struct seam *seam, struct device *device);

bool seam_matches(const struct seam *seam, const struct seam_source *source);

// One end of a stitch, as a node of the store.
static inline uint32_t seam_store_node(const struct seam *seam, uint32_t pair, int side) {
    return seam->cloths[side]->first + seam->cloths[side]->rest.mesh.node_of_vertex[seam->pairs[pair][side]];
}

// Whether its cloth is still being made up, and so is weightless, slippery and not yet bound to its skin.
static inline bool seam_is_sewing(const struct seam *seam) {
    return seam->is_own && seam->age < SEWING_SECONDS;
}

// A step of a seam, in this order, of which only the first is for one that sleeps. That is false when memory
// runs out. seam_pull() follows each substep, and seam_end_step() a device_wait().
bool seam_begin_step(struct seam *seam, const struct seam_source *source);
void seam_aim(struct seam *seam, const struct step_plan *plan);
void seam_pull(const struct seam *seam, const struct step_plan *plan, bool begins_outer_substep);
void seam_land(struct seam *seam);
void seam_end_step(struct seam *seam, const struct step_plan *plan);

// Writes or reads it.
bool seam_archive(struct seam *seam, struct archive *archive);
