// Turns what a client sent into a value, checking each key by itself and expanding shorthands. What
// depends on several keys is checked when a whole scene is resolved.
#pragma once

#include "daemon/world/path.h"
#include "daemon/world/value.h"
#include "proto/key.h"

#include <msgpack.h>

// A method's arguments, or with `scene_key` a scene or a patch. Nulls in maps are kept. NULL on failure.
struct value *parse_map(const struct key *key, const msgpack_object *object, struct error *error);
