// Results as people read them, on standard output.
#pragma once

#include "client/lib/client.h"

// A new world's name. Its warnings go to standard error.
void show_created(const struct simd_value *info);

// A world's warnings, on standard error, except one that the message `failure` holds, as it does a fault.
void show_warnings(const struct simd_value *info, const char *failure);

// Text, and spaces to fill this many columns.
void show_padded(const char *text, int columns);

// The columns that the longest name in a list of world.info results needs, or the heading NAME.
int show_name_columns(const struct simd_value *list);

// A table, from a list of world.info results.
void show_worlds(const struct simd_value *list);

// A map, a key to a line.
void show_outline(const struct simd_value *map);

void show_json(const struct simd_value *value);
