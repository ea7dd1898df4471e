// Uploads and downloads pass through a buffer of pinned memory, since copies of other memory make the
// host wait for the stream. The buffer grows until a step's copies fit, up to a limit.
#pragma once

#include "daemon/backend/cuda/driver.h"

enum { STAGED_DOWNLOADS = 256 };

// Bytes on their way from pinned memory to where they were asked for.
struct delivery {
    void *to;
    const void *from;
    size_t bytes;
};

struct staging {
    CUstream stream;
    unsigned char *pinned;
    size_t capacity, used;
    struct delivery downloads[STAGED_DOWNLOADS];
    uint32_t download_count;
};

static inline CUdeviceptr device_address(const void *memory) {
    return (CUdeviceptr)(uintptr_t)memory;
}

static inline void *device_pointer(CUdeviceptr address) {
    return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr): the driver's form of a pointer
}

// Starts a stream of its own in a zeroed `staging`, which needs staging_close() even on failure.
CUresult staging_open(struct staging *staging);
void staging_close(struct staging *staging);

CUresult staging_upload(struct staging *staging, void *to, const void *from, size_t bytes);
CUresult staging_download(struct staging *staging, void *to, const void *from, size_t bytes);

// Waits for the stream, and delivers the downloads. They are dropped on failure.
CUresult staging_drain(struct staging *staging);
