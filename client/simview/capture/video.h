// An ffmpeg process that turns a stream of PNG pictures into a video file.
#pragma once

#include "client/lib/client.h"

#include <stdio.h>
#include <sys/types.h>

struct video {
    FILE *stream; // for the pictures
    pid_t ffmpeg;
    const char *path;
};

// The path's extension chooses the format. False on failure, which leaves nothing to close.
bool video_open(struct video *video, const char *path, double pictures_per_second, struct simd_error *error);

// Waits until the file is whole. False if ffmpeg failed, and it has then said why.
bool video_close(struct video *video, struct simd_error *error);
