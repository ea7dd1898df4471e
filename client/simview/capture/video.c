#include "client/simview/capture/video.h"

#include "client/lib/failure.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const double FASTEST_GIF = 50; // pictures a second; browsers play anything faster at 10

// A GIF needs a palette of its own. For the rest, players want 4:2:0 chroma, and that wants even sides.
static void choose_filter(char *filter, size_t size, const char *path, double pictures_per_second) {
    const char *extension = strrchr(path, '.');
    if (extension && strcasecmp(extension, ".gif") == 0)
        snprintf(filter, size,
                 "fps=%.9g,split[a][b];[a]palettegen[p];[b][p]paletteuse=dither=bayer:bayer_scale=4",
                 fmin(pictures_per_second, FASTEST_GIF));
    else
        snprintf(filter, size, "pad=ceil(iw/2)*2:ceil(ih/2)*2,format=yuv420p");
}

// Returns 0 or an errno. The `file:` keeps ffmpeg from reading the path as an option or an address.
static int spawn(struct video *video, int input, double pictures_per_second) {
    char rate[32], filter[128], file[PATH_MAX + 8];
    snprintf(rate, sizeof rate, "%.9g", pictures_per_second);
    choose_filter(filter, sizeof filter, video->path, pictures_per_second);
    if (snprintf(file, sizeof file, "file:%s", video->path) >= (int)sizeof file)
        return ENAMETOOLONG;
    char *arguments[] = {"ffmpeg",     "-loglevel", "error", "-y",     "-f",  "image2pipe", "-c:v", "png",
                         "-framerate", rate,        "-i",    "pipe:0", "-vf", filter,       file,   NULL};
    posix_spawn_file_actions_t actions;
    int failure = posix_spawn_file_actions_init(&actions);
    if (failure)
        return failure;
    failure = posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    if (!failure)
        failure = posix_spawnp(&video->ffmpeg, arguments[0], &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

bool video_open(struct video *video, const char *path, double pictures_per_second, struct simd_error *error) {
    *video = (struct video){.path = path};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return FAILURE(error, ERROR_LIMIT, "cannot make a pipe: %m");
    signal(SIGPIPE, SIG_IGN);
    video->stream = fdopen(ends[1], "wb");
    const int failure = video->stream ? spawn(video, ends[0], pictures_per_second) : errno;
    close(ends[0]);
    if (!failure)
        return true;
    if (video->stream)
        fclose(video->stream);
    else
        close(ends[1]);
    video->stream = NULL;
    return FAILURE(error, ERROR_UNAVAILABLE, "cannot run ffmpeg, which --video needs: %s", strerror(failure));
}

bool video_close(struct video *video, struct simd_error *error) {
    const bool is_flushed = fclose(video->stream) == 0;
    int status;
    return (waitpid(video->ffmpeg, &status, 0) > 0 && status == 0 && is_flushed) ||
           FAILURE(error, ERROR_UNAVAILABLE, "ffmpeg could not write %s", video->path);
}
