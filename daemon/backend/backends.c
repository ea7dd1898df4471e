#include "daemon/backend/backends.h"

#include "daemon/backend/cpu.h"

#include <stdlib.h>

struct backends {
    struct pool *pool;
    const struct cpu_width *width;
};

struct backends *backends_create(int threads, const char *width_cap, struct error *error) {
    const struct cpu_width *width = cpu_choose_width(width_cap, error);
    if (!width)
        return NULL;
    struct backends *backends = calloc(1, sizeof *backends);
    if (!backends || !(backends->pool = pool_create(threads))) {
        free(backends);
        error_set(error, ERROR_LIMIT, "cannot start %d threads", threads);
        return NULL;
    }
    backends->width = width;
    return backends;
}

void backends_destroy(struct backends *backends) {
    if (backends)
        pool_destroy(backends->pool);
    free(backends);
}

struct backend_status backends_status(struct backends *backends, enum backend_kind kind) {
    if (kind == BACKEND_CPU)
        return (struct backend_status){"cpu", true, backends->width->name};
    return (struct backend_status){kind == BACKEND_CUDA ? "cuda" : "gles", false, "not in this build"};
}

struct device *backends_open(struct backends *backends, const struct scene *scene, struct error *error) {
    if (scene->backend != BACKEND_AUTO && scene->backend != BACKEND_CPU) {
        const struct backend_status status = backends_status(backends, scene->backend);
        error_set(error, ERROR_UNAVAILABLE, "the %s backend is unavailable: %s", status.name, status.reason);
        error_set_path(error, "backend");
        return NULL;
    }
    struct device *device = cpu_open(backends->pool, backends->width->kernels);
    if (!device)
        error_set(error, ERROR_LIMIT, "out of memory");
    return device;
}
