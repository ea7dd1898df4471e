// The strain view: its scale, and the fields that it asks a world to publish.
#pragma once

#include "client/simview/remote.h"

#define STRAIN_DECADES 4 // the scale is logarithmic, and ends at a strain of 1

extern const float strain_colours[STRAIN_DECADES + 1][3]; // sRGB, at each power of ten

// The greatest principal strain of warp, weft and shear, but no less than the scale's start.
float strain_shown(const float strain[3]);

// The name of the triangles of a cloth whose strain the frame lacks, or NULL. `next` is where to search from
// and is moved on, or is NULL for the first.
const char *strain_missing(const struct simd_frame *frame, size_t *next);

// Adds the missing fields to the scene's `publish`, and their names, as char[80], to `added`.
void strain_ask(struct vector *added, struct remote *remote, const struct simd_frame *frame);

// Takes them out again.
void strain_withdraw(struct vector *added, struct remote *remote);
