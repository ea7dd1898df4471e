#include "client/export/pc2.h"

#include "client/lib/failure.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#define OTHER_FORMATS "; --format obj, vtk or npy can"

struct header {
    char magic[12];
    int32_t version, vertices;
    float first_frame, frames_per_sample;
    int32_t samples;
};

static bool can_follow(const struct pc2 *cache, const struct cloth_fields *cloth, uint64_t step,
                       struct simd_error *error) {
    if (cloth->positions->shape[0] != cache->vertices)
        return FAILURE(error, ERROR_INVALID,
                       "cloth '%s' goes from %u to %u vertices by step %" PRIu64
                       ", which PC2 cannot hold" OTHER_FORMATS,
                       cloth->name, cache->vertices, cloth->positions->shape[0], step);
    return step == cache->first_step + cache->frames * cache->every ||
           FAILURE(error, ERROR_INVALID,
                   "cloth '%s' comes back at step %" PRIu64
                   " after a gap, which PC2 cannot hold" OTHER_FORMATS,
                   cloth->name, step);
}

static bool write_at(int file, const void *data, size_t bytes, off_t offset) {
    for (size_t done = 0; done < bytes;) {
        const ssize_t written = pwrite(file, (const char *)data + done, bytes - done, offset + (off_t)done);
        if (written <= 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

bool pc2_append(struct pc2 *cache, const char *path, const struct cloth_fields *cloth, uint64_t step,
                struct simd_error *error) {
    if (!can_follow(cache, cloth, step, error))
        return false;
    const int file = open(path, O_WRONLY | O_CLOEXEC | (cache->frames ? 0 : O_CREAT | O_EXCL), 0666);
    if (file < 0)
        return FAILURE(error, ERROR_UNAVAILABLE, "cannot write %s: %m", path);
    const struct header header = {"POINTCACHE2",
                                  1,
                                  (int32_t)cache->vertices,
                                  (float)cache->first_step,
                                  (float)cache->every,
                                  (int32_t)cache->frames + 1};
    const off_t end = (off_t)(sizeof header + cache->frames * cloth->positions->bytes);
    const bool written = write_at(file, cloth->positions->data, cloth->positions->bytes, end) &&
                         write_at(file, &header, sizeof header, 0);
    if (!written) {
        failure_set(error, ERROR_UNAVAILABLE, "cannot write %s: %m", path);
        if ((cache->frames ? ftruncate(file, end) : unlink(path)) != 0)
            failure_prefix(error, "part of a frame is left: ");
    }
    cache->frames += written;
    return (close(file) == 0 || FAILURE(error, ERROR_UNAVAILABLE, "cannot write %s: %m", path)) && written;
}
