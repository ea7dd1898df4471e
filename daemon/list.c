#include "daemon/list.h"

#include <string.h>

bool list_grow(void *items_pointer, size_t *room, size_t wanted, size_t item_bytes) {
    void *items;
    memcpy(&items, items_pointer, sizeof items);
    const size_t larger = wanted + wanted / 2 + 16;
    items = reallocarray(items, larger, item_bytes);
    if (!items)
        return false;
    memcpy(items_pointer, &items, sizeof items);
    *room = larger;
    return true;
}
