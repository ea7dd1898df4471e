// A glTF 2.0 file, as text or as GLB: its JSON, and the bytes of its buffer views. Buffers are read, and
// compressed views decoded, only when they are asked for.
#pragma once

#include "client/lib/client.h"
#include "client/lib/vector.h"

#include <jansson.h>

struct span {
    const uint8_t *data;
    size_t bytes;
};

struct gltf {
    const char *path;
    json_t *root;
    struct span chunk;              // a GLB's own buffer
    struct vector *buffers, *views; // by index; empty until they are loaded or decoded
    struct simd_error *error;       // filled by each function here that fails
};

// `bytes` must outlast it. Close it even on failure.
bool gltf_open(struct gltf *gltf, const char *path, const char *bytes, size_t count,
               struct simd_error *error);
void gltf_close(struct gltf *gltf);

// An object in a top-level list such as "accessors". NULL on failure.
json_t *gltf_item(const struct gltf *gltf, const char *list, const json_t *index);

// A member that is a count, an offset or a code; `fallback` if it is absent. One that is none of those comes
// out as GLTF_BAD_SIZE, which passes no test of bounds.
#define GLTF_BAD_SIZE ((size_t)1 << 33)
size_t gltf_size(const json_t *object, const char *key, size_t fallback);

// Overwrites `numbers` with a member that is a list of `count`, if there is one.
bool gltf_numbers(const struct gltf *gltf, const json_t *object, const char *key, double *numbers,
                  size_t count);

// NULL if the object does not use that extension.
json_t *gltf_extension(const json_t *object, const char *name);

// The bytes of the view that an object's `bufferView` names.
bool gltf_view(struct gltf *gltf, const json_t *object, struct span *span);
