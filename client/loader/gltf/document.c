#include "client/loader/gltf/document.h"

#include "client/lib/failure.h"
#include "client/loader/base/file.h"
#include "client/loader/base/json_numbers.h"

#include <ctype.h>
#include <fnmatch.h>
#include <math.h>
#include <meshoptimizer.h>
#include <resolv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GLB_HEADER_BYTES = 12, CHUNK_HEADER_BYTES = 8 };

// Those that are read here, and those that change only how a mesh looks.
static const char *const known_extensions[] = {"KHR_draco_mesh_compression",
                                               "KHR_mesh_quantization",
                                               "???_meshopt_compression",
                                               "EXT_mesh_gpu_instancing",
                                               "*_materials_*",
                                               "*_texture_*",
                                               "*_lights_*",
                                               "KHR_techniques_webgl",
                                               "KHR_xmp*",
                                               "KHR_animation_pointer"};

static const char *text_of(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key)) ?: "";
}

static size_t size_of(const json_t *number) {
    const double value = json_is_number(number) ? json_number_value(number) : -1;
    return value >= 0 && value < (double)GLTF_BAD_SIZE && value == floor(value) ? (size_t)value
                                                                                : GLTF_BAD_SIZE;
}

size_t gltf_size(const json_t *object, const char *key, size_t fallback) {
    const json_t *number = json_object_get(object, key);
    return number ? size_of(number) : fallback;
}

json_t *gltf_item(const struct gltf *gltf, const char *list, const json_t *index) {
    const json_t *items = json_object_get(gltf->root, list);
    json_t *item = json_array_get(items, size_of(index));
    if (json_is_object(item))
        return item;
    if (json_is_number(index))
        failure_set(gltf->error, ERROR_INVALID, "`%s` has no item %g", list, json_number_value(index));
    else
        failure_set(gltf->error, ERROR_INVALID, "an index into `%s` is missing or not a number", list);
    return NULL;
}

bool gltf_numbers(const struct gltf *gltf, const json_t *object, const char *key, double *numbers,
                  size_t count) {
    const json_t *list = json_object_get(object, key);
    return !list || json_numbers(list, numbers, count) ||
           FAILURE(gltf->error, ERROR_INVALID, "`%s` must be a list of %zu numbers", key, count);
}

json_t *gltf_extension(const json_t *object, const char *name) {
    return json_object_get(json_object_get(object, "extensions"), name);
}

// ---- Opening ----

