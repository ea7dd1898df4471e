// The libuv thread: it accepts connections, routes their requests to worlds, and never simulates.
#pragma once

#include "daemon/control/connection.h"
#include "daemon/control/recovery.h"
#include "daemon/control/registry.h"
#include "daemon/control/upkeep.h"

struct server {
    uv_loop_t loop;
    struct resources *resources;
    struct folder *folder; // NULL if worlds are not kept
    struct recovery recovery;
    struct registry registry;
    struct upkeep upkeep;
    struct connection connections[MAX_CONNECTIONS];
    size_t incoming_bytes; // in all connections' buffers
    struct writer schema;  // the result of server.schema
    uv_timer_t recorder_timer;
    bool is_stopping;

    uv_pipe_t listener, turned_away;
    bool is_turning_away;
    bool has_caller; // a client waits at the listener for a connection to close
    uv_signal_t signals[2];

    // The way back from the worlds' threads.
    struct runner_host host;
    struct gate *chores; // for what may come to all worlds at once: recovery, mending and the end
    int bell; // an eventfd. With uv_async_t, libuv 1.44 spins for 20 µs whenever it preempts the sender.
    uv_poll_t wake;
    pthread_mutex_t finished_lock;
    struct job_list finished;
    _Atomic bool has_changes;
};

// A server that already catches SIGTERM and SIGINT. NULL on failure.
struct server *server_create(struct resources *resources, struct error *error);

// Takes over a listening socket, brings back the worlds of `folder`, which may be NULL, and serves until one
// of those signals has ended every world.
bool server_run(struct server *server, int socket, struct folder *folder, struct error *error);

// After server_run(): whether a world's thread has been left in the middle of its work. The process must then
// exit without destroying the server.
bool server_has_stragglers(const struct server *server);

// Accepts NULL.
void server_destroy(struct server *server);
