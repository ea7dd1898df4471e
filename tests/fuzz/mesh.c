// A mesh that any reader accepts must have only corners that are among its vertices.
#include "client/loader/formats/obj.h"
#include "client/loader/formats/ply.h"
#include "client/loader/formats/stl.h"
#include "client/loader/gltf/gltf.h"
#include "tests/fuzz/fuzz.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    __typeof__(&obj_parse) const readers[] = {obj_parse, ply_parse, stl_parse, gltf_parse};
    char *text = memcpy(calloc(size + 1, 1), data, size);
    for (size_t reader = 0; reader < sizeof readers / sizeof *readers; reader++) {
        struct mesh mesh = {0};
        struct simd_error error;
        if (readers[reader]("fuzz", text, size, &mesh, &error))
            for (size_t k = 0; k < 3 * mesh.triangles.count; k++)
                assert(((const uint32_t *)mesh.triangles.items)[k] < mesh.positions.count);
        mesh_destroy(&mesh);
    }
    free(text);
    return 0;
}