static uint32_t word_at(const uint8_t *bytes) {
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static bool refuse_version(const struct gltf *gltf) {
    return FAILURE(gltf->error, ERROR_INVALID, "it is not glTF 2; export it as glTF 2.0");
}

// Chunks should be padded to four bytes, and some writers leave that out or do not count it.
static bool find_chunks(struct gltf *gltf, struct span file, struct span *json) {
    if (file.bytes >= GLB_HEADER_BYTES && word_at(file.data + 4) != 2)
        return refuse_version(gltf);
    *json = (struct span){0};
    for (size_t at = GLB_HEADER_BYTES; at + CHUNK_HEADER_BYTES <= file.bytes && !gltf->chunk.data;) {
        const uint8_t *type = file.data + at + 4;
        const struct span chunk = {file.data + at + CHUNK_HEADER_BYTES, word_at(file.data + at)};
        const size_t left = file.bytes - at - CHUNK_HEADER_BYTES;
        if (memcmp(type, "BIN", 4) == 0) // whether it is long enough shows when a view is read
            gltf->chunk = (struct span){chunk.data, chunk.bytes < left ? chunk.bytes : left};
        if (chunk.bytes > left)
            break;
        if (!json->data && memcmp(type, "JSON", 4) == 0)
            *json = chunk;
        at += CHUNK_HEADER_BYTES + chunk.bytes;
        if (at + CHUNK_HEADER_BYTES <= file.bytes && memcmp(file.data + at + 4, "BIN", 4) != 0)
            at += -at % 4;
    }
    return json->data || FAILURE(gltf->error, ERROR_INVALID, "the file ends too soon");
}

static bool check_extensions(const struct gltf *gltf) {
    size_t index;
    const json_t *required;
    json_array_foreach(json_object_get(gltf->root, "extensionsRequired"), index, required) {
        const char *name = json_string_value(required) ?: "";
        bool is_known = false;
        for (size_t k = 0; k < sizeof known_extensions / sizeof *known_extensions; k++)
            is_known |= fnmatch(known_extensions[k], name, 0) == 0;
        if (!is_known)
            return FAILURE(gltf->error, ERROR_INVALID, "it requires the extension %s, which simd cannot read",
                           name);
    }
    return true;
}

static size_t count_of(const struct gltf *gltf, const char *list) {
    return json_array_size(json_object_get(gltf->root, list));
}

bool gltf_open(struct gltf *gltf, const char *path, const char *bytes, size_t count,
               struct simd_error *error) {
    *gltf = (struct gltf){.path = path, .error = error};
    struct span json = {(const uint8_t *)bytes, count};
    if (strncmp(bytes, "glTF", 4) == 0 && !find_chunks(gltf, json, &json))
        return false;
    json_error_t fault;
    gltf->root = json_loadb((const char *)json.data, json.bytes,
                            JSON_DECODE_INT_AS_REAL | JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, &fault);
    if (!gltf->root)
        return FAILURE(error, ERROR_INVALID, "line %d of its JSON: %s", fault.line, fault.text);
    if (text_of(json_object_get(gltf->root, "asset"), "version")[0] != '2')
        return refuse_version(gltf);
    gltf->buffers = calloc(count_of(gltf, "buffers") + 1, sizeof *gltf->buffers);
    gltf->views = calloc(count_of(gltf, "bufferViews") + 1, sizeof *gltf->views);
    return ((gltf->buffers && gltf->views) || FAILURE_OUT_OF_MEMORY(error)) && check_extensions(gltf);
}

void gltf_close(struct gltf *gltf) {
    for (size_t k = 0; gltf->buffers && k < count_of(gltf, "buffers"); k++)
        free(gltf->buffers[k].items);
    for (size_t k = 0; gltf->views && k < count_of(gltf, "bufferViews"); k++)
        free(gltf->views[k].items);
    free(gltf->buffers);
    free(gltf->views);
    json_decref(gltf->root);
}

// ---- Buffers ----

static bool decode_data_uri(const struct gltf *gltf, const char *uri, struct vector *bytes) {
    static const char mark[] = ";base64,";
    const char *digits = strstr(uri, mark);
    if (!vector_extend(bytes, 1, strlen(uri)))
        return FAILURE_OUT_OF_MEMORY(gltf->error);
    const int count = digits ? b64_pton(digits + strlen(mark), bytes->items, bytes->count) : -1;
    bytes->count = count < 0 ? 0 : (size_t)count;
    return count >= 0 || FAILURE(gltf->error, ERROR_INVALID, "a buffer's `uri` holds no valid base64");
}

static void undo_percent_escapes(char *text) {
    char *to = text;
    for (const char *from = text; *from; to++) {
        const bool is_escape = *from == '%' && isxdigit((uint8_t)from[1]) && isxdigit((uint8_t)from[2]);
        *to = (char)(is_escape ? strtol((char[]){from[1], from[2], '\0'}, NULL, 16) : *from);
        from += is_escape ? 3 : 1;
    }
    *to = '\0';
}

static bool read_uri(const struct gltf *gltf, const char *uri, struct vector *bytes) {
    if (strncmp(uri, "data:", 5) == 0)
        return decode_data_uri(gltf, uri, bytes);
    if (strstr(uri, "://"))
        return FAILURE(gltf->error, ERROR_INVALID, "the buffer %s is not a file beside it", uri);
    char *path = file_beside(gltf->path, uri);
    if (!path)
        return FAILURE_OUT_OF_MEMORY(gltf->error);
    undo_percent_escapes(path + strlen(path) - strlen(uri));
    const bool ok = file_read(path, bytes, gltf->error);
    free(path);
    return ok;
}

// The bytes that an object's `buffer`, `byteOffset` and `byteLength` name.
static bool slice_buffer(struct gltf *gltf, const json_t *object, struct span *span) {
    const json_t *index = json_object_get(object, "buffer"), *buffer = gltf_item(gltf, "buffers", index);
    if (!buffer)
        return false;
    struct vector *loaded = &gltf->buffers[size_of(index)];
    const char *uri = text_of(buffer, "uri");
    if (*uri && !loaded->items && !read_uri(gltf, uri, loaded))
        return false;
    const struct span whole = *uri                  ? (struct span){loaded->items, loaded->count}
                              : size_of(index) == 0 ? gltf->chunk
                                                    : (struct span){0};
    const size_t offset = gltf_size(object, "byteOffset", 0), bytes = gltf_size(object, "byteLength", 0);
    if (!whole.data || offset + bytes > whole.bytes)
        return FAILURE(gltf->error, ERROR_INVALID,
                       "buffer %zu is cut short: it has %zu bytes, and a view needs %zu", size_of(index),
                       whole.bytes, offset + bytes);
    *span = (struct span){whole.data + offset, bytes};
    return true;
}

// meshoptimizer asserts what the extension demands of a count and a stride, so those are checked first.
static bool run_codec(const char *mode, void *to, size_t count, size_t stride, struct span from) {
    if (strcmp(mode, "ATTRIBUTES") == 0)
        return stride % 4 == 0 && meshopt_decodeVertexBuffer(to, count, stride, from.data, from.bytes) == 0;
    if (stride != 2 && stride != 4)
        return false;
    if (strcmp(mode, "TRIANGLES") == 0)
        return count % 3 == 0 && meshopt_decodeIndexBuffer(to, count, stride, from.data, from.bytes) == 0;
    return strcmp(mode, "INDICES") == 0 &&
           meshopt_decodeIndexSequence(to, count, stride, from.data, from.bytes) == 0;
}

static bool run_filter(const char *filter, void *data, size_t count, size_t stride) {
    if (strcmp(filter, "OCTAHEDRAL") == 0 && (stride == 4 || stride == 8))
        meshopt_decodeFilterOct(data, count, stride);
    else if (strcmp(filter, "QUATERNION") == 0 && stride == 8)
        meshopt_decodeFilterQuat(data, count, stride);
    else if (strcmp(filter, "EXPONENTIAL") == 0 && stride % 4 == 0)
        meshopt_decodeFilterExp(data, count, stride);
    else
        return !*filter || strcmp(filter, "NONE") == 0;
    return true;
}

static bool decompress(struct gltf *gltf, const json_t *meshopt, struct vector *decoded) {
    enum { MAX_STRIDE = 256 };
    const size_t count = gltf_size(meshopt, "count", 0), stride = gltf_size(meshopt, "byteStride", 0);
    struct span from;
    if (!slice_buffer(gltf, meshopt, &from))
        return false;
    if (count == 0 || stride == 0 || stride > MAX_STRIDE || count * stride > MAX_FILE_BYTES)
        return FAILURE(gltf->error, ERROR_INVALID, "a compressed view has a bad `count` or `byteStride`");
    if (!vector_extend(decoded, 1, count * stride))
        return FAILURE_OUT_OF_MEMORY(gltf->error);
    return (run_codec(text_of(meshopt, "mode"), decoded->items, count, stride, from) &&
            run_filter(text_of(meshopt, "filter"), decoded->items, count, stride)) ||
           FAILURE(gltf->error, ERROR_INVALID,
                   "a view's meshopt compression is damaged, or of a later version");
}

bool gltf_view(struct gltf *gltf, const json_t *object, struct span *span) {
    const json_t *index = json_object_get(object, "bufferView"),
                 *view = gltf_item(gltf, "bufferViews", index);
    if (!view)
        return false;
    const json_t *meshopt =
        gltf_extension(view, "EXT_meshopt_compression") ?: gltf_extension(view, "KHR_meshopt_compression");
    if (!meshopt)
        return slice_buffer(gltf, view, span);
    struct vector *decoded = &gltf->views[size_of(index)];
    if (!decoded->items && !decompress(gltf, meshopt, decoded))
        return false;
    *span = (struct span){decoded->items, decoded->count};
    return true;
}
