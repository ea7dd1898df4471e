#include "client/export/vdb.h"

#include "client/common/beside.h"
#include "client/lib/failure.h"

#include <dlfcn.h>

vdb_writer *vdb_load(struct simd_error *error) {
    char path[PATH_MAX];
    if (!beside_program("../lib/simd/vdb.so", path, error))
        return NULL;
    void *module = dlopen(path, RTLD_NOW);
    vdb_writer *writer = module ? (vdb_writer *)dlsym(module, "simd_vdb_write") : NULL;
    if (!writer)
        failure_set(error, ERROR_UNAVAILABLE,
                    "--format vdb needs simd's OpenVDB exporter: `apt install g++ libopenvdb-dev` and run "
                    "`make` again, or install the package simd-vdb (%s)",
                    dlerror());
    return writer;
}
