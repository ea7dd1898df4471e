// Moves snapshots between the daemon and a descriptor, a part at a time.
#include "client/lib/connection.h"
#include "client/lib/failure.h"
#include "proto/limits.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

enum { COUNT_SIZE = 24 };

static bool write_part(int descriptor, const struct simd_value *part, struct simd_error *error) {
    const char *data = simd_binary(part);
    if (!data || simd_count(part) == 0)
        return FAILURE(error, ERROR_INTERNAL, "the daemon sent an empty part of the snapshot");
    for (size_t at = 0; at < simd_count(part);) {
        const ssize_t written = TEMP_FAILURE_RETRY(write(descriptor, data + at, simd_count(part) - at));
        if (written < 0)
            return FAILURE(error, ERROR_UNAVAILABLE, "cannot write the snapshot: %m");
        at += (size_t)written;
    }
    return true;
}

bool simd_save(struct simd_client *client, const char *world, int descriptor, struct simd_error *error) {
    bool ok = true;
    for (uint64_t offset = 0, total = 1; ok && offset < total;) {
        char arguments[sizeof "offset: " + COUNT_SIZE];
        snprintf(arguments, sizeof arguments, "offset: %" PRIu64, offset);
        struct simd_message *reply = simd_call(client, "world.save", world, arguments, error);
        if (!reply)
            return false;
        ok = write_part(descriptor, simd_get(reply->value, "data"), error);
        offset += simd_count(simd_get(reply->value, "data"));
        total = (uint64_t)simd_integer(simd_get(reply->value, "bytes"));
        simd_message_free(reply);
    }
    return ok;
}

// Fills the buffer, unless the input ends first.
static bool read_part(int descriptor, char *buffer, size_t *bytes, struct simd_error *error) {
    ssize_t got = 1;
    for (*bytes = 0; got > 0 && *bytes < MAX_SNAPSHOT_PART_BYTES; *bytes += (size_t)got)
        if ((got = TEMP_FAILURE_RETRY(read(descriptor, buffer + *bytes, MAX_SNAPSHOT_PART_BYTES - *bytes))) <
            0)
            return FAILURE(error, ERROR_UNAVAILABLE, "cannot read the snapshot: %m");
    return true;
}

static struct simd_message *send_parts(struct simd_client *client, int descriptor, struct document *document,
                                       struct node arguments, char *buffer, struct simd_error *error) {
    for (uint64_t offset = 0;; offset += MAX_SNAPSHOT_PART_BYTES) {
        struct node data = {.kind = NODE_BINARY, .bytes = buffer}, part = arguments;
        if (!read_part(descriptor, buffer, &data.count, error))
            return NULL;
        const bool has_more = data.count == MAX_SNAPSHOT_PART_BYTES;
        char count[COUNT_SIZE];
        snprintf(count, sizeof count, "%" PRIu64, offset);
        if (!document_set(document, &part, "data", data, error) ||
            !document_set(document, &part, "offset", node_scalar(NODE_PLAIN, count), error) ||
            !document_set(document, &part, "more", node_scalar(NODE_PLAIN, has_more ? "true" : "false"),
                          error))
            return NULL;
        struct simd_message *reply =
            simd_await(client, connection_send(client, "world.restore", &part, error), -1, error);
        if (!reply || !has_more)
            return reply;
        simd_message_free(reply);
    }
}

struct simd_message *simd_restore(struct simd_client *client, int descriptor, const char *world,
                                  const char *arguments, struct simd_error *error) {
    struct document document = {0};
    struct node map;
    char *buffer = malloc(MAX_SNAPSHOT_PART_BYTES);
    const bool is_ready = (buffer || FAILURE_OUT_OF_MEMORY(error)) &&
                          connection_parse_arguments(&document, arguments, "name", world, &map, error);
    struct simd_message *info =
        is_ready ? send_parts(client, descriptor, &document, map, buffer, error) : NULL;
    document_destroy(&document);
    free(buffer);
    return info;
}
