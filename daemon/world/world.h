// One world: its scene, its solvers and its frames. It knows nothing of threads or of the wall clock,
// so the same calls always give the same bits. One thread at a time makes them.
#pragma once

#include "daemon/backend/backends.h"
#include "daemon/world/budget.h"
#include "daemon/world/history.h"
#include "daemon/world/publish/publisher.h"

// What the worlds of one daemon share.
struct resources {
    struct backends *backends;
    struct budget budget;
    bool group_reads; // the daemon's group may read segments
};

struct world {
    struct resources *resources;
    struct value *created; // the scene that it was created from
    struct device *device;
    struct publisher publisher;
    size_t held_bytes, passing_bytes; // its shares of the budget
    size_t peak_bytes;                // the most that it has held, until someone sets this back
    bool is_committed; // to the patch in hand, which is timed or replayed; what that replaces needs no room
    struct history *history;
    uint64_t resets;       // how many histories it has had
    bool has_unseen_state; // a patch has set a cloth's state since the newest frame
    bool is_mid_step;      // a step has begun: the solvers must be left alone
    bool has_met_limit; // a lack of memory has changed its course, so the same calls might not give it again
};

// A world whose frame of step 0, due at `now_ns`, is readable. NULL on failure.
struct world *world_create(struct resources *resources, struct value *scene, uint64_t now_ns,
                           struct error *error);

// A world with a stored history, which it takes over, and solvers that load their state from `archive`.
struct world *world_load(struct resources *resources, struct value *created, struct history *history,
                         struct archive *archive, uint64_t now_ns, struct error *error);

// Accepts NULL.
void world_destroy(struct world *world);

// Returns to the created scene at step 0, and clears a fault. A paused world stays paused.
bool world_reset(struct world *world, uint64_t now_ns, struct error *error);

// Holds the memory that a reset will need. In the middle of a step, world_reset() is for when this has
// failed.
bool world_prepare_reset(struct world *world, struct error *error);

// Applies or schedules an entry, as schedule.h describes one, and gives the first step that it affects. In
// the middle of a step it is always scheduled.
bool world_update(struct world *world, struct value *entry, uint64_t *first_step, struct error *error);

// Publishes the present step again, as patches have left it. Not in the middle of a step.
void world_republish(struct world *world, uint64_t now_ns);

// Bytes under the memory limit, and those of them that are in the segment.
struct growth {
    size_t held, shared;
};

// Whether world_update() would take an entry that names no time, which may be NULL. It changes nothing, but
// for applying the timed patches that are due. `growth` receives the bytes that the entry would add.
bool world_try_update(struct world *world, const struct value *entry, struct growth *growth,
                      struct error *error);

// The step after which world_update() would apply the entry.
uint64_t world_step_of(const struct world *world, const struct value *entry);

// Applies the timed patches that come before the next step. Those that have become invalid are skipped.
void world_apply_due(struct world *world);

// Takes one step and starts its frame, which world_settle() or the next step finishes. If either fails,
// the world is faulted and its last good frame stays the newest.
// A step that `yield` abandons leaves the world fit only to be reset, taken over or destroyed.
void world_step(struct world *world, uint64_t due_ns, struct yield yield);
void world_settle(struct world *world);

// Goes on from the state of `twin`, which stands at the step of this world's newest frame. Destroys `twin`.
void world_take_over(struct world *world, struct world *twin);

// Publishes to a new segment if someone has removed the old one. False if there is nothing to publish to.
bool world_mend_segment(struct world *world, struct error *error);

// Whether its solvers stand between two steps, and so can be read.
bool world_is_whole(const struct world *world);

// Whether nothing in it moves, or is yet to.
bool world_is_at_rest(const struct world *world);

enum world_state world_state(const struct world *world);
void world_set_paused(struct world *world, bool paused);

// The wall time between paced steps; 0 if it is unpaced.
double world_period_ns(const struct world *world);

// Does nothing if it is already faulted.
void world_fault(struct world *world, const struct error *cause);

// False, with the reason, if it is faulted or its step was abandoned.
bool world_check(const struct world *world, struct error *error);

// Fills all of `status` but its step times and what its history reports.
void world_describe(const struct world *world, struct status *status);
