// A struct simd_value is a msgpack_object whose strings are terminated.
#include "client/lib/client.h"

#include <math.h>
#include <msgpack.h>

static const msgpack_object_union *content(const struct simd_value *value) {
    return &((const msgpack_object *)value)->via;
}

enum simd_type simd_type_of(const struct simd_value *value) {
    switch (value ? ((const msgpack_object *)value)->type : MSGPACK_OBJECT_NIL) {
    case MSGPACK_OBJECT_BOOLEAN:
        return SIMD_BOOL;
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        return SIMD_INTEGER;
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64:
        return SIMD_REAL;
    case MSGPACK_OBJECT_STR:
        return SIMD_TEXT;
    case MSGPACK_OBJECT_BIN:
        return SIMD_BINARY;
    case MSGPACK_OBJECT_ARRAY:
        return SIMD_LIST;
    case MSGPACK_OBJECT_MAP:
        return SIMD_MAP;
    default:
        return SIMD_NIL;
    }
}

size_t simd_count(const struct simd_value *value) {
    switch (simd_type_of(value)) {
    case SIMD_TEXT:
        return content(value)->str.size;
    case SIMD_BINARY:
        return content(value)->bin.size;
    case SIMD_LIST:
        return content(value)->array.size;
    case SIMD_MAP:
        return content(value)->map.size;
    default:
        return 0;
    }
}

const struct simd_value *simd_item(const struct simd_value *value, size_t index) {
    if (index >= simd_count(value))
        return NULL;
    if (simd_type_of(value) == SIMD_LIST)
        return (const struct simd_value *)&content(value)->array.ptr[index];
    if (simd_type_of(value) == SIMD_MAP)
        return (const struct simd_value *)&content(value)->map.ptr[index].val;
    return NULL;
}

const char *simd_key(const struct simd_value *map, size_t index) {
    if (simd_type_of(map) != SIMD_MAP || index >= simd_count(map))
        return NULL;
    return simd_text((const struct simd_value *)&content(map)->map.ptr[index].key);
}

const struct simd_value *simd_get(const struct simd_value *map, const char *key) {
    const char *candidate;
    for (size_t i = 0; (candidate = simd_key(map, i)); i++)
        if (strcmp(candidate, key) == 0)
            return simd_item(map, i);
    return NULL;
}

bool simd_bool(const struct simd_value *value) {
    return simd_type_of(value) == SIMD_BOOL && content(value)->boolean;
}

int64_t simd_integer(const struct simd_value *value) {
    return simd_type_of(value) == SIMD_INTEGER ? content(value)->i64 : 0;
}

double simd_number(const struct simd_value *value) {
    if (simd_type_of(value) == SIMD_INTEGER)
        return (double)content(value)->i64;
    return simd_type_of(value) == SIMD_REAL ? content(value)->f64 : NAN;
}

const char *simd_text(const struct simd_value *value) {
    return simd_type_of(value) == SIMD_TEXT ? content(value)->str.ptr : "";
}

const void *simd_binary(const struct simd_value *value) {
    return simd_type_of(value) == SIMD_BINARY ? content(value)->bin.ptr : NULL;
}
