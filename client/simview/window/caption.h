// Lines of text and the strain view's legend, laid over the top of the window.
#pragma once

#include <GLES3/gl3.h>
#include <stdbool.h>

// Compared as bytes, so start from all zero.
struct caption_content {
    char status[256], hint[256], notice[256];
    bool has_legend;
};

// All zero is empty.
struct caption {
    struct caption_content content;
    int width;
    GLuint texture;
};

// True if the picture of it has changed. One that cannot be painted for want of memory stays as it was.
bool caption_set(struct caption *caption, const struct caption_content *content, int width);
void caption_destroy(struct caption *caption);

// Over the bound framebuffer, which is `height` high, with PROGRAM_CAPTION.
void caption_draw(const struct caption *caption, GLuint program, int height);
