#include "daemon/control/request.h"

#include "daemon/control/handlers.h"
#include "daemon/control/server.h"
#include "daemon/scene/tree/parse.h"
#include "proto/spelling.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { PARSED_AT_ONCE_BYTES = 64 << 10 };

static void write_reply_start(struct writer *writer, msgpack_object id) {
    msgpack_pack_array(&writer->packer, 4);
    writer_count(writer, NULL, MESSAGE_REPLY);
    msgpack_pack_object(&writer->packer, id);
}

void request_write_refusal(struct writer *writer, msgpack_object id, const struct error *error) {
    write_reply_start(writer, id);
    writer_open_map(writer, NULL);
    writer_text(writer, "code", error_code_name(error->code));
    writer_text(writer, "message", error->message);
    writer_text(writer, "path", error->path);
    writer_close(writer);
    writer_text(writer, NULL, NULL);
}

static void refuse(struct connection *connection, msgpack_object id, const struct error *error) {
    struct writer refusal;
    writer_init(&refusal);
    request_write_refusal(&refusal, id, error);
    connection_send(connection, &refusal);
    writer_release(&refusal);
}

void request_refuse_unread(struct connection *connection, const uint8_t *message, size_t bytes,
                           const struct error *error) {
    enum { LIST_OF_FOUR = 0x94, LAST_FIXINT = 0x7f, UINT8 = 0xcc, UINT64 = 0xcf };
    const bool has_id = bytes > 2 && message[0] == LIST_OF_FOUR && message[1] == MESSAGE_REQUEST &&
                        (message[2] <= LAST_FIXINT || (message[2] >= UINT8 && message[2] <= UINT64));
    msgpack_unpacked id;
    msgpack_unpacked_init(&id); // as nil
    if (has_id)
        msgpack_unpack_next(&id, (const char *)message, bytes, &(size_t){2});
    refuse(connection, id.data, error);
    msgpack_unpacked_destroy(&id);
}

static bool find_method(struct request *request, msgpack_object_str name) {
    char text[NAME_SIZE];
    struct suggestion suggestion = {.text = spelling_escape(text, sizeof text, name.ptr, name.size)};
    for (request->method = 0; request->method < METHOD_COUNT; request->method++)
        if (strcmp(methods[request->method].name, text) == 0)
            return true;
    for (int k = 0; k < METHOD_COUNT; k++)
        suggestion_offer(&suggestion, methods[k].name);
    return FAIL(&request->error, ERROR_NOT_FOUND, "unknown method \"%s\"; did you mean \"%s\"?", text,
                suggestion.nearest);
}

static bool is_kind(const msgpack_object *message, enum message_kind kind, uint32_t size) {
    return message->type == MSGPACK_OBJECT_ARRAY && message->via.array.size == size &&
           message->via.array.ptr->type == MSGPACK_OBJECT_POSITIVE_INTEGER &&
           message->via.array.ptr->via.u64 == kind;
}

static bool read_message(struct request *request, const msgpack_object *message) {
    struct error *error = &request->error;
    request->wants_reply = !is_kind(message, MESSAGE_NOTIFICATION, 3);
    if (request->wants_reply && !is_kind(message, MESSAGE_REQUEST, 4))
        return FAIL(error, ERROR_INVALID, "a request must be [0, id, method, [arguments]]");
    const msgpack_object *parts = message->via.array.ptr + 1;
    if (request->wants_reply) {
        if (parts->type != MSGPACK_OBJECT_POSITIVE_INTEGER && parts->type != MSGPACK_OBJECT_NEGATIVE_INTEGER)
            return FAIL(error, ERROR_INVALID, "a request's id must be an integer");
        request->id = *parts++;
    }
    if (parts[0].type != MSGPACK_OBJECT_STR)
        return FAIL(error, ERROR_INVALID, "a method's name must be text");
    if (!find_method(request, parts[0].via.str))
        return false;
    if (parts[1].type != MSGPACK_OBJECT_ARRAY || parts[1].via.array.size > 1 ||
        (parts[1].via.array.size == 1 && parts[1].via.array.ptr->type != MSGPACK_OBJECT_MAP))
        return FAIL(error, ERROR_INVALID, "the arguments must be one map, inside a list");
    const msgpack_object none = {.type = MSGPACK_OBJECT_MAP};
    request->arguments =
        parse_map(&methods[request->method], parts[1].via.array.size ? parts[1].via.array.ptr : &none, error);
    return request->arguments != NULL;
}

static void shrink_share(struct request *request, size_t bytes) {
    budget_resize_passing(&request->connection->server->resources->budget, &request->passing_bytes,
                          MIN(bytes, request->passing_bytes), NULL);
}

