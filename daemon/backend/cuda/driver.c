#include "daemon/backend/cuda/driver.h"

#include <dlfcn.h>

struct cuda_driver driver;

const char *driver_describe(CUresult result) {
    const char *text = NULL;
    return driver.cuGetErrorString(result, &text) == CUDA_SUCCESS ? text : "unknown error";
}

static bool find_functions(PFN_cuGetProcAddress_v11030 find, struct error *error) {
    static const struct {
        const char *name;
        int version;
        void **function;
    } wanted[] = {
#define WANTED(name, version) {#name, version, (void **)&driver.name},
        CUDA_FUNCTIONS(WANTED)};
    for (size_t k = 0; k < sizeof wanted / sizeof *wanted; k++)
        if (!find || find(wanted[k].name, wanted[k].function, wanted[k].version, 0) != CUDA_SUCCESS ||
            !*wanted[k].function)
            return FAIL(error, ERROR_UNAVAILABLE, "the NVIDIA driver is too old: it lacks %s",
                        wanted[k].name);
    return true;
}

bool driver_load(bool *may_have_gpu, struct error *error) {
    // Never closed: the driver starts threads of its own.
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!(*may_have_gpu = library != NULL))
        return FAIL(error, ERROR_UNAVAILABLE, "no NVIDIA driver (%s)", dlerror());
    // The symbol without a suffix keeps the four parameters that it had in CUDA 11.3.
    if (!find_functions((PFN_cuGetProcAddress_v11030)dlsym(library, "cuGetProcAddress"), error))
        return false;
    int version = 0;
    CUresult result = driver.cuInit(0);
    *may_have_gpu = result != CUDA_ERROR_NO_DEVICE && result != CUDA_ERROR_STUB_LIBRARY;
    if (result == CUDA_SUCCESS)
        result = driver.cuDriverGetVersion(&version);
    if (result != CUDA_SUCCESS)
        return FAIL(error, ERROR_UNAVAILABLE, "the NVIDIA driver did not start: %s", driver_describe(result));
    if (version / 1000 < CUDA_VERSION / 1000)
        return FAIL(error, ERROR_UNAVAILABLE, "the NVIDIA driver runs CUDA %d, and this build needs CUDA %d",
                    version / 1000, CUDA_VERSION / 1000);
    return true;
}
