#include "daemon/list.h"

#include <string.h>

bool list_resize(void *items_pointer, size_t count, size_t item_bytes) {
    void *items;
    memcpy(&items, items_pointer, sizeof items);
    items = reallocarray(items, count, item_bytes);
    if (items)
        memcpy(items_pointer, &items, sizeof items);
    return items != NULL;
}

bool list_grow(void *items_pointer, size_t *room, size_t wanted, size_t item_bytes) {
    const size_t larger = wanted + wanted / 2 + 16;
    if (!list_resize(items_pointer, larger, item_bytes))
        return false;
    *room = larger;
    return true;
}
