// The viewer's shader programs, from the sources in shaders/view, which are embedded in the binary.
#pragma once

#include "client/lib/client.h"

#include <GLES3/gl3.h>

enum program {
    PROGRAM_DEPTH,
    PROGRAM_BODY,
    PROGRAM_BACKDROP,
    PROGRAM_SMOKE_LIGHT,
    PROGRAM_CAPTION,
    PROGRAM_COUNT
};

// Each texture stays bound to the unit of its number.
enum texture { TEXTURE_SUN, TEXTURE_SKY, TEXTURE_DENSITY, TEXTURE_FLAME, TEXTURE_SMOKE_LIGHT, TEXTURE_COUNT };

// The program reads the view block from uniform buffer 0. Returns 0 on failure.
GLuint program_build(enum program program, struct simd_error *error);
