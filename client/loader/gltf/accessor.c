#include "client/loader/gltf/accessor.h"

#include "client/lib/failure.h"
#include "client/loader/base/scalar.h"
#include "client/loader/gltf/draco.h"
#include "proto/limits.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NUMBERS = 4 * MAX_TRIANGLES };

static bool scalar_of(const struct gltf *gltf, const json_t *object, enum scalar *scalar) {
    enum { GL_BYTE = 5120, GL_FLOAT = 5126 }; // those between are in the order of enum scalar
    const size_t code = gltf_size(object, "componentType", 0);
    *scalar = (enum scalar)(code - GL_BYTE);
    return (code >= GL_BYTE && code <= GL_FLOAT) ||
           FAILURE(gltf->error, ERROR_INVALID, "its `componentType` is unknown");
}

// 0 for the small matrices, which nothing here uses.
static size_t columns_of(const json_t *accessor) {
    static const char *const types[] = {[1] = "SCALAR", "VEC2", "VEC3", "VEC4", [16] = "MAT4"};
    const char *type = json_string_value(json_object_get(accessor, "type")) ?: "";
    for (size_t columns = 1; columns < sizeof types / sizeof *types; columns++)
        if (types[columns] && strcmp(types[columns], type) == 0)
            return columns;
    return 0;
}

static bool allocate(const struct gltf *gltf, struct table *table, size_t rows, size_t columns) {
    if (rows * columns > MAX_NUMBERS)
        return FAILURE(gltf->error, ERROR_LIMIT, "an array has more than %d numbers", MAX_NUMBERS);
    *table = (struct table){calloc(rows * columns + 1, sizeof(double)), rows, columns, false};
    return table->values || FAILURE_OUT_OF_MEMORY(gltf->error);
}

// Fills a table from the view that `source` names.
static bool fill(struct gltf *gltf, const json_t *source, enum scalar scalar, struct table *table) {
    struct span view;
    if (!gltf_view(gltf, source, &view))
        return false;
    const json_t *definition = gltf_item(gltf, "bufferViews", json_object_get(source, "bufferView"));
    const size_t bytes = scalar_bytes(scalar), row_bytes = table->columns * bytes;
    const size_t stride = gltf_size(definition, "byteStride", 0) ?: row_bytes;
    const size_t offset = gltf_size(source, "byteOffset", 0);
    if (table->rows > 0 && offset + (table->rows - 1) * stride + row_bytes > view.bytes)
        return FAILURE(gltf->error, ERROR_INVALID, "it reaches past the end of its buffer view");
    for (size_t row = 0; row < table->rows; row++)
        for (size_t column = 0; column < table->columns; column++)
            table->values[row * table->columns + column] =
                scalar_read(scalar, view.data + offset + row * stride + column * bytes, false);
    return true;
}

static bool scatter(const struct gltf *gltf, const struct table *places, const struct table *rows,
                    struct table *table) {
    for (size_t k = 0; k < places->rows; k++) {
        if (!(places->values[k] >= 0 && places->values[k] < (double)table->rows))
            return FAILURE(gltf->error, ERROR_INVALID, "a sparse index is out of range");
        memcpy(table->values + (size_t)places->values[k] * table->columns, rows->values + k * table->columns,
               table->columns * sizeof(double));
    }
    return true;
}

static bool apply_sparse(struct gltf *gltf, const json_t *sparse, enum scalar scalar, struct table *table) {
    const json_t *indices = json_object_get(sparse, "indices");
    const size_t count = gltf_size(sparse, "count", 0);
    struct table places = {0}, rows = {0};
    enum scalar index_scalar;
    const bool ok =
        scalar_of(gltf, indices, &index_scalar) && allocate(gltf, &places, count, 1) &&
        allocate(gltf, &rows, count, table->columns) && fill(gltf, indices, index_scalar, &places) &&
        fill(gltf, json_object_get(sparse, "values"), scalar, &rows) && scatter(gltf, &places, &rows, table);
    free(places.values);
    free(rows.values);
    return ok;
}

