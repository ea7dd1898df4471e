// A window that shows a stage under a caption. It trades resolution for speed where drawing is slow.
#pragma once

#include "client/simview/drawing/canvas.h"
#include "client/simview/drawing/renderer.h"
#include "client/simview/window/caption.h"

#include <SDL.h>

// All zero is closed.
struct window {
    SDL_Window *handle;
    SDL_GLContext context;
    int width, height;
    int eighths; // of the full resolution, for pictures in motion
    struct renderer renderer;
    struct canvas canvas;
    struct caption caption;
};

// Finds the display. False if there is none.
bool window_connect(struct simd_error *error);

// False on failure. Close it either way.
bool window_open(struct window *window, const char *title, int width, int height, struct simd_error *error);
void window_close(struct window *window);

// Draws a picture for window_present(). One that is `still` gets the full resolution. False on failure.
bool window_draw(struct window *window, const struct stage *stage, const struct camera *camera, bool still,
                 struct simd_error *error);

// Whether the last picture has less than the full resolution.
bool window_is_coarse(const struct window *window);

void window_present(struct window *window);
