#include "client/export/obj.h"

#include "client/common/terminal.h"
#include "client/lib/failure.h"

#include <ctype.h>
#include <float.h>
#include <stdlib.h>

// OBJ has no quoting: a space splits a name, # starts a comment and a backslash swallows the next line.
static void put_name(FILE *stream, const char *name) {
    while (*name) {
        unsigned code;
        const size_t bytes = terminal_decode(name, &code);
        if (bytes > 0 && (code < 0x80 ? isalnum((int)code) || code == '-' : !terminal_is_control(code)))
            fwrite(name, 1, bytes, stream);
        else
            fputc('_', stream);
        name += bytes ? bytes : 1;
    }
}

static void put_row(FILE *stream, const char *keyword, const float *row, int columns) {
    fputs(keyword, stream);
    for (int k = 0; k < columns; k++)
        fprintf(stream, " %.*g", FLT_DECIMAL_DIG, row[k]);
    fputc('\n', stream);
}

static void put_vectors(FILE *stream, const char *keyword, const struct simd_field *field) {
    const float(*rows)[3] = field->data;
    for (uint32_t k = 0; k < field->shape[0]; k++)
        put_row(stream, keyword, rows[k], 3);
}

static int compare_corners(const void *left, const void *right, void *uvs) {
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const float(*rows)[2] = uvs;
    for (int k = 0; k < 2; k++)
        if (rows[a][k] != rows[b][k])
            return rows[a][k] < rows[b][k] ? -1 : 1;
    return 0;
}

// Most readers make a vertex for each pair of a position and a uv, so equal uvs are written once. Gives the
// number of each corner's uv, for the caller to free; NULL if memory ran out.
static uint32_t *put_uvs(FILE *stream, const float (*uvs)[2], uint32_t count) {
    uint32_t *numbers = calloc(2 * (size_t)count + 1, sizeof *numbers);
    if (!numbers)
        return NULL;
    uint32_t *order = numbers + count;
    for (uint32_t corner = 0; corner < count; corner++)
        order[corner] = corner;
    qsort_r(order, count, sizeof *order, compare_corners, (void *)uvs);
    for (uint32_t k = 0, written = 0; k < count; k++) {
        if (k == 0 || compare_corners(&order[k - 1], &order[k], (void *)uvs) != 0) {
            put_row(stream, "vt", uvs[order[k]], 2);
            written++;
        }
        numbers[order[k]] = written;
    }
    return numbers;
}

bool obj_write(FILE *stream, const struct cloth_fields *cloth, struct simd_error *error) {
    const uint32_t *vertices = cloth->triangles->data, corners = 3 * cloth->triangles->shape[0];
    fputs("o ", stream);
    put_name(stream, cloth->name);
    fputc('\n', stream);
    put_vectors(stream, "v", cloth->positions);
    uint32_t *uvs = cloth->uvs ? put_uvs(stream, cloth->uvs->data, corners) : NULL;
    if (cloth->uvs && !uvs)
        return FAILURE_OUT_OF_MEMORY(error);
    if (cloth->normals)
        put_vectors(stream, "vn", cloth->normals);
    fputs("s 1\n", stream);
    for (uint32_t corner = 0; corner < corners; corner++) {
        fprintf(stream, "%s %u%s", corner % 3 == 0 ? "f" : "", vertices[corner] + 1,
                cloth->normals ? "/" : "");
        if (uvs)
            fprintf(stream, "%u", uvs[corner]);
        if (cloth->normals)
            fprintf(stream, "/%u", vertices[corner] + 1);
        if (corner % 3 == 2)
            fputc('\n', stream);
    }
    free(uvs);
    return true;
}
