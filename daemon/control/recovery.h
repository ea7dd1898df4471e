// Brings the state folder's worlds back at start-up, each on its own thread, and serves each as soon as it is
// back. After a crash they are replayed one at a time, and none is served or runs until all are back.
#pragma once

#include "daemon/world/storage/crash.h"

#include <uv.h>

struct request;
struct server;

struct recovery {
    id_list ids;
    size_t started, finished;
    bool has_crashed; // the last daemon
    struct crash_note crash;
    uv_timer_t patience; // calls about all worlds wait for the rest while it runs
};

bool recovery_start(struct server *server, struct error *error);

// True if the request has to wait for a world of this name, or with NULL for all worlds. It then holds its
// connection, and `retry` is called when it is worth asking again.
bool recovery_defers(struct request *request, const char *name, void (*retry)(struct request *request));

// Lets the deferred requests try again.
void recovery_wake(struct server *server);
