#include "client/export/npy.h"

#include "client/common/output.h"

enum { HEADER_BYTES = 128, PREAMBLE_BYTES = 10 }; // four axes of ten digits fit

bool npy_save(const struct simd_field *field, const char *path, struct simd_error *error) {
    char description[HEADER_BYTES];
    char *end = description + sprintf(description, "{'descr': '<%c4', 'fortran_order': False, 'shape': (",
                                      field->element == SIMD_FLOAT32 ? 'f' : 'u');
    for (uint32_t axis = 0; axis < field->rank; axis++)
        end += sprintf(end, "%u, ", field->shape[axis]);
    sprintf(end, ")}");

    struct output output;
    if (!output_open(&output, path, error))
        return false;
    const unsigned char preamble[PREAMBLE_BYTES] = {
        0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, HEADER_BYTES - PREAMBLE_BYTES, 0};
    fwrite(preamble, 1, sizeof preamble, output.stream);
    fprintf(output.stream, "%-*s\n", HEADER_BYTES - PREAMBLE_BYTES - 1, description);
    fwrite(field->data, 1, field->bytes, output.stream);
    return output_close(&output, true, error);
}
