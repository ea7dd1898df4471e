// A glTF file's arrays as plain numbers, whether they are stored quantised, interleaved, sparse or
// compressed.
#pragma once

#include "client/loader/gltf/document.h"

// Starts zeroed. Free `values`, even after a failure.
struct table {
    double *values;
    size_t rows, columns;
    bool is_quantised; // it was stored as whole numbers
};

// The accessor with this index, which must have that many columns unless that is 0.
bool gltf_read(struct gltf *gltf, const json_t *index, size_t columns, struct table *table);

// One draw call of a mesh.
struct primitive {
    struct gltf *gltf;
    const json_t *json;
    struct draco_mesh *draco; // NULL unless it is compressed so
};

// Close it even on failure.
bool primitive_open(struct primitive *primitive, struct gltf *gltf, const json_t *json);
void primitive_close(struct primitive *primitive);

// These leave the table empty if the primitive has no such array.
bool primitive_attribute(const struct primitive *primitive, const char *name, size_t columns,
                         struct table *table);
bool primitive_indices(const struct primitive *primitive, struct table *table);
