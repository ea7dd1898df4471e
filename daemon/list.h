// Arrays on the heap.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

// Points `pointer` at `count` zeroed items. False when memory runs out.
#define NEW(pointer, count) \
    (((pointer) = calloc((size_t)(count) + ((count) == 0), sizeof *(pointer))) != NULL)

// Gives such an array room for `count` items, of which new ones are not zeroed. False when memory runs
// out, with the array as it was.
#define RESIZE(pointer, count) list_resize(&(pointer), (size_t)(count) + ((count) == 0), sizeof *(pointer))

// The struct that a member belongs to.
#define OWNER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

#define SWAP(a, b)                   \
    do {                             \
        __typeof__(a) swapped = (a); \
        (a) = (b);                   \
        (b) = swapped;               \
    } while (0)

// A growing array. It keeps its room when `count` is set back to 0; free `items` when done with it.
#define LIST(type)          \
    struct {                \
        type *items;        \
        size_t count, room; \
    }

// Makes room for `wanted` items in all. False when memory runs out, with the list as it was.
#define LIST_RESERVE(list, wanted) \
    ((wanted) <= (list)->room || list_grow(&(list)->items, &(list)->room, wanted, sizeof *(list)->items))

#define LIST_APPEND(list, ...) \
    (LIST_RESERVE(list, (list)->count + 1) && ((list)->items[(list)->count] = (__VA_ARGS__), ++(list)->count))

bool list_resize(void *items_pointer, size_t count, size_t item_bytes);
bool list_grow(void *items_pointer, size_t *room, size_t wanted, size_t item_bytes);
