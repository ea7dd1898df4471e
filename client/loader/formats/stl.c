#include "client/loader/formats/stl.h"

#include "client/lib/failure.h"
#include "client/loader/base/polygon.h"
#include "client/loader/base/scalar.h"
#include "client/loader/base/words.h"

#include <stdlib.h>
#include <string.h>

enum { HEADER_BYTES = 84, FACET_BYTES = 50, NORMAL_BYTES = 12 };

struct stl {
    struct words words;
    struct vector corners; // struct corner, of the facet being read
    struct mesh *mesh;
    struct simd_error *error;
};

static bool add_corner(struct stl *stl, const double position[3]) {
    return (VECTOR_PUSH(&stl->corners, struct corner, .vertex = (uint32_t)stl->mesh->positions.count) ||
            FAILURE_OUT_OF_MEMORY(stl->error)) &&
           mesh_add_vertex(stl->mesh, position, stl->error);
}

static bool end_facet(struct stl *stl) {
    const size_t count = stl->corners.count;
    stl->corners.count = 0;
    return count >= 3 ? polygon_add(stl->mesh, stl->corners.items, count, stl->error)
                      : FAILURE(stl->error, ERROR_INVALID, "a facet needs 3 vertices, not %zu", count);
}

static bool read_vertex(struct stl *stl) {
    double position[3];
    for (int axis = 0; axis < 3; axis++) {
        struct word word;
        if (!words_next(&stl->words, &word))
            return FAILURE(stl->error, ERROR_INVALID, "a vertex needs 3 numbers");
        if (!word_number(word, &position[axis], stl->error))
            return false;
    }
    return add_corner(stl, position);
}

// Words are taken one by one, since a file may be all on one line. Only a solid's name could be mistaken for
// a keyword.
static bool read_text(struct stl *stl) {
    bool is_in_facet = false;
    for (struct word word; words_next(&stl->words, &word) ||
                           (words_next_line(&stl->words) && words_next(&stl->words, &word));) {
        is_in_facet |= word_is(word, "loop");
        if (is_in_facet && word_is(word, "vertex") && !read_vertex(stl))
            return false;
        if (is_in_facet && word_is(word, "endloop") && !end_facet(stl))
            return false;
        is_in_facet &= !word_is(word, "endloop");
    }
    return stl->corners.count == 0 || FAILURE(stl->error, ERROR_INVALID, "the file ends too soon");
}

static bool read_binary(struct stl *stl, const char *facets, size_t count) {
    for (const char *facet = facets; facet < facets + count * FACET_BYTES; facet += FACET_BYTES) {
        double positions[3][3];
        for (size_t k = 0; k < 9; k++)
            positions[k / 3][k % 3] =
                scalar_read(SCALAR_F32, facet + NORMAL_BYTES + sizeof(float) * k, false);
        if (!add_corner(stl, positions[0]) || !add_corner(stl, positions[1]) ||
            !add_corner(stl, positions[2]) || !end_facet(stl))
            return false;
    }
    return true;
}

static size_t facets_announced(const char *bytes, size_t count) {
    return count < HEADER_BYTES
               ? 0
               : (size_t)scalar_read(SCALAR_U32, bytes + HEADER_BYTES - sizeof(uint32_t), false);
}

bool stl_is_binary(const char *bytes, size_t count) {
    return count >= HEADER_BYTES && (count - HEADER_BYTES) / FACET_BYTES == facets_announced(bytes, count);
}

// A binary file may begin with "solid" too, but its count of facets always has a zero byte.
bool stl_parse(const char *path, const char *bytes, size_t count, struct mesh *mesh,
               struct simd_error *error) {
    const bool is_text = strlen(bytes) == count;
    const size_t facets = facets_announced(bytes, count);
    if (!is_text && !stl_is_binary(bytes, count))
        return FAILURE(error, ERROR_INVALID, "%s has %zu bytes, and its %zu triangles take %zu", path, count,
                       facets, HEADER_BYTES + facets * FACET_BYTES);
    if (is_text && !strcasestr(bytes, "endsolid"))
        return FAILURE(error, ERROR_INVALID, "%s has no `endsolid`: it is cut short, or not STL", path);
    struct stl stl = {{bytes, 1}, .mesh = mesh, .error = error};
    const bool ok = is_text ? read_text(&stl) : read_binary(&stl, bytes + HEADER_BYTES, facets);
    if (!ok)
        words_locate(&stl.words, is_text, path, error);
    free(stl.corners.items);
    return ok;
}
