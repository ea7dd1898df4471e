// Replies and notifications as they come off the socket.
#pragma once

#include "client/lib/client.h"

#include <msgpack.h>
#include <sys/queue.h>

struct message {
    struct simd_message public;
    TAILQ_ENTRY(message) link;
    msgpack_unpacked unpacked;
    struct simd_error error;
};

// Takes over `unpacked`. NULL if it is not a MessagePack-RPC reply or notification, or memory ran out.
struct message *message_create(msgpack_unpacked *unpacked, struct simd_error *error);

// Whether `later` makes `earlier` needless: both tell of a change to one world. A world's end is always news,
// since a later world may have its name.
bool message_supersedes(const struct message *later, const struct message *earlier);

// Makes an object a struct simd_value. MessagePack's strings have no terminator, so each is copied to gain
// one. False if memory ran out.
bool message_terminate_strings(msgpack_zone *zone, msgpack_object *object);
