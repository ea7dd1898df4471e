// An OpenGL ES 3.0 context that needs no display, and an anti-aliased picture to draw into.
#pragma once

#include "client/lib/client.h"

#include <EGL/egl.h>
#include <GLES3/gl3.h>

struct headless {
    EGLDisplay display; // NULL while closed
    EGLContext context;
    int width, height;
    GLuint framebuffer; // to draw into
    GLuint resolved;    // the same with one sample for each pixel
};

// Makes the context current, on a GPU if there is one. False on failure, which leaves nothing to close.
bool headless_open(struct headless *headless, int width, int height, struct simd_error *error);
void headless_close(struct headless *headless);

// Writes what was drawn as a PNG file, whole or not at all. False on failure.
bool headless_save(const struct headless *headless, const char *path, struct simd_error *error);
