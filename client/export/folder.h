// The folder of one bake. It lists each file before making it, so that a later bake can replace exactly
// those.
#pragma once

#include "client/lib/client.h"

#include <limits.h>
#include <stdio.h>

#define FOLDER_LOG_NAME "frames.jsonl"

struct folder {
    const char *path;
    FILE *list; // locked while the bake lasts
};

// Makes the folder and its parents. False on failure, as when it holds an earlier bake and `replace` is not
// set, or files that could be taken for part of this one. Close it either way.
bool folder_open(struct folder *folder, const char *path, bool replace, struct simd_error *error);
void folder_close(struct folder *folder);

// The path of a file in the folder. False if the name cannot be one.
bool folder_path(const struct folder *folder, const char *name, char path[PATH_MAX],
                 struct simd_error *error);

// The same for a file that is about to be made. False also if it exists.
bool folder_claim(struct folder *folder, const char *name, char path[PATH_MAX], struct simd_error *error);
