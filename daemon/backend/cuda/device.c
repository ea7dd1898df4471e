// One world's device on a GPU: a stream for its work, and another for its exports.
#include "daemon/backend/cuda.h"

#include "daemon/backend/cuda/exports.h"

#include <stdlib.h>

// The first failure since it was last reported.
struct failure {
    bool happened;
    struct error error;
};

struct cuda_device {
    struct device device;
    struct gpu *gpu;
    struct stream stream;
    struct exports exports;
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

// After a failure, passes might follow indices that never arrived, and poison every world's context. So all
// work is dropped until the failure has been reported, and with it any frame that the program was to copy.
static bool note_work(struct cuda_device *cuda, CUresult result, const char *doing) {
    if (note(cuda, &cuda->work_failure, result, doing))
        return true;
    stream_discard(&cuda->stream);
    if (cuda->exports.state == EXPORTS_IN_PROGRAM) {
        cuda->export_failure = cuda->work_failure;
        cuda->exports.state = EXPORTS_UNSENT;
    }
    return false;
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
    stream_close(&cuda->stream);
    exports_close(&cuda->exports);
    gpu_leave(cuda->gpu);
    free(cuda);
}

static void *cuda_allocate(struct device *device, size_t bytes) {
    struct cuda_device *cuda = enter(device);
    CUdeviceptr memory;
    const CUresult result = driver.cuMemAlloc(&memory, bytes);
    if (result == CUDA_ERROR_OUT_OF_MEMORY || !note_work(cuda, result, "allocating"))
        return NULL;
    note_work(cuda, stream_clear(&cuda->stream, memory, bytes), "clearing memory");
    return device_pointer(memory);
}

static void cuda_catch_up(struct device *device) {
    struct cuda_device *cuda = enter(device);
    if (note_work(cuda, stream_drain(&cuda->stream), "running kernels") &&
        cuda->exports.state == EXPORTS_IN_PROGRAM)
        cuda->exports.state = EXPORTS_COPIED;
}

// cuMemFree does not promise to wait for the passes that use the memory.
static void cuda_release(struct device *device, void *memory) {
    cuda_catch_up(device);
    note_work((struct cuda_device *)device, driver.cuMemFree(device_address(memory)), "freeing memory");
}

static void cuda_upload(struct device *device, void *to, const void *from, size_t bytes) {
    struct cuda_device *cuda = enter(device);
    if (!cuda->work_failure.happened)
        note_work(cuda, stream_upload(&cuda->stream, to, from, bytes), "uploading");
}

static void cuda_download(struct device *device, void *to, const void *from, size_t bytes) {
    struct cuda_device *cuda = enter(device);
    if (!cuda->work_failure.happened)
        note_work(cuda, stream_download(&cuda->stream, to, from, bytes), "downloading");
}

static void cuda_run(struct device *device, const struct pass *passes, uint32_t count) {
    struct cuda_device *cuda = enter(device);
    if (!cuda->work_failure.happened)
        note_work(cuda, stream_run(&cuda->stream, passes, count), "launching kernels");
}

static bool cuda_begin_loop(struct device *device) {
    struct cuda_device *cuda = enter(device);
    if (!cuda->work_failure.happened)
        note_work(cuda, program_begin_loop(&cuda->stream.writer), "launching kernels");
    return true;
}

static void cuda_end_loop(struct device *device, const uint32_t *while_set) {
    struct cuda_device *cuda = enter(device);
    if (!cuda->work_failure.happened)
        note_work(cuda, program_end_loop(&cuda->stream.writer, while_set), "launching kernels");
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
    if (cuda->work_failure.happened || // the passes that fill them did not run
        !note_work(cuda, exports_send(&cuda->exports, &cuda->stream), "publishing"))
        cuda->export_failure = cuda->work_failure;
}

static bool cuda_wait_exports(struct device *device, struct error *error) {
    struct cuda_device *cuda = enter(device);
    if (cuda->exports.state == EXPORTS_IN_PROGRAM)
        cuda_catch_up(device);
    note(cuda, &cuda->export_failure, exports_receive(&cuda->exports), "publishing");
    return report(&cuda->export_failure, error);
}

static void cuda_unpin(struct pinned_frames *frames) {
    if (driver.cuCtxSetCurrent(frames->context) == CUDA_SUCCESS)
        driver.cuMemHostUnregister(frames->start);
}

// Some drivers refuse to pin a mapped file, and frames are then copied by the host.
static void cuda_pin(struct device *device, struct pinned_frames *frames) {
    const struct cuda_device *cuda = enter(device);
    if (driver.cuMemHostRegister(frames->start, frames->bytes,
                                 CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP) != CUDA_SUCCESS)
        return;
    frames->unpin = cuda_unpin;
    frames->context = cuda->gpu->context;
    CUdeviceptr address;
    if (driver.cuMemHostGetDevicePointer(&address, frames->start, 0) == CUDA_SUCCESS)
        frames->mapped = device_pointer(address);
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
    .begin_loop = cuda_begin_loop,
    .end_loop = cuda_end_loop,
    .pin = cuda_pin,
    .export_to = cuda_export_to,
    .send_exports = cuda_send_exports,
    .wait_exports = cuda_wait_exports,
};

struct device *cuda_open(int32_t ordinal, struct cuda_needs needs, struct error *error) {
    struct cuda_device *cuda = calloc(1, sizeof *cuda);
    if (!cuda) {
        error_set(error, ERROR_LIMIT, "out of memory");
        return NULL;
    }
    cuda->device.type = &cuda_type;
    cuda->exports.device = &cuda->device;
    if (!(cuda->gpu = gpu_join(ordinal, needs, error))) {
        free(cuda);
        return NULL;
    }
    CUresult result = stream_open(&cuda->stream, cuda->gpu);
    if (result == CUDA_SUCCESS)
        result = exports_open(&cuda->exports);
    if (result == CUDA_SUCCESS)
        return &cuda->device;
    gpu_explain(cuda->gpu, result, "taking a new world", error);
    cuda_close(&cuda->device);
    return NULL;
}
