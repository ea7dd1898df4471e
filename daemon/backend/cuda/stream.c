#include "daemon/backend/cuda/stream.h"

#include "daemon/backend/cuda/sharing.h"

#include <assert.h>
#include <string.h>
#include <sys/param.h>

enum {
    FIRST_PINNED_BYTES = 64 << 10,
    MOST_PINNED_BYTES = 16 << 20,
    ALIGNMENT = 64,
    // A GPU that drives a display ends any launch that takes seconds.
    MOST_INSTRUCTIONS = 16384,
    MOST_IMAGE_BYTES = 8 << 20, // past this, the device is waited for so that the image can be used again
};

// The stream must be idle. The old buffer stays if there is no new one.
static CUresult resize(struct stream *stream, size_t capacity) {
    void *pinned;
    const CUresult result =
        driver.cuMemHostAlloc(&pinned, capacity + MOST_COHORT_WIDTH * sizeof(struct program), 0);
    if (result != CUDA_SUCCESS)
        return result;
    if (stream->pinned)
        driver.cuMemFreeHost(stream->pinned);
    stream->pinned = pinned;
    stream->capacity = capacity;
    return CUDA_SUCCESS;
}

CUresult stream_open(struct stream *stream, const struct gpu *gpu) {
    stream->gpu = gpu;
    const CUresult result = driver.cuStreamCreate(&stream->handle, CU_STREAM_NON_BLOCKING);
    return result == CUDA_SUCCESS ? resize(stream, FIRST_PINNED_BYTES) : result;
}

void stream_close(struct stream *stream) {
    if (stream->handle) {
        driver.cuStreamSynchronize(stream->handle);
        driver.cuStreamDestroy(stream->handle);
    }
    if (stream->pinned)
        driver.cuMemFreeHost(stream->pinned);
    program_writer_release(&stream->writer);
}

CUresult stream_clear(struct stream *stream, CUdeviceptr memory, size_t bytes) {
    stream->is_busy = true;
    return driver.cuMemsetD8Async(memory, 0, bytes, stream->handle);
}

// Lists that have a count are often a few times as long as the program's other ranges, so the group is larger
// than those need.
static CUresult launch_alone(struct stream *stream, struct launch launch) {
    enum { SURPLUS = 2 };
    const struct entry *entry = &stream->gpu->entries[launch.entry_point];
    const uint32_t blocks = (uint32_t)MIN((uint64_t)SURPLUS * launch.blocks, entry->resident_blocks);
    void *parameters[] = {&launch.program, &(const struct program *){NULL}};
    stream->is_busy = true;
    return driver.cuLaunchCooperativeKernel(entry->function, MAX(blocks, 1), 1, 1, BLOCK_THREADS, 1, 1, 0,
                                            stream->handle, parameters);
}

CUresult stream_launch(struct stream *stream) {
    assert(stream->writer.loop_depth == 0);
    return program_is_empty(&stream->writer) ? CUDA_SUCCESS
                                             : launch_alone(stream, program_finish(&stream->writer));
}

// A shared launch goes on another world's stream, so it must not have to follow anything on this one.
static CUresult finish_work(struct stream *stream) {
    if (!stream->is_busy && !program_is_empty(&stream->writer) && sharing_suits(&stream->writer))
        return sharing_run(stream->gpu, stream->handle, (struct program *)(stream->pinned + stream->capacity),
                           program_finish(&stream->writer));
    const CUresult result = stream_launch(stream);
    if (result != CUDA_SUCCESS || !stream->is_busy)
        return result;
    stream->is_busy = false;
    return driver.cuStreamSynchronize(stream->handle);
}

CUresult stream_drain(struct stream *stream) {
    const CUresult result = finish_work(stream);
    for (uint32_t k = 0; result == CUDA_SUCCESS && k < stream->download_count; k++)
        memcpy(stream->downloads[k].to, stream->downloads[k].from, stream->downloads[k].bytes);
    stream->used = stream->download_count = 0;
    if (result == CUDA_SUCCESS && (stream->has_new_frame || stream->writer.used > MOST_IMAGE_BYTES / 2)) {
        program_rewind(&stream->writer);
        stream->has_new_frame = false;
    }
    return result;
}