static bool fill_from_draco(const struct primitive *primitive, size_t id, struct table *table) {
    return draco_read_attribute(primitive->draco, id, table->columns, table->values) ||
           FAILURE(primitive->gltf->error, ERROR_INVALID, "the Draco data lacks it");
}

// If `draco_id` is given, the values come from the primitive's compressed mesh.
static bool read_accessor(const struct primitive *primitive, const json_t *accessor, const size_t *draco_id,
                          size_t wanted_columns, struct table *table) {
    struct gltf *gltf = primitive->gltf;
    const size_t columns = columns_of(accessor);
    const json_t *sparse = json_object_get(accessor, "sparse");
    enum scalar scalar;
    if (columns == 0 || (wanted_columns && columns != wanted_columns))
        return FAILURE(gltf->error, ERROR_INVALID, "its `type` does not suit its use");
    const size_t rows = draco_id ? draco_vertex_count(primitive->draco) : gltf_size(accessor, "count", 0);
    if (!scalar_of(gltf, accessor, &scalar) || !allocate(gltf, table, rows, columns) ||
        (draco_id ? !fill_from_draco(primitive, *draco_id, table)
                  : json_object_get(accessor, "bufferView") && !fill(gltf, accessor, scalar, table)) ||
        (sparse && !apply_sparse(gltf, sparse, scalar, table)))
        return false;
    table->is_quantised = scalar != SCALAR_F32;
    if (table->is_quantised && json_is_true(json_object_get(accessor, "normalized")))
        for (size_t k = 0; k < rows * columns; k++)
            table->values[k] = fmax(table->values[k] / scalar_unit(scalar), -1);
    return true;
}

static bool read_by_index(const struct primitive *primitive, const json_t *index, const size_t *draco_id,
                          size_t columns, struct table *table) {
    const json_t *accessor = gltf_item(primitive->gltf, "accessors", index);
    if (accessor && read_accessor(primitive, accessor, draco_id, columns, table))
        return true;
    if (accessor)
        failure_prefix(primitive->gltf->error, "accessor %g: ", json_number_value(index));
    return false;
}

bool gltf_read(struct gltf *gltf, const json_t *index, size_t columns, struct table *table) {
    return read_by_index(&(struct primitive){.gltf = gltf}, index, NULL, columns, table);
}

static const json_t *draco_of(const struct primitive *primitive) {
    return gltf_extension(primitive->json, "KHR_draco_mesh_compression");
}

bool primitive_open(struct primitive *primitive, struct gltf *gltf, const json_t *json) {
    *primitive = (struct primitive){gltf, json, NULL};
    struct span compressed;
    return !draco_of(primitive) || (gltf_view(gltf, draco_of(primitive), &compressed) &&
                                    ((primitive->draco = draco_decode(compressed.data, compressed.bytes)) ||
                                     FAILURE(gltf->error, ERROR_INVALID, "its Draco data is damaged")));
}

void primitive_close(struct primitive *primitive) {
    draco_destroy(primitive->draco);
}

bool primitive_attribute(const struct primitive *primitive, const char *name, size_t columns,
                         struct table *table) {
    const json_t *index = json_object_get(json_object_get(primitive->json, "attributes"), name);
    const size_t id = gltf_size(json_object_get(draco_of(primitive), "attributes"), name, SIZE_MAX);
    return !index || read_by_index(primitive, index, id == SIZE_MAX ? NULL : &id, columns, table);
}

bool primitive_indices(const struct primitive *primitive, struct table *table) {
    const json_t *index = json_object_get(primitive->json, "indices");
    if (!primitive->draco)
        return !index || gltf_read(primitive->gltf, index, 1, table);
    if (!allocate(primitive->gltf, table, 3 * draco_triangle_count(primitive->draco), 1))
        return false;
    draco_read_triangles(primitive->draco, table->values);
    return true;
}
