#include "daemon/backend/cuda/staging.h"

#include <string.h>

enum { FIRST_BYTES = 64 << 10, MOST_BYTES = 16 << 20, ALIGNMENT = 64 };

// The stream must be idle. The old buffer stays if there is no new one.
static CUresult resize(struct staging *staging, size_t capacity) {
    void *pinned;
    const CUresult result = driver.cuMemHostAlloc(&pinned, capacity, 0);
    if (result != CUDA_SUCCESS)
        return result;
    if (staging->pinned)
        driver.cuMemFreeHost(staging->pinned);
    staging->pinned = pinned;
    staging->capacity = capacity;
    return CUDA_SUCCESS;
}

CUresult staging_open(struct staging *staging) {
    const CUresult result = driver.cuStreamCreate(&staging->stream, CU_STREAM_NON_BLOCKING);
    return result == CUDA_SUCCESS ? resize(staging, FIRST_BYTES) : result;
}

void staging_close(struct staging *staging) {
    if (staging->stream) {
        driver.cuStreamSynchronize(staging->stream);
        driver.cuStreamDestroy(staging->stream);
    }
    if (staging->pinned)
        driver.cuMemFreeHost(staging->pinned);
}

CUresult staging_drain(struct staging *staging) {
    const CUresult result = driver.cuStreamSynchronize(staging->stream);
    for (uint32_t k = 0; result == CUDA_SUCCESS && k < staging->download_count; k++)
        memcpy(staging->downloads[k].to, staging->downloads[k].from, staging->downloads[k].bytes);
    staging->used = staging->download_count = 0;
    return result;
}

// Finds room for `*bytes`, or lowers them to what the whole buffer holds.
static CUresult reserve(struct staging *staging, size_t *bytes, unsigned char **room) {
    const size_t wanted = staging->used + *bytes;
    if (wanted > staging->capacity || staging->download_count == STAGED_DOWNLOADS) {
        const CUresult result = staging_drain(staging);
        if (result != CUDA_SUCCESS)
            return result;
        size_t capacity = staging->capacity;
        while (capacity < wanted && capacity < MOST_BYTES)
            capacity *= 2;
        if (capacity > staging->capacity)
            resize(staging, capacity); // without it, copies go in more pieces
    }
    *bytes = *bytes < staging->capacity ? *bytes : staging->capacity;
    *room = staging->pinned + staging->used;
    staging->used += (*bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return CUDA_SUCCESS;
}

typedef CUresult piece_copy(struct staging *staging, void *to, const void *from, void *room, size_t bytes);

static CUresult copy_in_pieces(struct staging *staging, piece_copy *copy, char *to, const char *from,
                               size_t bytes) {
    CUresult result = CUDA_SUCCESS;
    for (size_t done = 0, piece; result == CUDA_SUCCESS && done < bytes; done += piece) {
        unsigned char *room;
        piece = bytes - done;
        result = reserve(staging, &piece, &room);
        if (result == CUDA_SUCCESS)
            result = copy(staging, to + done, from + done, room, piece);
    }
    return result;
}

static CUresult upload_piece(struct staging *staging, void *to, const void *from, void *room, size_t bytes) {
    return driver.cuMemcpyHtoDAsync(device_address(to), memcpy(room, from, bytes), bytes, staging->stream);
}

static CUresult download_piece(struct staging *staging, void *to, const void *from, void *room,
                               size_t bytes) {
    const CUresult result = driver.cuMemcpyDtoHAsync(room, device_address(from), bytes, staging->stream);
    if (result == CUDA_SUCCESS)
        staging->downloads[staging->download_count++] = (struct delivery){to, room, bytes};
    return result;
}

CUresult staging_upload(struct staging *staging, void *to, const void *from, size_t bytes) {
    return copy_in_pieces(staging, upload_piece, to, from, bytes);
}

CUresult staging_download(struct staging *staging, void *to, const void *from, size_t bytes) {
    return copy_in_pieces(staging, download_piece, to, from, bytes);
}
