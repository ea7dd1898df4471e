// Contact through one step of an island.
//
// The step is cut into windows of a few substeps, the shorter the faster things move. As a window opens,
// the host foresees which surfaces may touch in it, and every substep then ends by keeping them apart.
// As it closes, the host checks the ways that the nodes really took, and undoes any crossing.
#pragma once

#include "daemon/cloth/contact/batch.h"
#include "daemon/cloth/contact/island.h"
#include "daemon/cloth/contact/undo.h"

// Of one step.
struct contact_tally {
    uint32_t most_contacts, searches, undone, unresolved;
    bool reached_cap;
};

// Zero to begin with. Nothing in it bears on a later step.
struct contact {
    const struct cast *cast;
    const struct island *island;
    struct step_plan plan;

    bool is_needed;
    uint64_t effort_left, effort_per_search; // see struct search
    uint32_t first_substep, end_substep;     // of the window
    struct window window;
    uint32_t sweeps;       // in each substep
    float least_distance;  // between any two surfaces that are made of triangles, as the window opens
    float obstacle_travel; // the most in the step, of one that could be crossed

    struct search search;
    struct batch batch;
    struct zones zones;
    struct contact_tally tally;
};

// False when memory runs out.
bool contact_begin_step(struct contact *contact, const struct cast *cast, const struct island *island,
                        const struct step_plan *plan);

// False faults the world.
bool contact_before_substep(struct contact *contact, uint32_t substep, struct error *error);
bool contact_after_substep(struct contact *contact, uint32_t substep, struct error *error);

void contact_release(struct contact *contact);
