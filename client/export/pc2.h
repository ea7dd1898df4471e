// A point cache: a header, and then every vertex's position in each frame. Its header is rewritten after
// each frame, so a bake that is cut short leaves a valid cache.
#pragma once

#include "client/export/subject.h"

struct pc2 {
    uint32_t vertices, frames;
    uint64_t first_step, every;
};

// Adds a frame to the file at `path`, which it creates for the first. False on failure, or if the format
// cannot follow the cloth, and then the file has the frames that it had.
bool pc2_append(struct pc2 *cache, const char *path, const struct cloth_fields *cloth, uint64_t step,
                struct simd_error *error);
