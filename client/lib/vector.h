// A growing array of items of one size. All zero is empty; free `items` when done.
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct vector {
    void *items;
    size_t count, capacity;
};

// Adds `count` items, not initialised, and returns the first. NULL if memory ran out.
void *vector_extend(struct vector *vector, size_t item_bytes, size_t count);

// Adds one item, given as its type and its initialiser. False if memory ran out.
#define VECTOR_PUSH(vector, type, ...) vector_append(vector, &(type){__VA_ARGS__}, sizeof(type), 1)

bool vector_append(struct vector *vector, const void *items, size_t item_bytes, size_t count);