static bool parse(struct request *request, struct runner *runner) {
    (void)runner;
    msgpack_unpacked message;
    msgpack_unpacked_init(&message);
    const bool ok =
        msgpack_unpack_next(&message, (const char *)request->message, request->message_bytes, NULL) > 0
            ? read_message(request, &message.data)
            : FAIL_OUT_OF_MEMORY(&request->error);
    msgpack_unpacked_destroy(&message);
    shrink_share(request, request->message_bytes + (ok ? request->arguments->bytes : 0));
    return ok;
}

static void dispatch(struct request *request, bool is_parsed) {
    struct connection *connection = request->connection;
    if (is_parsed && connection->server->is_stopping)
        is_parsed = FAIL(&request->error, ERROR_UNAVAILABLE, "the daemon is stopping");
    if (!is_parsed) {
        request_finish(request, false);
        return;
    }
    if (handlers_is_bulky(request->method)) {
        if (connection->bulky) {
            connection->next_bulky = request;
            request_hold(request);
            return;
        }
        connection->bulky = request;
    }
    write_reply_start(&request->reply, request->id);
    writer_text(&request->reply, NULL, NULL);
    handlers_call(request);
}

static void run_task(uv_work_t *task) {
    struct request *request = task->data;
    request->succeeded = request->work(request, NULL);
}

static void after_parsing(uv_work_t *task, int status) {
    (void)status;
    struct request *request = task->data;
    struct connection *connection = request->connection;
    connection->holder = NULL;
    dispatch(request, request->succeeded);
    connection_advance(connection);
}

static void after_task(uv_work_t *task, int status) {
    (void)status;
    struct request *request = task->data;
    if (request->succeeded && request->sequel)
        request->sequel(request);
    else
        request_finish(request, request->succeeded);
}

static void queue_task(struct request *request, request_work *work, uv_after_work_cb after) {
    request_hold(request);
    request->work = work;
    request->task.data = request;
    uv_queue_work(&request->connection->server->loop, &request->task, run_task, after);
}

void request_offload(struct request *request, request_work *work) {
    queue_task(request, work, after_task);
}

static void run_job(struct job *job, struct runner *runner) {
    struct request *request = OWNER_OF(job, struct request, job);
    request->succeeded = request->work(request, runner);
}

static void after_job(struct job *job) {
    struct request *request = OWNER_OF(job, struct request, job);
    if (job->is_dropped)
        error_set(&request->error, ERROR_UNAVAILABLE, "the world was ended before this call's turn");
    request_finish(request, request->succeeded && !job->is_dropped);
}

void request_post(struct request *request, request_work *work) {
    request->work = work;
    runner_post(request->entry->runner, &request->job);
}

void request_start(struct connection *connection, const uint8_t *message, size_t bytes,
                   size_t passing_bytes) {
    struct request *request = calloc(1, sizeof *request);
    if (!request) {
        budget_resize_passing(&connection->server->resources->budget, &passing_bytes, 0, NULL);
        request_refuse_unread(connection, message, bytes, &(struct error){ERROR_LIMIT, "out of memory", ""});
        return;
    }
    request->connection = connection;
    request->message = message;
    request->message_bytes = bytes;
    request->passing_bytes = passing_bytes;
    request->wants_reply = true;
    request->job = (struct job){
        .sender = connection->index, .is_abandoned = connection->is_gone, .run = run_job, .done = after_job};
    writer_init(&request->reply);
    LIST_INSERT_HEAD(&connection->requests, request, link);
    connection->request_count++;
    connection->request_bytes += bytes;
    if (bytes > PARSED_AT_ONCE_BYTES)
        queue_task(request, parse, after_parsing);
    else
        dispatch(request, parse(request, NULL));
}

static void start_next_bulky(struct connection *connection) {
    struct request *next = connection->next_bulky;
    connection->bulky = connection->next_bulky = NULL;
    if (next) {
        connection->holder = NULL;
        dispatch(next, true);
    }
}

void request_finish(struct request *request, bool succeeded) {
    struct connection *connection = request->connection;
    if (succeeded && request->reply.failed)
        succeeded =
            FAIL(&request->error, ERROR_LIMIT, "the call took effect, but there is no memory for its reply");
    if (request->wants_reply && succeeded)
        connection_send(connection, &request->reply);
    else if (request->wants_reply)
        refuse(connection, request->id, &request->error);
    LIST_REMOVE(request, link);
    connection->request_count--;
    connection->request_bytes -= request->message_bytes;
    if (connection->holder == request)
        connection->holder = NULL;
    if (connection->bulky == request)
        start_next_bulky(connection);
    value_release(request->arguments);
    shrink_share(request, 0);
    writer_release(&request->reply);
    free(request);
    connection_advance(connection);
}

void request_hold(struct request *request) {
    request->connection->holder = request;
}

void request_let_go(struct request *request) {
    request->connection->holder = NULL;
    connection_advance(request->connection);
}

double request_number(const struct request *request, const char *name) {
    const struct value *given = value_get(request->arguments, name);
    return given ? given->number : key_child(&methods[request->method], name)->fallback[0];
}
