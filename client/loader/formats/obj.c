#include "client/loader/formats/obj.h"

#include "client/lib/failure.h"
#include "client/loader/base/file.h"
#include "client/loader/base/polygon.h"
#include "client/loader/base/words.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Faces may name vertices that come later, so the text is read twice: for vertices, and then for faces.
struct obj {
    const char *at;
    size_t line;
    bool wants_faces;
    size_t vertices_passed, uvs_passed; // what negative indices count back from
    struct vector uvs;                  // double[2]
    struct vector corners;              // struct corner, of the face being read
    struct mesh *mesh;
    struct simd_error *error;
};

static bool ends_line(char character) {
    return character == '\n' || character == '\r' || character == '\0';
}

static void pass_line_end(struct obj *obj) {
    if (*obj->at) {
        obj->at += obj->at[0] == '\r' && obj->at[1] == '\n' ? 2 : 1;
        obj->line++;
    }
}

static bool is_continuation(const char *text) {
    return *text == '\\' && ends_line(text[1 + strspn(text + 1, BLANKS)]);
}

// False at the end of the statement.
static bool next_word(struct obj *obj, struct word *word) {
    obj->at += strspn(obj->at, BLANKS);
    while (is_continuation(obj->at)) {
        obj->at += strcspn(obj->at, "\r\n");
        pass_line_end(obj);
        obj->at += strspn(obj->at, BLANKS);
    }
    if (*obj->at == '#')
        obj->at += strcspn(obj->at, "\r\n");
    const char *start = obj->at;
    while (!strchr(BLANKS "\r\n#", *obj->at) && !is_continuation(obj->at))
        obj->at++;
    *word = (struct word){start, (int)(obj->at - start)};
    return word->bytes > 0;
}

// Reads up to `most`. Any after them are a weight or a colour, and may be anything.
static bool read_numbers(struct obj *obj, double *numbers, int needed, int most) {
    int count = 0;
    for (struct word word; next_word(obj, &word); count++)
        if (count < most && !word_number(word, &numbers[count], obj->error))
            return false;
    return count >= needed ||
           FAILURE(obj->error, ERROR_INVALID, "expected %d numbers, not %d", needed, count);
}

static bool read_vertex(struct obj *obj) {
    double numbers[7] = {[5] = -INFINITY, 1}; // x, y, z, red, green, blue and alpha
    return read_numbers(obj, numbers, 3, obj->mesh->options.has_colours ? 7 : 3) &&
           mesh_add_vertex(obj->mesh, numbers, obj->error) &&
           (numbers[5] == -INFINITY || mesh_add_colour(obj->mesh, numbers + 3, obj->error));
}

static bool read_uv(struct obj *obj) {
    double uv[2] = {0};
    return read_numbers(obj, uv, 1, 2) &&
           (vector_append(&obj->uvs, uv, sizeof uv, 1) || FAILURE_OUT_OF_MEMORY(obj->error));
}

static bool resolve(struct obj *obj, long long written, size_t passed, size_t total, const char *what,
                    size_t *index) {
    const long long from_zero = written < 0 ? (long long)passed + written : written - 1;
    *index = (size_t)from_zero;
    return (from_zero >= 0 && *index < total) ||
           FAILURE(obj->error, ERROR_INVALID, "there is no %s %lld: they count from 1, and there are %zu%s",
                   what, written, written < 0 ? passed : total, written < 0 ? " so far" : "");
}

// One of v, v/vt, v//vn and v/vt/vn.
static bool read_corner(struct obj *obj, struct word word) {
    long long indices[3] = {0};
    bool given[3] = {false};
    const char *at = word.text, *end = word.text + word.bytes;
    for (int part = 0; part < 3 && at < end && (part == 0 || *at == '/'); part++) {
        at += part > 0;
        char *after = (char *)at;
        if (at < end)
            indices[part] = strtoll(at, &after, 10);
        given[part] = after != at;
        at = after;
    }
    if (at != end || !given[0])
        return word_refuse(word, "is not a corner such as 7, 7/3, 7//2 or 7/3/2", obj->error);

    struct corner corner = {0};
    size_t index;
    if (!resolve(obj, indices[0], obj->vertices_passed, obj->mesh->positions.count, "vertex", &index))
        return false;
    corner.vertex = (uint32_t)index;
    // Some exporters write v/vt/vn whether or not they wrote any vt.
    if (given[1] && obj->uvs.count > 0) {
        if (!resolve(obj, indices[1], obj->uvs_passed, obj->uvs.count, "texture coordinate", &index))
            return false;
        corner = corner_of(corner.vertex, (const double *)obj->uvs.items + 2 * index);
        obj->mesh->has_uvs = true;
    }
    return vector_append(&obj->corners, &corner, sizeof corner, 1) || FAILURE_OUT_OF_MEMORY(obj->error);
}

static bool read_face(struct obj *obj) {
    obj->corners.count = 0;
    for (struct word word; next_word(obj, &word);)
        if (!read_corner(obj, word))
            return false;
    if (obj->corners.count < 3)
        return FAILURE(obj->error, ERROR_INVALID, "a face needs 3 corners, not %zu", obj->corners.count);
    return polygon_add(obj->mesh, obj->corners.items, obj->corners.count, obj->error);
}

// Statements about normals, groups, materials and curves are passed over. A garbled one may be a vertex, and
// passing over that would shift every later index.
static bool read_statement(struct obj *obj) {
    obj->at += file_mark_bytes(obj->at); // of files that were joined
    struct word word;
    if (!next_word(obj, &word))
        return true;
    obj->vertices_passed += word_is(word, "v");
    obj->uvs_passed += word_is(word, "vt");
    if (word_is(word, "v") && !obj->wants_faces)
        return read_vertex(obj);
    if (word_is(word, "vt") && !obj->wants_faces)
        return read_uv(obj);
    if (word_is(word, "f") && obj->wants_faces)
        return read_face(obj);
    if (strspn(word.text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_2") < (size_t)word.bytes)
        return word_refuse(word, "is not an OBJ statement", obj->error);
    while (next_word(obj, &word))
        continue;
    return true;
}

static bool read_statements(struct obj *obj, const char *text, size_t bytes, bool wants_faces) {
    obj->at = text;
    obj->line = 1;
    obj->vertices_passed = obj->uvs_passed = 0;
    obj->wants_faces = wants_faces;
    for (; *obj->at; pass_line_end(obj))
        if (!read_statement(obj))
            return false;
    return obj->at == text + bytes ||
           FAILURE(obj->error, ERROR_INVALID, "there is a zero byte here; save the file as UTF-8 text");
}

bool obj_parse(const char *path, const char *text, size_t bytes, struct mesh *mesh,
               struct simd_error *error) {
    struct obj obj = {.mesh = mesh, .error = error};
    const bool ok = read_statements(&obj, text, bytes, false) && read_statements(&obj, text, bytes, true);
    if (!ok)
        failure_prefix(error, "%s:%zu: ", path, obj.line);
    free(obj.uvs.items);
    free(obj.corners.items);
    return ok;
}
