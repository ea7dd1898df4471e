#include "daemon/scene/tree/hint.h"

#include "proto/schema.h"
#include "proto/spelling.h"
#include "proto/text.h"

#include <stdio.h>
#include <string.h>

enum { LIST_SIZE = 320 };

__attribute__((format(printf, 2, 3))) static void format(char text[LIST_SIZE], const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    text_format(text, LIST_SIZE, pattern, arguments);
    va_end(arguments);
}

static void offer(struct suggestion *suggestion, char list[LIST_SIZE], const char *word) {
    const size_t used = strlen(list);
    snprintf(list + used, LIST_SIZE - used, "%s%s", used ? ", " : "", word);
    suggestion_offer(suggestion, word);
}

// "air.wind" becomes "air: {wind: ...}", cut to fit.
static const char *nested(char text[LIST_SIZE], const char *dotted) {
    const char *dot = strchr(dotted, '.');
    char inner[LIST_SIZE];
    if (dot)
        format(text, "%.*s: {%s}", (int)(dot - dotted), dotted, nested(inner, dot + 1));
    else
        format(text, "%s: ...", dotted);
    return text;
}

// The first map within `map` that has a key of this name, or NULL.
static const struct key *holder_of(const struct key *map, const char *name) {
    for (const struct key *member = map->members; member->name; member++)
        if (member->members && key_child(member, name))
            return member;
    return NULL;
}

bool hint_unknown_key(const struct key *map, const struct path *path, struct error *error) {
    const char *name = path->name;
    if (map->members == mesh_keys && strcmp(name, "file") == 0)
        return FAIL_AT(path, error, ERROR_INVALID,
                       "the daemon opens no file: send positions and triangles, or use simctl load");
    if ((strcmp(map->name, "skeleton") == 0 && strcmp(name, "file") == 0) ||
        (strcmp(map->name, "cloth") == 0 && strcmp(name, "pattern") == 0))
        return FAIL_AT(path, error, ERROR_INVALID,
                       "the daemon opens no file: send the arrays, or use simctl load");
    struct suggestion suggestion = {.text = name};
    char text[LIST_SIZE] = "";
    for (const struct key *member = map->members; member->name; member++)
        offer(&suggestion, text, member->name);
    if (!suggestion.nearest)
        return FAIL_AT(path, error, ERROR_INVALID, "%s takes no arguments", map->name);
    if (suggestion_is_near(&suggestion))
        return FAIL_AT(path, error, ERROR_INVALID, "unknown key \"%s\"; did you mean \"%s\"?", name,
                       suggestion.nearest);
    if (strchr(name, '.'))
        return FAIL_AT(path, error, ERROR_INVALID, "unknown key \"%s\"; nest the keys, as in %s", name,
                       nested(text, name));
    const struct key *holder = holder_of(map, name);
    if (holder)
        return FAIL_AT(path, error, ERROR_INVALID,
                       "unknown key \"%s\"; did you mean %s.%s, as in %s: {%s: ...}?", name, holder->name,
                       name, holder->name, name);
    return FAIL_AT(path, error, ERROR_INVALID, "unknown key \"%s\"; %s takes %s", name, map->name, text);
}

bool hint_unknown_choice(const struct key *key, const char *word, const struct path *path,
                         struct error *error) {
    struct suggestion suggestion = {.text = word};
    char list[LIST_SIZE] = "";
    for (size_t k = 0; key_choice(key, k); k++)
        offer(&suggestion, list, key_choice(key, k));
    if (!suggestion_is_near(&suggestion))
        return FAIL_AT(path, error, ERROR_INVALID, "%s must be one of %s, not \"%s\"", key->name, list, word);
    return FAIL_AT(path, error, ERROR_INVALID, "%s must be one of %s, not \"%s\"; did you mean \"%s\"?",
                   key->name, list, word, suggestion.nearest);
}
