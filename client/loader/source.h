// The scene loader: a scene, a patch or a call's arguments as the user wrote them, with each `file` replaced
// by that file's arrays. The daemon opens no files, so every client that takes them comes through here.
#pragma once

#include "client/lib/document.h"

struct source {
    struct document document;
    struct node root; // a map
    const char *name; // for errors
    const char *path; // of the file, which mesh files are relative to; NULL for the working folder
};

// Each fills an all-zero source, and is false on failure. Destroy it either way. A path of "-" is standard
// input. The path or name must outlast the source.
bool source_read(struct source *source, const char *path, struct simd_error *error);
bool source_parse(struct source *source, const char *name, const char *text, struct simd_error *error);

// The same for a mesh file, which is never standard input. The root is what `{file: PATH}` becomes in a
// scene.
bool source_read_mesh(struct source *source, const char *path, struct simd_error *error);

void source_destroy(struct source *source);

// Puts the file and line before the message of the daemon's refusal, where its key stands in the source.
// `argument` is the name that the source was sent under, or NULL.
void source_locate(const struct source *source, const char *argument, struct simd_error *error);
