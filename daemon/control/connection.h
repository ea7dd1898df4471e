// One client: the bytes that it has sent, the replies that it has not read, and its requests in flight.
// When any of those passes its limit, the client is not read until there is room again.
#pragma once

#include "daemon/control/transfer.h"
#include "proto/message.h"

#include <sys/queue.h>
#include <uv.h>

struct server;
struct request;

enum connection_state { CONNECTION_FREE, CONNECTION_OPEN, CONNECTION_CLOSING };

struct connection {
    enum connection_state state;
    struct server *server;
    uint32_t index; // among the server's
    uv_pipe_t pipe;
    uv_timer_t timer; // runs while the client is not being read
    bool is_reading, is_advancing;
    bool is_resting; // it has had its turn at the loop, and waits for the timer
    bool has_ended;  // it will send no more
    bool is_gone;    // and it reads no more
    bool has_spoken;
    uint64_t active_ns; // when it connected, or last sent anything

    uint8_t *input;
    size_t input_start, input_end, input_capacity;
    struct message_scan scan; // of the message at `input_start`
    size_t passing_bytes;     // its share of the budget, for receiving and parsing that
    bool is_dropping;         // it has been refused for lack of memory, and the rest of it is thrown away

    msgpack_sbuffer sending, queued; // in a write, and waiting for the next
    uv_write_t write;

    LIST_HEAD(, request) requests;
    uint32_t request_count;
    size_t request_bytes;
    struct request *holder;     // no later message is taken until this one lets go
    struct request *bulky;      // the save, restore or journal that is under way
    struct request *next_bulky; // one that waits for it, as the holder
    struct transfer transfer;
};

// Takes the client that waits at the server's listener.
void connection_accept(struct connection *connection, struct server *server);

// Takes as many messages as there is room for, then reads on, waits or closes. Call it when room is made.
void connection_advance(struct connection *connection);

// A client that cannot be written to, or whose message could not be built, is treated as gone.
void connection_send(struct connection *connection, const struct writer *message);

size_t connection_unsent_bytes(const struct connection *connection);

// Closes a connection that has no request in flight, and tells the client why.
void connection_dismiss(struct connection *connection, const struct error *reason);
