#include "client/loader/formats/ply.h"

#include "client/lib/failure.h"
#include "client/loader/base/polygon.h"
#include "client/loader/formats/ply_header.h"

#include <math.h>
#include <stdlib.h>

// Faces may come before the vertices, so the body is read twice: for vertices, and then for faces.
struct ply {
    struct ply_header header;
    struct words words; // in a binary body, only its place
    const char *end;

    // The record that has just been read.
    double numbers[PLY_INDICES];
    struct vector indices, corner_uvs; // double

    struct vector vertex_uvs; // double[2]
    struct vector corners;    // struct corner, of the face being added
    struct mesh *mesh;
    struct simd_error *error;
};

static bool refuse_as_short(const struct ply *ply) {
    return FAILURE(ply->error, ERROR_INVALID, "the file ends too soon");
}

// With NULL for `number` the value is passed over, and may be anything.
static bool read_value(struct ply *ply, enum scalar scalar, double *number) {
    struct word word;
    if (!ply->header.is_binary)
        return words_next(&ply->words, &word)
                   ? !number || word_number(word, number, ply->error)
                   : FAILURE(ply->error, ERROR_INVALID, "there are fewer numbers than the header says");
    if ((size_t)(ply->end - ply->words.at) < scalar_bytes(scalar))
        return refuse_as_short(ply);
    if (number)
        *number = scalar_read(scalar, ply->words.at, ply->header.is_big_endian);
    ply->words.at += scalar_bytes(scalar);
    return true;
}

static bool read_list(struct ply *ply, const struct ply_property *property, struct vector *values) {
    double length = 0, value;
    if (!read_value(ply, property->length_scalar, &length))
        return false;
    if (!(length >= 0 && length == floor(length)))
        return FAILURE(ply->error, ERROR_INVALID, "a list cannot have %g items", length);
    for (size_t k = 0; (double)k < length; k++) {
        if (!read_value(ply, property->scalar, values ? &value : NULL))
            return false;
        if (values && !vector_append(values, &value, sizeof value, 1))
            return FAILURE_OUT_OF_MEMORY(ply->error);
    }
    return true;
}

static unsigned wanted_roles(const struct ply *ply, const struct ply_element *element) {
    const unsigned colours = 0xfU << PLY_RED;
    return element->roles & ~(1U << PLY_UNUSED | (ply->mesh->options.has_colours ? 0 : colours));
}

// In text a record is one line, and what follows its last property of use is passed over.
static bool read_record(struct ply *ply, const struct ply_element *element, bool is_wanted) {
    const bool is_binary = ply->header.is_binary;
    if (!is_binary && !words_next_line(&ply->words))
        return refuse_as_short(ply);
    ply->indices.count = ply->corner_uvs.count = 0;
    unsigned awaited = is_wanted ? wanted_roles(ply, element) : 0;
    for (size_t k = 0; k < element->property_count && (is_binary || awaited); k++) {
        const struct ply_property *property =
            (const struct ply_property *)ply->header.properties.items + element->first_property + k;
        const enum ply_role role = awaited >> property->role & 1 ? property->role : PLY_UNUSED;
        struct vector *list = role == PLY_INDICES      ? &ply->indices
                              : role == PLY_CORNER_UVS ? &ply->corner_uvs
                                                       : NULL;
        if (property->is_list
                ? !read_list(ply, property, list)
                : !read_value(ply, property->scalar, role < PLY_INDICES ? &ply->numbers[role] : NULL))
            return false;
        if (role >= PLY_RED && role <= PLY_ALPHA)
            ply->numbers[role] /= scalar_unit(property->scalar);
        awaited &= ~(1U << role);
    }
    if (!is_binary)
        words_skip_rest(&ply->words);
    return true;
}

static bool add_vertex(struct ply *ply, const struct ply_element *element) {
    const bool has_uvs = (element->roles >> PLY_U & 1) && (element->roles >> PLY_V & 1);
    const bool has_colour = wanted_roles(ply, element) >> PLY_RED & 1;
    return mesh_add_vertex(ply->mesh, &ply->numbers[PLY_X], ply->error) &&
           (!has_colour || mesh_add_colour(ply->mesh, &ply->numbers[PLY_RED], ply->error)) &&
           (!has_uvs || vector_append(&ply->vertex_uvs, &ply->numbers[PLY_U], sizeof(double[2]), 1) ||
            FAILURE_OUT_OF_MEMORY(ply->error));
}

