// A file that appears whole or not at all: it is written beside its place and then renamed.
#pragma once

#include "client/lib/client.h"

#include <stdio.h>

struct output {
    FILE *stream;
    const char *name;
    char *path, *temporary; // NULL if the stream leads straight to a descriptor, a pipe or a device
};

// Whether the name stands for standard output, as "-" and /dev/stdout do.
bool output_is_standard(const char *name);

// A name that stands for an open descriptor, such as /dev/fd/3, writes through it and replaces nothing. False
// on failure.
bool output_open(struct output *output, const char *name, struct simd_error *error);

// Puts the file in its place if `keep` and every write worked. False otherwise, and then a file that was
// there is untouched; the error is set only if a write failed.
bool output_close(struct output *output, bool keep, struct simd_error *error);
