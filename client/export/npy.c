#include "client/export/npy.h"

enum { HEADER_BYTES = 128, PREAMBLE_BYTES = 10 }; // four axes of ten digits fit

void npy_write(FILE *stream, const struct simd_field *field) {
    char description[HEADER_BYTES];
    char *end = description + sprintf(description, "{'descr': '<%c4', 'fortran_order': False, 'shape': (",
                                      field->element == SIMD_FLOAT32 ? 'f' : 'u');
    for (uint32_t axis = 0; axis < field->rank; axis++)
        end += sprintf(end, "%u, ", field->shape[axis]);
    sprintf(end, ")}");

    const unsigned char preamble[PREAMBLE_BYTES] = {
        0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, HEADER_BYTES - PREAMBLE_BYTES, 0};
    fwrite(preamble, 1, sizeof preamble, stream);
    fprintf(stream, "%-*s\n", HEADER_BYTES - PREAMBLE_BYTES - 1, description);
    fwrite(field->data, 1, field->bytes, stream);
}
