#include "client/lib/vector.h"

#include <stdlib.h>
#include <string.h>

void *vector_extend(struct vector *vector, size_t item_bytes, size_t count) {
    const size_t needed = vector->count + count;
    if (needed > vector->capacity || !vector->items) {
        const size_t doubled = 2 * vector->capacity + 4;
        const size_t capacity = needed > doubled ? needed : doubled;
        void *items = reallocarray(vector->items, capacity, item_bytes);
        if (!items)
            return NULL;
        vector->items = items;
        vector->capacity = capacity;
    }
    void *first = (char *)vector->items + vector->count * item_bytes;
    vector->count = needed;
    return first;
}

bool vector_append(struct vector *vector, const void *items, size_t item_bytes, size_t count) {
    if (count == 0)
        return true;
    void *room = vector_extend(vector, item_bytes, count);
    if (room)
        memcpy(room, items, item_bytes * count);
    return room != NULL;
}