// Uvs by corner go before those by vertex.
static bool add_corner(struct ply *ply, size_t place) {
    const double vertex = ((const double *)ply->indices.items)[place];
    const size_t vertex_count = ply->mesh->positions.count;
    if (!(vertex >= 0 && vertex < (double)vertex_count && vertex == floor(vertex)))
        return FAILURE(ply->error, ERROR_INVALID, "a face names vertex %.10g, and there are only %zu", vertex,
                       vertex_count);
    const double *uv =
        ply->corner_uvs.count >= 2 * ply->indices.count ? (const double *)ply->corner_uvs.items + 2 * place
        : ply->vertex_uvs.count == vertex_count ? (const double *)ply->vertex_uvs.items + 2 * (size_t)vertex
                                                : NULL;
    ply->mesh->has_uvs |= uv != NULL;
    const struct corner corner = corner_of((uint32_t)vertex, uv ?: (const double[2]){0});
    return vector_append(&ply->corners, &corner, sizeof corner, 1) || FAILURE_OUT_OF_MEMORY(ply->error);
}

// Points and lines are passed over.
static bool add_face(struct ply *ply) {
    ply->corners.count = 0;
    for (size_t place = 0; place < ply->indices.count; place++)
        if (!add_corner(ply, place))
            return false;
    return ply->corners.count < 3 ||
           polygon_add(ply->mesh, ply->corners.items, ply->corners.count, ply->error);
}

// An index of -1 starts a new strip.
static bool add_strips(struct ply *ply) {
    ply->corners.count = 0;
    for (size_t place = 0; place < ply->indices.count; place++) {
        const double index = ((const double *)ply->indices.items)[place];
        if (index == -1 || index == UINT32_MAX)
            ply->corners.count = 0;
        else if (!add_corner(ply, place))
            return false;
        if (ply->corners.count < 3)
            continue;
        const struct corner *last = (const struct corner *)ply->corners.items + ply->corners.count - 3;
        const size_t swap = 1 - ply->corners.count % 2;
        if (!corners_repeat(last) &&
            !mesh_add_triangle(ply->mesh, &last[swap], &last[1 - swap], &last[2], ply->error))
            return false;
    }
    return true;
}

static bool read_element(struct ply *ply, const struct ply_element *element, bool wants_faces) {
    const bool is_wanted = element->kind != PLY_OTHER && (element->kind != PLY_VERTEX) == wants_faces;
    for (size_t k = 0; element->property_count > 0 && k < element->count; k++)
        if (!read_record(ply, element, is_wanted) ||
            (is_wanted && !(element->kind == PLY_VERTEX ? add_vertex(ply, element)
                            : element->kind == PLY_FACE ? add_face(ply)
                                                        : add_strips(ply))))
            return false;
    return true;
}

static bool read_elements(struct ply *ply, struct words start, bool wants_faces) {
    ply->words = start;
    for (size_t k = 0; k < ply->header.elements.count; k++)
        if (!read_element(ply, (const struct ply_element *)ply->header.elements.items + k, wants_faces))
            return false;
    return ply->header.is_binary || !words_next_line(&ply->words) ||
           FAILURE(ply->error, ERROR_INVALID, "there are more lines than the header says");
}

static bool read_body(struct ply *ply) {
    struct words start = ply->words;
    if (ply->header.is_binary)
        start.at += start.at[0] == '\r' && start.at[1] == '\n' ? 2 : start.at < ply->end;
    return read_elements(ply, start, false) && read_elements(ply, start, true);
}

bool ply_parse(const char *path, const char *bytes, size_t count, struct mesh *mesh,
               struct simd_error *error) {
    struct ply ply = {
        .words = {bytes, 1}, .end = bytes + count, .numbers[PLY_ALPHA] = 1, .mesh = mesh, .error = error};
    const bool has_header = ply_header_read(&ply.header, &ply.words, error),
               ok = has_header && read_body(&ply);
    if (!ok)
        words_locate(&ply.words, !has_header || !ply.header.is_binary, path, error);
    ply_header_release(&ply.header);
    free(ply.indices.items);
    free(ply.corner_uvs.items);
    free(ply.vertex_uvs.items);
    free(ply.corners.items);
    return ok;
}