void stream_discard(struct stream *stream) {
    driver.cuStreamSynchronize(stream->handle);
    program_discard(&stream->writer);
    program_rewind(&stream->writer);
    stream->used = stream->download_count = 0;
    stream->is_busy = false;
}

static CUresult keep_program_short(struct stream *stream) {
    if (stream->writer.loop_depth > 0)
        return CUDA_SUCCESS;
    if (stream->writer.used > MOST_IMAGE_BYTES)
        return stream_drain(stream);
    return stream->writer.instruction_count >= MOST_INSTRUCTIONS ? stream_launch(stream) : CUDA_SUCCESS;
}

CUresult stream_run(struct stream *stream, const struct pass *passes, uint32_t count) {
    CUresult result = keep_program_short(stream);
    for (uint32_t k = 0; result == CUDA_SUCCESS && k < count; k++)
        result = program_add_pass(&stream->writer, &passes[k]);
    return result;
}

// Finds room for `*bytes`, or lowers them to what the whole buffer holds.
static CUresult reserve(struct stream *stream, size_t *bytes, unsigned char **room) {
    const size_t wanted = stream->used + *bytes;
    if (wanted > stream->capacity || stream->download_count == STAGED_DOWNLOADS) {
        const CUresult result = stream_drain(stream);
        if (result != CUDA_SUCCESS)
            return result;
        size_t capacity = stream->capacity;
        while (capacity < wanted && capacity < MOST_PINNED_BYTES)
            capacity *= 2;
        if (capacity > stream->capacity)
            resize(stream, capacity); // without it, copies go in more pieces
    }
    *bytes = MIN(*bytes, stream->capacity);
    *room = stream->pinned + stream->used;
    stream->used += roundup(*bytes, ALIGNMENT);
    return CUDA_SUCCESS;
}

typedef CUresult piece_copy(struct stream *stream, void *to, const void *from, void *room, size_t bytes);

static CUresult copy_in_pieces(struct stream *stream, piece_copy *copy_piece, char *to, const char *from,
                               size_t bytes) {
    CUresult result = CUDA_SUCCESS;
    for (size_t done = 0, piece; result == CUDA_SUCCESS && done < bytes; done += piece) {
        unsigned char *room;
        piece = bytes - done;
        result = reserve(stream, &piece, &room);
        if (result == CUDA_SUCCESS)
            result = copy_piece(stream, to + done, from + done, room, piece);
    }
    return result;
}

static CUresult upload_piece(struct stream *stream, void *to, const void *from, void *room, size_t bytes) {
    const CUresult result = stream_launch(stream);
    stream->is_busy = true;
    return result == CUDA_SUCCESS ? driver.cuMemcpyHtoDAsync(device_address(to), memcpy(room, from, bytes),
                                                             bytes, stream->handle)
                                  : result;
}

static CUresult download_piece(struct stream *stream, void *to, const void *from, void *room, size_t bytes) {
    stream->downloads[stream->download_count++] = (struct delivery){to, room, bytes};
    if (bytes <= SMALL_COPY_BYTES)
        return program_add_copy(&stream->writer, room, from, (uint32_t)bytes);
    const CUresult result = stream_launch(stream);
    stream->is_busy = true;
    return result == CUDA_SUCCESS
               ? driver.cuMemcpyDtoHAsync(room, device_address(from), bytes, stream->handle)
               : result;
}

CUresult stream_upload(struct stream *stream, void *to, const void *from, size_t bytes) {
    if (bytes > SMALL_COPY_BYTES)
        return copy_in_pieces(stream, upload_piece, to, from, bytes);
    const CUresult result = keep_program_short(stream);
    return result == CUDA_SUCCESS ? program_add_upload(&stream->writer, to, from, (uint32_t)bytes) : result;
}

CUresult stream_download(struct stream *stream, void *to, const void *from, size_t bytes) {
    return copy_in_pieces(stream, download_piece, to, from, bytes);
}
