// One world's work, in order. Passes and small copies gather in a program, which is launched when something
// has to follow it. Large copies go through pinned memory, since copies of other memory make the host wait
// for the stream. That buffer grows until a step's copies fit, up to a limit.
#pragma once

#include "daemon/backend/cuda/program.h"

enum { STAGED_DOWNLOADS = 256 };

// A copy of up to this many bytes is an instruction of a program. A larger one is worth the copy engine.
enum { SMALL_COPY_BYTES = 256 << 10 };

// Bytes on their way from pinned memory to where they were asked for.
struct delivery {
    void *to;
    const void *from;
    size_t bytes;
};

struct stream {
    const struct gpu *gpu;
    CUstream handle;
    bool is_busy;       // it has been given work since it was last waited for
    bool has_new_frame; // a frame has ended since the programs were last rewound
    struct program_writer writer;

    unsigned char *pinned; // followed by a table for sharing_run()
    size_t capacity, used;
    struct delivery downloads[STAGED_DOWNLOADS];
    uint32_t download_count;
};

// For a zeroed stream, which needs stream_close() even on failure.
CUresult stream_open(struct stream *stream, const struct gpu *gpu);
void stream_close(struct stream *stream);

// For memory that no pass has used yet.
CUresult stream_clear(struct stream *stream, CUdeviceptr memory, size_t bytes);

CUresult stream_run(struct stream *stream, const struct pass *passes, uint32_t count);
CUresult stream_upload(struct stream *stream, void *to, const void *from, size_t bytes);
CUresult stream_download(struct stream *stream, void *to, const void *from, size_t bytes);

// Launches the program so far, if there is any.
CUresult stream_launch(struct stream *stream);

// Finishes all its work, and delivers the downloads. They are dropped on failure.
CUresult stream_drain(struct stream *stream);

// After a failure: waits for what was launched, and drops the rest.
void stream_discard(struct stream *stream);
