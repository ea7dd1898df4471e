// Numbers in text, whatever the program's locale.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Reads all of `text` as a decimal such as -1, .5 or 1e-3. What follows it must not look like more of the
// number. False if it is anything else.
bool number_read(const char *text, size_t bytes, double *number);
