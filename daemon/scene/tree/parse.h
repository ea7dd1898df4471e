// Turns what a client sent into a value, checking each key by itself and expanding shorthands. What
// depends on several keys is checked when a whole scene is resolved.
#pragma once

#include "daemon/scene/tree/path.h"
#include "daemon/scene/tree/value.h"
#include "daemon/scene/tree/writer.h"
#include "proto/key.h"

// A method's arguments, or with `scene_key` a scene or a patch. Nulls in maps are kept. NULL on failure.
struct value *parse_map(const struct key *key, const msgpack_object *object, struct error *error);

// Stored bytes that are yet to be read.
struct packed {
    const char *data;
    size_t bytes;
};

// The same for the map that `packed` starts with, which it takes off.
struct value *parse_packed(const struct key *key, struct packed *packed, struct error *error);
