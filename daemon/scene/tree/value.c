#include "daemon/scene/tree/value.h"

#include "daemon/revision.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

// What a value points to follows it, in the same allocation.
static struct value *allocate(enum value_kind kind, uint32_t count, size_t extra_bytes) {
    struct value *value = malloc(sizeof *value + extra_bytes);
    if (value)
        *value = (struct value){.references = 1, kind, count, .bytes = sizeof *value + extra_bytes};
    return value;
}

static bool has_members(const struct value *value) {
    return value->kind == VALUE_LIST || value->kind == VALUE_MAP;
}

struct value *value_scalar(enum value_kind kind, double number) {
    struct value *value = allocate(kind, 0, 0);
    if (value)
        value->number = number;
    return value;
}

struct value *value_text(const char *text, size_t length) {
    struct value *value = allocate(VALUE_TEXT, (uint32_t)length, length + 1);
    if (!value)
        return NULL;
    char *copy = memcpy(value + 1, text, length);
    copy[length] = '\0';
    value->text = copy;
    return value;
}

struct value *value_numbers(const double *numbers, uint32_t count) {
    struct member items[4];
    assert(count >= 1 && count <= 4);
    for (uint32_t k = 0; k < count; k++)
        items[k] = (struct member){NULL, value_scalar(VALUE_NUMBER, numbers[k])};
    return count == 1 ? items[0].value : value_collect(VALUE_LIST, items, count);
}

struct value *value_array(uint32_t rows, uint32_t columns, bool is_float) {
    struct value *value = allocate(VALUE_ARRAY, rows, sizeof(struct bulk) + sizeof(float) * rows * columns);
    if (!value)
        return NULL;
    value->bulk = (struct bulk *)(value + 1);
    *value->bulk = (struct bulk){value->bulk + 1, revision_next(), .columns = columns, .is_float = is_float};
    return value;
}

struct value *value_collect(enum value_kind kind, const struct member *members, uint32_t count) {
    size_t extra_bytes = count * sizeof *members;
    bool is_whole = true;
    for (uint32_t k = 0; k < count; k++) {
        extra_bytes += members[k].name ? strlen(members[k].name) + 1 : 0;
        is_whole = is_whole && members[k].value;
    }
    struct value *value = is_whole ? allocate(kind, count, extra_bytes) : NULL;
    if (!value) {
        value_release_members(members, count);
        return NULL;
    }
    value->members = (struct member *)(value + 1);
    char *names = (char *)(value->members + count);
    for (uint32_t k = 0; k < count; k++) {
        value->members[k] = (struct member){members[k].name ? names : NULL, members[k].value};
        value->bytes += members[k].value->bytes;
        if (members[k].name)
            names = stpcpy(names, members[k].name) + 1;
    }
    return value;
}

struct value *value_retain(struct value *value) {
    if (value)
        atomic_fetch_add_explicit(&value->references, 1, memory_order_relaxed);
    return value;
}

void value_release(struct value *value) {
    if (!value || atomic_fetch_sub_explicit(&value->references, 1, memory_order_acq_rel) > 1)
        return;
    if (has_members(value))
        value_release_members(value->members, value->count);
    free(value);
}

void value_release_members(const struct member *members, uint32_t count) {
    for (uint32_t k = 0; k < count; k++)
        value_release(members[k].value);
}

bool value_equal(const struct value *a, const struct value *b) {
    if (a == b)
        return true;
    if (!a || !b || a->kind != b->kind || a->count != b->count)
        return false;
    if (a->kind == VALUE_TEXT)
        return strcmp(a->text, b->text) == 0;
    if (a->kind == VALUE_ARRAY)
        return a->bytes == b->bytes && memcmp(a->bulk->data, b->bulk->data, value_data_bytes(a)) == 0;
    if (!has_members(a))
        return a->number == b->number;
    for (uint32_t k = 0; k < a->count; k++) {
        const struct member *left = &a->members[k], *right = &b->members[k];
        if ((left->name && strcmp(left->name, right->name) != 0) || !value_equal(left->value, right->value))
            return false;
    }
    return true;
}

static int compare_name(const void *name, const void *member) {
    return strcmp(name, ((const struct member *)member)->name);
}

int32_t value_find(const struct value *map, const char *name) {
    if (!map)
        return -1;
    const struct member *found = bsearch(name, map->members, map->count, sizeof *found, compare_name);
    return found ? (int32_t)(found - map->members) : -1;
}

struct value *value_get(const struct value *map, const char *name) {
    const int32_t index = value_find(map, name);
    return index < 0 || map->members[index].value->kind == VALUE_NULL ? NULL : map->members[index].value;
}

double value_get_number(const struct value *map, const char *name) {
    const struct value *value = value_get(map, name);
    return value ? value->number : 0;
}

struct value *value_with_members(const struct value *map, const struct member *changes,
                                 uint32_t change_count) {
    const uint32_t old_count = map ? map->count : 0;
    struct member *members = malloc((old_count + change_count) * sizeof *members + 1);
    if (!members) {
        value_release_members(changes, change_count);
        return NULL;
    }
    uint32_t count = 0;
    for (uint32_t kept = 0, given = 0; kept < old_count || given < change_count; count++) {
        const int order = kept == old_count       ? 1
                          : given == change_count ? -1
                                                  : strcmp(map->members[kept].name, changes[given].name);
        members[count] = order < 0 ? map->members[kept] : changes[given++];
        if (order < 0)
            value_retain(members[count].value);
        kept += order <= 0;
    }
    struct value *changed = value_collect(VALUE_MAP, members, count);
    free(members);
    return changed;
}

struct value *value_with(const struct value *map, const char *name, struct value *value) {
    return value_with_members(map, &(struct member){name, value}, 1);
}

size_t value_data_bytes(const struct value *array) {
    return sizeof(float) * array->count * array->bulk->columns;
}

struct array value_view(const struct value *array) {
    return (struct array){array->bulk->data, array->count, array->bulk->revision};
}
