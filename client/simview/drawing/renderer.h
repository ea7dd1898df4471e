// Draws a stage with core OpenGL ES 3.0, in whatever context is current: headless, or a window's.
#pragma once

#include "client/simview/drawing/camera.h"
#include "client/simview/drawing/programs.h"

struct renderer {
    GLuint programs[PROGRAM_COUNT], textures[TEXTURE_COUNT];
    GLuint vertex_array, vertex_buffer, view_buffer;
    GLuint shadow_framebuffer, light_framebuffer;
};

// Fills an all-zero renderer. False on failure. Destroy it either way.
bool renderer_init(struct renderer *renderer, struct simd_error *error);
void renderer_destroy(struct renderer *renderer);

// Writes sRGB-encoded colours to `framebuffer`, which needs 24 bits of depth, and samples to be anti-aliased.
// False on failure.
bool renderer_draw(struct renderer *renderer, const struct stage *stage, const struct camera *camera,
                   GLuint framebuffer, int width, int height, struct simd_error *error);
