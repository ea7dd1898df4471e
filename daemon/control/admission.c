#include "daemon/control/admission.h"

#include "daemon/control/request.h"
#include "daemon/control/server.h"
#include "daemon/control/watch.h"

// The newest few connections that have yet to speak are probably just about to.
enum { NEWCOMERS = 16 };

// What a client would lose with its connection, from least to most.
enum stake { STAKE_NONE, STAKE_SESSION, STAKE_WATCH, STAKE_WORK };

static void weigh_stakes(const struct server *server, enum stake stakes[MAX_CONNECTIONS]) {
    int silent_count = 0;
    for (int k = 0; k < MAX_CONNECTIONS; k++)
        silent_count += !server->connections[k].has_spoken;
    for (int k = 0; k < MAX_CONNECTIONS; k++) {
        const struct connection *connection = &server->connections[k];
        stakes[k] = connection->request_count > 0                                            ? STAKE_WORK
                    : connection->transfer.budget || connection_unsent_bytes(connection) > 0 ? STAKE_WATCH
                    : connection->has_spoken || silent_count <= NEWCOMERS                    ? STAKE_SESSION
                                                                                             : STAKE_NONE;
    }
    const struct entry *entry;
    TAILQ_FOREACH (entry, &server->registry.entries, link) {
        for (int k = 0; entry->runner->is_watched && k < MAX_CONNECTIONS; k++)
            if (entry->watches[k] != WATCH_OFF && stakes[k] < STAKE_WATCH)
                stakes[k] = STAKE_WATCH;
        if (entry->owner && entry->state == ENTRY_LIVE)
            stakes[entry->owner->index] = STAKE_WORK;
    }
}

// Of those with the least at stake, the one that has been silent longest. NULL if all are at work.
static struct connection *find_idlest(struct server *server) {
    enum stake stakes[MAX_CONNECTIONS];
    weigh_stakes(server, stakes);
    const struct connection *connections = server->connections;
    int idlest = 0;
    for (int k = 1; k < MAX_CONNECTIONS; k++)
        if (stakes[k] < stakes[idlest] ||
            (stakes[k] == stakes[idlest] && connections[k].active_ns < connections[idlest].active_ns))
            idlest = k;
    return stakes[idlest] == STAKE_WORK ? NULL : &server->connections[idlest];
}

static void on_turned_away(uv_handle_t *pipe) {
    struct server *server = pipe->loop->data;
    server->is_turning_away = false;
    admission_retry(server);
}

// Tells a client that there is no room.
static void turn_away(struct server *server) {
    uv_stream_t *stream = (uv_stream_t *)&server->turned_away;
    server->is_turning_away = true;
    server->has_caller = false;
    uv_pipe_init(&server->loop, &server->turned_away, false);
    if (uv_accept((uv_stream_t *)&server->listener, stream) == 0) {
        struct error error;
        error_set(&error, ERROR_LIMIT,
                  "the daemon has its limit of %d connections, and each owns a world or waits for a reply",
                  MAX_CONNECTIONS);
        struct writer reply;
        writer_init(&reply);
        request_write_refusal(&reply, (msgpack_object){.type = MSGPACK_OBJECT_NIL}, &error);
        uv_try_write(stream, &(uv_buf_t){reply.buffer.data, reply.buffer.size}, 1);
        writer_release(&reply);
    }
    uv_close((uv_handle_t *)stream, on_turned_away);
}

static void make_room(struct server *server) {
    struct connection *idlest = find_idlest(server);
    struct error reason;
    error_set(&reason, ERROR_LIMIT,
              "this was the idlest of the daemon's %d connections, and made way for another",
              MAX_CONNECTIONS);
    if (idlest)
        connection_dismiss(idlest, &reason);
    else if (!server->is_turning_away)
        turn_away(server);
}

static struct connection *find_in_state(struct server *server, enum connection_state state) {
    for (int k = 0; k < MAX_CONNECTIONS; k++)
        if (server->connections[k].state == state)
            return &server->connections[k];
    return NULL;
}

// libuv holds a client, and listens for no other, until it is accepted.
void admission_retry(struct server *server) {
    if (!server->has_caller || server->is_stopping)
        return;
    struct connection *vacant = find_in_state(server, CONNECTION_FREE);
    if (vacant) {
        server->has_caller = false;
        connection_accept(vacant, server);
    } else if (!find_in_state(server, CONNECTION_CLOSING)) {
        make_room(server);
    }
}

void admission_on_connection(uv_stream_t *listener, int status) {
    struct server *server = listener->loop->data;
    server->has_caller = status == 0;
    admission_retry(server);
}
