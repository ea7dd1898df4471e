// The fields that the strain view needs, and how it asks a world to publish them.
#pragma once

#include "client/simview/window/remote.h"

// The name of the triangles of a cloth whose strain the frame lacks, or NULL. `next` is where to search from
// and is moved on, or is NULL for the first.
const char *strain_missing(const struct simd_frame *frame, size_t *next);

// Adds the missing fields to the scene's `publish`, and their names, as char[80], to `added`.
void strain_ask(struct vector *added, struct remote *remote, const struct simd_frame *frame);

// Takes them out again.
void strain_withdraw(struct vector *added, struct remote *remote);
