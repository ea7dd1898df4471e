// Builds a world again from its file in the state folder.
#pragma once

#include "daemon/world/storage/checkpointer.h"
#include "daemon/world/storage/crash.h"

struct replay_terms {
    struct resources *resources;
    const struct crash_note *crash; // NULL unless the last daemon crashed, and worlds are replayed alone
    struct yield yield;             // also called between steps
    void (*note_name)(void *context, const char *name); // before the world is built; gets the yield's context
};

// The world that an earlier daemon left, which the initialised `checkpointer` then keeps. If it is NULL the
// folder has been warned, and the file is either set aside, for being damaged, or left for a later daemon.
struct world *replay_world(struct checkpointer *checkpointer, const struct replay_terms *terms);

// A second copy of the world that `checkpointer` is keeping, as far as it has been logged. NULL if that would
// take long, or on failure.
struct world *replay_twin(struct checkpointer *checkpointer, struct resources *resources, struct yield yield);
