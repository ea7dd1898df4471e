// What is worth a file of its own in a frame: a cloth, or the smoke. Optional fields may be NULL.
#pragma once

#include "client/lib/client.h"

struct cloth_fields {
    char name[sizeof(((struct simd_field *)0)->name)];
    const struct simd_field *positions, *normals, *triangles, *uvs;
    const struct simd_field *velocities, *strain; // optional
};

struct smoke_fields {
    const struct simd_field *density, *placement;
    const struct simd_field *temperature, *velocity; // optional
};

// False unless `field` is a cloth's positions.
bool subject_cloth(const struct simd_frame *frame, const struct simd_field *field,
                   struct cloth_fields *cloth);

// False if the frame has no smoke.
bool subject_smoke(const struct simd_frame *frame, struct smoke_fields *smoke);
