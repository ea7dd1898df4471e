// A mesh that the OBJ reader accepts must have only corners that are among its vertices.
#include "client/loader/obj.h"
#include "tests/fuzz/fuzz.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = memcpy(calloc(size + 1, 1), data, size);
    struct mesh mesh = {0};
    struct simd_error error;
    if (obj_parse("fuzz.obj", text, size, &mesh, &error))
        for (size_t k = 0; k < 3 * mesh.triangles.count; k++)
            assert(((const uint32_t *)mesh.triangles.items)[k] < mesh.positions.count);
    mesh_destroy(&mesh);
    free(text);
    return 0;
}
