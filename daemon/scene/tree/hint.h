// Refusals of a word that the schema does not know, each with the most helpful guess at what was meant.
#pragma once

#include "daemon/scene/tree/path.h"
#include "proto/key.h"

// The last name of `path` is no member of `map`. Always false.
bool hint_unknown_key(const struct key *map, const struct path *path, struct error *error);

// `word` is none of the key's choices. Always false.
bool hint_unknown_choice(const struct key *key, const char *word, const struct path *path,
                         struct error *error);
