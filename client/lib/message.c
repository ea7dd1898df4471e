#include "client/lib/message.h"

#include "client/lib/failure.h"

#include <stdio.h>

enum { RPC_REPLY = 1, RPC_NOTIFICATION = 2 };

bool message_terminate_strings(msgpack_zone *zone, msgpack_object *object) {
    bool done = true;
    if (object->type == MSGPACK_OBJECT_STR) {
        const size_t bytes = object->via.str.size;
        char *copy = msgpack_zone_malloc_no_align(zone, bytes + 1);
        if (!copy)
            return false;
        if (bytes)
            memcpy(copy, object->via.str.ptr, bytes);
        copy[bytes] = '\0';
        object->via.str.ptr = copy;
    } else if (object->type == MSGPACK_OBJECT_ARRAY) {
        for (uint32_t i = 0; done && i < object->via.array.size; i++)
            done = message_terminate_strings(zone, &object->via.array.ptr[i]);
    } else if (object->type == MSGPACK_OBJECT_MAP) {
        for (uint32_t i = 0; done && i < object->via.map.size; i++)
            done = message_terminate_strings(zone, &object->via.map.ptr[i].key) &&
                   message_terminate_strings(zone, &object->via.map.ptr[i].val);
    }
    return done;
}

static void take_refusal(struct message *message, const struct simd_value *refusal) {
    struct simd_error *error = &message->error;
    failure_set(error, ERROR_INTERNAL, "%s", simd_text(simd_get(refusal, "message")));
    snprintf(error->code, sizeof error->code, "%s", simd_text(simd_get(refusal, "code")));
    snprintf(error->path, sizeof error->path, "%s", simd_text(simd_get(refusal, "path")));
    message->public.error = error;
}

static bool interpret(struct message *message, struct simd_error *error) {
    if (!message_terminate_strings(message->unpacked.zone, &message->unpacked.data))
        return FAILURE_OUT_OF_MEMORY(error);
    const struct simd_value *parts = (const struct simd_value *)&message->unpacked.data;
    const int64_t kind = simd_integer(simd_item(parts, 0));
    if (kind == RPC_NOTIFICATION && simd_count(parts) == 3) {
        message->public.method = simd_text(simd_item(parts, 1));
        message->public.value = simd_item(simd_item(parts, 2), 0);
        return true;
    }
    if (kind != RPC_REPLY || simd_count(parts) != 4)
        return FAILURE(error, ERROR_UNAVAILABLE, "the other end does not speak MessagePack-RPC");
    message->public.id = (uint32_t)simd_integer(simd_item(parts, 1));
    message->public.value = simd_item(parts, 3);
    if (simd_type_of(simd_item(parts, 2)) != SIMD_NIL)
        take_refusal(message, simd_item(parts, 2));
    return true;
}

struct message *message_create(msgpack_unpacked *unpacked, struct simd_error *error) {
    struct message *message = calloc(1, sizeof *message);
    if (!message) {
        msgpack_unpacked_destroy(unpacked);
        (void)FAILURE_OUT_OF_MEMORY(error);
        return NULL;
    }
    message->unpacked = *unpacked;
    if (interpret(message, error))
        return message;
    simd_message_free(&message->public);
    return NULL;
}

static bool is_change(const struct message *message) {
    return message->public.method && strcmp(message->public.method, "world.changed") == 0;
}

static const char *text_at(const struct message *message, const char *key) {
    return simd_text(simd_get(message->public.value, key));
}

bool message_supersedes(const struct message *later, const struct message *earlier) {
    return is_change(later) && is_change(earlier) &&
           strcmp(text_at(later, "world"), text_at(earlier, "world")) == 0 &&
           strcmp(text_at(earlier, "state"), "destroyed") != 0;
}

void simd_message_free(struct simd_message *public) {
    if (!public)
        return;
    struct message *message = (struct message *)public;
    msgpack_unpacked_destroy(&message->unpacked);
    free(message);
}
