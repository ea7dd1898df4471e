// An anti-aliased picture to draw into, in the current context.
#pragma once

#include "client/lib/client.h"

#include <GLES3/gl3.h>
#include <stdio.h>

// All zero is empty.
struct canvas {
    int width, height;
    GLuint framebuffer; // to draw into
    GLuint resolved;    // the same with one sample for each pixel
    GLuint storage[3];  // colour and depth for the first, and colour for the second
};

// Loses the picture unless the size stays. False on failure, which leaves the canvas empty.
bool canvas_resize(struct canvas *canvas, int width, int height, struct simd_error *error);
void canvas_destroy(struct canvas *canvas);

// Makes what was drawn the source for glReadPixels() and glBlitFramebuffer().
void canvas_resolve(const struct canvas *canvas);

// `name` is for the error. False on failure.
bool canvas_write_png(const struct canvas *canvas, FILE *stream, const char *name, struct simd_error *error);
