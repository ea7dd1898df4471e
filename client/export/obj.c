#include "client/export/obj.h"

#include "client/common/terminal.h"

#include <ctype.h>
#include <float.h>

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

static void put_rows(FILE *stream, const char *keyword, const struct simd_field *field) {
    const uint32_t columns = field->shape[field->rank - 1];
    const float *row = field->data;
    for (const float *end = row + field->bytes / sizeof *row; row < end; row += columns) {
        fputs(keyword, stream);
        for (uint32_t k = 0; k < columns; k++)
            fprintf(stream, " %.*g", FLT_DECIMAL_DIG, row[k]);
        fputc('\n', stream);
    }
}

void obj_write(FILE *stream, const struct cloth_fields *cloth) {
    fputs("o ", stream);
    put_name(stream, cloth->name);
    fputc('\n', stream);
    put_rows(stream, "v", cloth->positions);
    put_rows(stream, "vt", cloth->uvs);
    put_rows(stream, "vn", cloth->normals);
    fputs("s 1\n", stream);
    const uint32_t *vertices = cloth->triangles->data;
    for (uint32_t corner = 0; corner < 3 * cloth->triangles->shape[0]; corner++)
        fprintf(stream, "%s %u/%u/%u%s", corner % 3 == 0 ? "f" : "", vertices[corner] + 1, corner + 1,
                vertices[corner] + 1, corner % 3 == 2 ? "\n" : "");
}
