// Brings a world back from its file in the state folder.
#pragma once

#include "daemon/world/storage/crash.h"
#include "daemon/world/storage/keeper.h"

struct replay_terms {
    struct resources *resources;
    const struct crash_note *crash; // NULL unless the last daemon crashed, and worlds are replayed alone
    const _Atomic bool *must_stop;
};

// The world, which the initialised `keeper` then keeps. If it is NULL the folder has been warned, and the
// file is either set aside, for being damaged, or left for a later daemon.
struct world *replay_world(struct keeper *keeper, const struct replay_terms *terms);
