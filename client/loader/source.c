#include "client/loader/source.h"

#include "client/lib/failure.h"
#include "client/loader/file.h"
#include "client/loader/mesh.h"

#include <stdio.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "arrays are sent as they lie in memory");

static bool set_array(struct source *source, struct node *map, const char *key, const struct vector *rows,
                      size_t row_bytes, uint32_t line, struct simd_error *error) {
    if (node_find(map, key))
        return FAILURE(error, ERROR_INVALID, "a mesh takes `file` or `%s`, not both", key);
    struct node array = {.kind = NODE_BINARY, .line = line, .count = rows->count * row_bytes};
    array.bytes = document_keep(&source->document, rows->items, array.count);
    return array.bytes ? document_set(&source->document, map, key, array, error)
                       : FAILURE_OUT_OF_MEMORY(error);
}

// The user's own `uvs`, or `uvs: null`, stand in place of the file's. Where the file has none, a patch must
// still remove those of the mesh that it replaces.
static bool set_arrays(struct source *source, struct node *map, const struct mesh *mesh, uint32_t line,
                       struct simd_error *error) {
    if (!set_array(source, map, "positions", &mesh->positions, sizeof(float[3]), line, error) ||
        !set_array(source, map, "triangles", &mesh->triangles, sizeof(uint32_t[3]), line, error))
        return false;
    if (node_find(map, "uvs"))
        return true;
    return mesh->has_uvs
               ? set_array(source, map, "uvs", &mesh->uvs, sizeof(float[3][2]), line, error)
               : document_set(&source->document, map, "uvs", node_scalar(NODE_PLAIN, "null"), error);
}

static bool read_arrays(struct source *source, struct node *map, const char *path, uint32_t line,
                        struct simd_error *error) {
    struct mesh mesh = {0};
    const bool ok = mesh_read(path, &mesh, error) && set_arrays(source, map, &mesh, line, error);
    mesh_destroy(&mesh);
    return ok;
}

static bool load_mesh(struct source *source, struct node *map, struct pair file, struct simd_error *error) {
    char *path = file_beside(source->path, file.value.bytes);
    const bool ok = path ? read_arrays(source, map, path, file.line, error) : FAILURE_OUT_OF_MEMORY(error);
    free(path);
    if (!ok)
        return false;
    // Setting keys gave the map entries of its own, so this touches no alias of it.
    *node_find(map, "file") = map->entries[map->count - 1];
    map->count--;
    return true;
}

// Puts one step before the error's path, on the way out of the tree.
static bool fail_under(struct simd_error *error, const char *key) {
    char path[2 * sizeof error->path];
    snprintf(path, sizeof path, "%s%s%s", key, error->path[0] ? "." : "", error->path);
    snprintf(error->path, sizeof error->path, "%.*s", (int)sizeof error->path - 1, path);
    return false;
}

static bool load_meshes(struct source *source, struct node *node, struct simd_error *error) {
    for (size_t i = 0; node->kind == NODE_LIST && i < node->count; i++) {
        if (!load_meshes(source, &node->items[i], error)) {
            char index[24];
            snprintf(index, sizeof index, "%zu", i);
            return fail_under(error, index);
        }
    }
    for (size_t i = 0; node->kind == NODE_MAP && i < node->count; i++) {
        struct pair *entry = &node->entries[i];
        const struct pair *file = strcmp(entry->key, "mesh") == 0 ? node_find(&entry->value, "file") : NULL;
        if (!file) {
            if (!load_meshes(source, &entry->value, error))
                return fail_under(error, entry->key);
        } else if ((file->value.kind != NODE_PLAIN && file->value.kind != NODE_TEXT) ||
                   node_is_null(&file->value)) {
            failure_set(error, ERROR_INVALID, "expected the name of a mesh file");
            return fail_under(error, "mesh.file");
        } else if (!load_mesh(source, &entry->value, *file, error)) {
            return fail_under(error, "mesh.file");
        }
    }
    return true;
}

static bool load(struct source *source, const char *text, size_t bytes, struct simd_error *error) {
    if (!document_parse(&source->document, source->name, text, bytes, &source->root, error))
        return false;
    if (source->root.kind != NODE_MAP)
        return FAILURE(error, ERROR_INVALID,
                       "%s:%u: expected keys with values, as in `air: {wind: [4, 0, 0]}`", source->name,
                       source->root.line);
    if (load_meshes(source, &source->root, error))
        return true;
    source_locate(source, NULL, error);
    return false;
}

bool source_read(struct source *source, const char *path, struct simd_error *error) {
    source->path = strcmp(path, "-") == 0 ? NULL : path;
    source->name = source->path ? path : "standard input";
    struct vector text = {0};
    const bool ok = file_read(source->path, &text, error) && load(source, text.items, text.count, error);
    free(text.items);
    return ok;
}

bool source_parse(struct source *source, const char *name, const char *text, struct simd_error *error) {
    source->name = name;
    return load(source, text, strlen(text), error);
}

bool source_read_mesh(struct source *source, const char *path, struct simd_error *error) {
    source->name = source->path = path;
    source->root = (struct node){.kind = NODE_MAP};
    return read_arrays(source, &source->root, path, 0, error);
}

void source_destroy(struct source *source) {
    document_destroy(&source->document);
}

void source_locate(const struct source *source, const char *argument, struct simd_error *error) {
    const char *path = error->path;
    if (argument && strncmp(path, argument, strlen(argument)) == 0 && path[strlen(argument)] == '.')
        path += strlen(argument) + 1;
    const uint32_t line = *path ? node_line_of(&source->root, path) : 0;
    if (*error->path && !strstr(error->message, error->path))
        failure_prefix(error, "%s: ", error->path);
    if (line)
        failure_prefix(error, "%s:%u: ", source->name, line);
}
