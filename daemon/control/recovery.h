// Brings the state folder's worlds back at start-up, each on its own thread. None runs until all are back.
#pragma once

#include "daemon/world/storage/crash.h"

struct server;

struct recovery {
    id_list ids;
    size_t started, finished;
    size_t at_once;   // the most worlds that are replayed together
    bool has_crashed; // the last daemon
    struct crash_note crash;
    void (*done)(struct server *server);
};

// Calls `done` once all have been dealt with, unless the server stops first.
bool recovery_start(struct server *server, void (*done)(struct server *server), struct error *error);
