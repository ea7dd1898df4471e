// One world's device on a GPU: a stream for its work, and another for its exports.
#include "daemon/backend/cuda.h"

#include "daemon/backend/cuda/exports.h"
#include "daemon/backend/cuda/graphs.h"

#include <stdlib.h>

// The first failure since it was last reported.
struct failure {
    bool happened;
    struct error error;
};

struct cuda_device {
    struct device device;
    struct gpu *gpu;
    struct staging staging;
    struct exports exports;
    struct graphs graphs;
    struct failure work_failure, export_failure;
};

static bool note(const struct cuda_device *cuda, struct failure *failure, CUresult result,
                 const char *doing) {
    if (result == CUDA_SUCCESS)
        return true;
    struct error error;
    gpu_explain(cuda->gpu, result, doing, &error);
    if (!failure->happened)
        *failure = (struct failure){true, error};
    return false;
}

static bool note_work(struct cuda_device *cuda, CUresult result, const char *doing) {
    return note(cuda, &cuda->work_failure, result, doing);
}

static bool report(struct failure *failure, struct error *error) {
    if (!failure->happened)
        return true;
    *error = failure->error;
    failure->happened = false;
    return false;
}

// A thread may hold devices on several GPUs, as when a world is rebuilt, so each call names its context.
static struct cuda_device *enter(struct device *device) {
    struct cuda_device *cuda = (struct cuda_device *)device;
    note_work(cuda, driver.cuCtxSetCurrent(cuda->gpu->context), "switching contexts");
    return cuda;
}

static void cuda_close(struct device *device) {
    struct cuda_device *cuda = enter(device);
    staging_close(&cuda->staging);
    exports_close(&cuda->exports);
    graphs_clear(&cuda->graphs);
    gpu_leave(cuda->gpu);
    free(cuda);
}

static void *cuda_allocate(struct device *device, size_t bytes) {
    struct cuda_device *cuda = enter(device);
    CUdeviceptr memory;
    const CUresult result = driver.cuMemAlloc(&memory, bytes);
    if (result == CUDA_ERROR_OUT_OF_MEMORY || !note_work(cuda, result, "allocating"))
        return NULL;
    note_work(cuda, driver.cuMemsetD8Async(memory, 0, bytes, cuda->staging.stream), "clearing memory");
    return device_pointer(memory);
}

// cuMemFree does not promise to wait for the passes that use the memory.
static void cuda_release(struct device *device, void *memory) {
    struct cuda_device *cuda = enter(device);
    note_work(cuda, driver.cuStreamSynchronize(cuda->staging.stream), "running kernels");
    note_work(cuda, driver.cuMemFree(device_address(memory)), "freeing memory");
}

static void cuda_upload(struct device *device, void *to, const void *from, size_t bytes) {
    struct cuda_device *cuda = enter(device);
    note_work(cuda, staging_upload(&cuda->staging, to, from, bytes), "uploading");
}

static void cuda_download(struct device *device, void *to, const void *from, size_t bytes) {
    struct cuda_device *cuda = enter(device);
    note_work(cuda, staging_download(&cuda->staging, to, from, bytes), "downloading");
}

// After a failure, passes might follow indices that never arrived, and poison every world's context.
static void cuda_run(struct device *device, const struct pass *passes, uint32_t count) {
    struct cuda_device *cuda = enter(device);
    if (!cuda->work_failure.happened)
        note_work(cuda, graphs_launch(&cuda->graphs, cuda->gpu, cuda->staging.stream, passes, count),
                  "launching kernels");
}

static void cuda_catch_up(struct device *device) {
    struct cuda_device *cuda = enter(device);
    note_work(cuda, staging_drain(&cuda->staging), "running kernels");
}

static bool cuda_wait(struct device *device, struct error *error) {
    cuda_catch_up(device);
    return report(&((struct cuda_device *)device)->work_failure, error);
}

static void *cuda_export_to(struct device *device, void *host, size_t bytes) {
    struct cuda_device *cuda = enter(device);
    void *room = NULL;
    note(cuda, &cuda->export_failure, exports_add(&cuda->exports, host, bytes, &room), "publishing");
    return room;
}

static void cuda_send_exports(struct device *device) {
    struct cuda_device *cuda = enter(device);
    if (cuda->work_failure.happened) // the passes that fill them did not run
        cuda->export_failure = cuda->work_failure;
    else
        note(cuda, &cuda->export_failure, exports_send(&cuda->exports, cuda->staging.stream), "publishing");
}

static bool cuda_wait_exports(struct device *device, struct error *error) {
    struct cuda_device *cuda = enter(device);
    note(cuda, &cuda->export_failure, exports_receive(&cuda->exports), "publishing");
    return report(&cuda->export_failure, error);
}

static const struct device_type cuda_type = {
    .name = "cuda",
    .close = cuda_close,
    .allocate = cuda_allocate,
    .release = cuda_release,
    .upload = cuda_upload,
    .download = cuda_download,
    .run = cuda_run,
    .wait = cuda_wait,
    .catch_up = cuda_catch_up,
    .export_to = cuda_export_to,
    .send_exports = cuda_send_exports,
    .wait_exports = cuda_wait_exports,
};

struct device *cuda_open(int32_t ordinal, size_t free_bytes, struct error *error) {
    struct cuda_device *cuda = calloc(1, sizeof *cuda);
    if (!cuda) {
        error_set(error, ERROR_LIMIT, "out of memory");
        return NULL;
    }
    cuda->device.type = &cuda_type;
    cuda->exports.device = &cuda->device;
    if (!(cuda->gpu = gpu_join(ordinal, free_bytes, error))) {
        free(cuda);
        return NULL;
    }
    CUresult result = staging_open(&cuda->staging);
    if (result == CUDA_SUCCESS)
        result = exports_open(&cuda->exports);
    if (result == CUDA_SUCCESS)
        return &cuda->device;
    gpu_explain(cuda->gpu, result, "taking a new world", error);
    cuda_close(&cuda->device);
    return NULL;
}
