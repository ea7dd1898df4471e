#include "client/loader/formats/ply_header.h"

#include "client/lib/failure.h"

#include <stdlib.h>
#include <string.h>

static const char *const scalar_names[][2] = {
    [SCALAR_I8] = {"char", "int8"},      [SCALAR_U8] = {"uchar", "uint8"},
    [SCALAR_I16] = {"short", "int16"},   [SCALAR_U16] = {"ushort", "uint16"},
    [SCALAR_I32] = {"int", "int32"},     [SCALAR_U32] = {"uint", "uint32"},
    [SCALAR_F32] = {"float", "float32"}, [SCALAR_F64] = {"double", "float64"}};

static const struct {
    const char *name;
    enum ply_role role;
} role_names[] = {{"x", PLY_X},
                  {"y", PLY_Y},
                  {"z", PLY_Z},
                  {"s", PLY_U},
                  {"t", PLY_V},
                  {"u", PLY_U},
                  {"v", PLY_V},
                  {"texture_u", PLY_U},
                  {"texture_v", PLY_V},
                  {"texture_s", PLY_U},
                  {"texture_t", PLY_V},
                  {"red", PLY_RED},
                  {"green", PLY_GREEN},
                  {"blue", PLY_BLUE},
                  {"alpha", PLY_ALPHA},
                  {"vertex_indices", PLY_INDICES},
                  {"vertex_index", PLY_INDICES},
                  {"texcoord", PLY_CORNER_UVS}};

static bool read_scalar(struct word word, enum scalar *scalar, struct simd_error *error) {
    for (*scalar = SCALAR_I8; *scalar <= SCALAR_F64; ++*scalar)
        if (word_is(word, scalar_names[*scalar][0]) || word_is(word, scalar_names[*scalar][1]))
            return true;
    return word_refuse(word, "is not a type of PLY's", error);
}

static enum ply_role role_of(struct word name, const struct ply_element *element, bool is_list) {
    for (size_t k = 0; element->kind != PLY_OTHER && k < sizeof role_names / sizeof *role_names; k++) {
        const enum ply_role role = role_names[k].role;
        const bool is_of_faces = role >= PLY_INDICES;
        if (word_is(name, role_names[k].name) && is_list == is_of_faces &&
            is_of_faces == (element->kind != PLY_VERTEX) && !(element->roles >> role & 1))
            return role;
    }
    return PLY_UNUSED;
}

static bool add_property(struct ply_header *header, struct words *words, struct simd_error *error) {
    if (header->elements.count == 0)
        return FAILURE(error, ERROR_INVALID, "a property comes before any element");
    struct ply_element *element = (struct ply_element *)header->elements.items + header->elements.count - 1;
    struct ply_property property = {0};
    struct word word;
    words_next(words, &word);
    if ((property.is_list = word_is(word, "list"))) {
        words_next(words, &word);
        if (!read_scalar(word, &property.length_scalar, error))
            return false;
        words_next(words, &word);
    }
    if (!read_scalar(word, &property.scalar, error))
        return false;
    words_next(words, &word);
    property.role = role_of(word, element, property.is_list);
    element->roles |= 1U << property.role;
    element->property_count++;
    return vector_append(&header->properties, &property, sizeof property, 1) || FAILURE_OUT_OF_MEMORY(error);
}

static bool add_element(struct ply_header *header, struct words *words, struct simd_error *error) {
    struct word name, count;
    words_next(words, &name);
    if (!words_next(words, &count) || strspn(count.text, "0123456789") != (size_t)count.bytes)
        return word_refuse(name, "needs a whole number for its count", error);
    const enum ply_kind kind = word_is(name, "vertex")      ? PLY_VERTEX
                               : word_is(name, "face")      ? PLY_FACE
                               : word_is(name, "tristrips") ? PLY_STRIPS
                                                            : PLY_OTHER;
    return VECTOR_PUSH(&header->elements, struct ply_element, kind, strtoull(count.text, NULL, 10),
                       .first_property = header->properties.count) ||
           FAILURE_OUT_OF_MEMORY(error);
}

static bool read_format(struct ply_header *header, struct words *words, struct simd_error *error) {
    struct word word;
    words_next(words, &word);
    header->is_big_endian = word_is(word, "binary_big_endian");
    header->is_binary = header->is_big_endian || word_is(word, "binary_little_endian");
    return header->is_binary || word_is(word, "ascii") ||
           word_refuse(word, "is not a format of PLY's", error);
}

static bool check_roles(const struct ply_header *header, struct simd_error *error) {
    const unsigned position = 1U << PLY_X | 1U << PLY_Y | 1U << PLY_Z;
    for (size_t k = 0; k < header->elements.count; k++) {
        const struct ply_element *element = (const struct ply_element *)header->elements.items + k;
        if (element->count == 0 || element->kind == PLY_OTHER)
            continue;
        if (element->kind == PLY_VERTEX && (element->roles & position) != position)
            return FAILURE(error, ERROR_INVALID, "its vertices lack x, y or z");
        if (element->kind != PLY_VERTEX && !(element->roles >> PLY_INDICES & 1))
            return FAILURE(error, ERROR_INVALID, "its faces lack a list of vertex_indices");
    }
    return true;
}

// Any other line is a remark, since some programs leave out the word "comment".
bool ply_header_read(struct ply_header *header, struct words *words, struct simd_error *error) {
    struct word word;
    if (!words_next_line(words) || !words_next(words, &word) || !word_is(word, "ply"))
        return FAILURE(error, ERROR_INVALID, "a PLY file begins with `ply`");
    for (bool ok = true; ok;) {
        words_skip_rest(words);
        if (word_is(word, "end_header"))
            return check_roles(header, error);
        if (!words_next_line(words) || !words_next(words, &word))
            return FAILURE(error, ERROR_INVALID, "the file ends too soon");
        ok = word_is(word, "format")     ? read_format(header, words, error)
             : word_is(word, "element")  ? add_element(header, words, error)
             : word_is(word, "property") ? add_property(header, words, error)
                                         : true;
    }
    return false;
}

void ply_header_release(struct ply_header *header) {
    free(header->elements.items);
    free(header->properties.items);
}
