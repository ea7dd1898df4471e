// Scenes, patches and arguments as trees. A value never changes once it is made, so trees share their
// branches, and any thread may hold one.
#pragma once

#include "proto/scene.h"

#include <stdatomic.h>
#include <stddef.h>

enum value_kind { VALUE_NULL, VALUE_BOOL, VALUE_NUMBER, VALUE_TEXT, VALUE_ARRAY, VALUE_LIST, VALUE_MAP };

struct member {
    const char *name; // NULL in a list
    struct value *value;
};

// Packed rows of float32 or uint32.
struct bulk {
    void *data;
    uint64_t revision;
    double largest; // magnitude among its numbers
    uint32_t columns;
    bool is_float;
    enum { FORM_BIN, FORM_LIST, FORM_NUMBER } form; // that the user wrote it in
};

struct value {
    _Atomic uint32_t references;
    enum value_kind kind;
    uint32_t count; // members of a list or a map; rows of an array; bytes of text, which may be binary
    size_t bytes;   // of memory, with all its branches
    union {
        double number; // also a bool's 0 or 1
        const char *text;
        struct bulk *bulk;
        struct member *members; // a map's are in the order of their names' bytes
    };
};

// These return NULL when memory runs out.
struct value *value_scalar(enum value_kind kind, double number);
struct value *value_text(const char *text, size_t length);
struct value *value_numbers(const double *numbers, uint32_t count); // at most 4; one alone is no list

// An array with a new revision, for the caller to fill.
struct value *value_array(uint32_t rows, uint32_t columns, bool is_float);

// A list or a map. It copies the names, and takes over the values even when it fails, as it does if any
// of them is NULL. A map's names must be in order.
struct value *value_collect(enum value_kind kind, const struct member *members, uint32_t count);

// These accept NULL.
struct value *value_retain(struct value *value);
void value_release(struct value *value);
void value_release_members(const struct member *members, uint32_t count);
bool value_equal(const struct value *a, const struct value *b);

// The index of a map's member, or -1. Here and below, a NULL map is an empty one.
int32_t value_find(const struct value *map, const char *name);

// NULL if the member is absent or null.
struct value *value_get(const struct value *map, const char *name);

// A member that is a number or a bool; 0 if absent.
double value_get_number(const struct value *map, const char *name);

// A new map with these members added or replaced, on the terms of value_collect().
struct value *value_with(const struct value *map, const char *name, struct value *value);
struct value *value_with_members(const struct value *map, const struct member *changes, uint32_t count);

// The bytes of an array's data.
size_t value_data_bytes(const struct value *array);

// An array as solvers see it, valid while the value is.
struct array value_view(const struct value *array);
