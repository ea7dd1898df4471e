// An OpenGL ES 3.0 context that needs no display.
#pragma once

#include "client/lib/client.h"

#include <EGL/egl.h>

struct headless {
    EGLDisplay display; // NULL while closed
    EGLContext context;
};

// Makes the context current, on a GPU if there is one. False on failure, which leaves nothing to close.
bool headless_open(struct headless *headless, struct simd_error *error);
void headless_close(struct headless *headless);
