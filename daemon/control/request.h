// One MessagePack-RPC call, from its message to its reply.
#pragma once

#include "daemon/control/connection.h"
#include "daemon/world/runner/runner.h"
#include "proto/methods.h"

struct batch;
struct entry;

// Writes one result to `reply`, or fills `error` and is false. `runner` is NULL off a world's thread.
typedef bool request_work(struct request *request, struct runner *runner);

struct request {
    enum method_id method;
    struct value *arguments;
    struct entry *entry; // the world that it is for, if any
    struct batch *batch; // or the worlds, while worlds.step is under way
    struct writer reply;
    struct error error;
    bool succeeded;

    struct connection *connection;
    LIST_ENTRY(request) link;
    const uint8_t *message; // only until it is parsed
    size_t message_bytes;
    size_t passing_bytes; // its share of the budget
    msgpack_object id;
    bool wants_reply;
    request_work *work;
    void (*sequel)(struct request *request); // if set, it follows offloaded work that succeeds
    void (*retry)(struct request *request);  // set while it waits for the recovery
    struct job job;
    uv_work_t task;
};

// Parses a whole message and calls its handler. A large one holds the connection, and so its bytes, while
// another thread parses it. The request takes over the message's share of the budget.
void request_start(struct connection *connection, const uint8_t *message, size_t bytes, size_t passing_bytes);

// A handler ends by calling exactly one of these three, at once or later.
void request_finish(struct request *request, bool succeeded);
void request_post(struct request *request, request_work *work);    // to its world
void request_offload(struct request *request, request_work *work); // to libuv's pool

// Keeps the connection's later messages waiting until the request is finished, or lets go.
void request_hold(struct request *request);
void request_let_go(struct request *request);

// An argument that is a number or a bool, or else its default.
double request_number(const struct request *request, const char *name);

// Answers a message of which only the first `bytes` are here, under its id if they include that.
void request_refuse_unread(struct connection *connection, const uint8_t *message, size_t bytes,
                           const struct error *error);
void request_write_refusal(struct writer *writer, msgpack_object id, const struct error *error);
