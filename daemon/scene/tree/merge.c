#include "daemon/scene/tree/merge.h"

#include "proto/schema.h"

#include <stdlib.h>
#include <string.h>

static struct value *merge_map(const struct key *key, bool may_ramp, const struct value *map,
                               const struct value *patch);

static struct value *merge_value(const struct key *key, bool may_ramp, struct value *old,
                                 struct value *patch) {
    may_ramp &= key->change == CHANGE_RAMP;
    if (patch->kind == VALUE_MAP)
        return merge_map(key, may_ramp, old, patch);
    // Repeating an array keeps its revision, so nothing is built again. Writing a key that can ramp must
    // leave a new value, because that is what ends its ramp.
    return value_retain(!may_ramp && value_equal(old, patch) ? old : patch);
}

static bool gives_one_of(const struct key *key, const struct value *patch) {
    for (const struct key *member = key->members; member && member->name; member++)
        if (member->one_of && value_get(patch, member->name))
            return true;
    return false;
}

static struct value *merge_map(const struct key *key, bool may_ramp, const struct value *map,
                               const struct value *patch) {
    const uint32_t old_count = map ? map->count : 0;
    struct member *members = malloc((old_count + patch->count + 1) * sizeof *members);
    if (!members)
        return NULL;
    const bool replaces_one_of = gives_one_of(key, patch);
    uint32_t count = 0;
    for (uint32_t kept = 0, given = 0; kept < old_count || given < patch->count;) {
        const int order = kept == old_count ? 1
                          : given == patch->count
                              ? -1
                              : strcmp(map->members[kept].name, patch->members[given].name);
        const struct member old = order <= 0 ? map->members[kept++] : (struct member){0};
        if (order < 0) {
            if (!replaces_one_of || !key_child(key, old.name)->one_of)
                members[count++] = (struct member){old.name, value_retain(old.value)};
            continue;
        }
        const struct member change = patch->members[given++];
        if (change.value->kind != VALUE_NULL && !key_child(key, change.name)->acts_once)
            members[count++] = (struct member){
                change.name, merge_value(key_child(key, change.name), may_ramp, old.value, change.value)};
    }
    struct value *merged = value_collect(VALUE_MAP, members, count);
    free(members);
    return merged;
}

struct value *merge_patch(const struct value *tree, const struct value *patch) {
    return merge_map(&scene_key, true, tree, patch);
}
