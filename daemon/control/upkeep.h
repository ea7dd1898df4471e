// Looks after worlds whose own threads are asleep or busy: it has lost segments and state files made again,
// and keeps work that cannot be interrupted from holding up a world's end or the daemon's.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <uv.h>

struct entry;
struct server;

struct upkeep {
    uv_timer_t files, endings;
    uint32_t checks; // of the files, so far
};

void upkeep_init(struct server *server);

// Checks every live world's files once a second, or less often among thousands, for as long as there is one.
void upkeep_schedule(struct server *server);

// Asks the world's thread to make whichever of its files is missing. True if its status does not show that
// yet.
bool upkeep_mend(struct entry *entry);

// Watches the worlds that are ending, for as long as there is one.
void upkeep_watch_endings(struct server *server);
