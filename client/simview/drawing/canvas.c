#include "client/simview/drawing/canvas.h"

#include "client/lib/failure.h"

#include <png.h>
#include <stdlib.h>

enum { SAMPLES = 4 }; // every ES 3.0 driver has so many

static void attach(const struct canvas *canvas, GLuint storage, GLenum attachment, int samples) {
    glBindRenderbuffer(GL_RENDERBUFFER, storage);
    glRenderbufferStorageMultisample(GL_RENDERBUFFER, samples,
                                     attachment == GL_DEPTH_ATTACHMENT ? GL_DEPTH_COMPONENT24 : GL_RGBA8,
                                     canvas->width, canvas->height);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, attachment, GL_RENDERBUFFER, storage);
}

static bool make_framebuffer(const struct canvas *canvas, GLuint *framebuffer, const GLuint *storage,
                             int samples) {
    glGenFramebuffers(1, framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, *framebuffer);
    attach(canvas, storage[0], GL_COLOR_ATTACHMENT0, samples);
    if (samples > 0)
        attach(canvas, storage[1], GL_DEPTH_ATTACHMENT, samples);
    return glCheckFramebufferStatus(GL_FRAMEBUFFER) == GL_FRAMEBUFFER_COMPLETE && glGetError() == GL_NO_ERROR;
}

bool canvas_resize(struct canvas *canvas, int width, int height, struct simd_error *error) {
    if (width == canvas->width && height == canvas->height)
        return true;
    canvas_destroy(canvas);
    *canvas = (struct canvas){.width = width, .height = height};
    glGenRenderbuffers(3, canvas->storage);
    if (make_framebuffer(canvas, &canvas->framebuffer, canvas->storage, SAMPLES) &&
        make_framebuffer(canvas, &canvas->resolved, canvas->storage + 2, 0))
        return true;
    canvas_destroy(canvas);
    return FAILURE(error, ERROR_LIMIT, "the graphics driver cannot make a picture of %dx%d", width, height);
}

void canvas_destroy(struct canvas *canvas) {
    glDeleteFramebuffers(1, &canvas->framebuffer);
    glDeleteFramebuffers(1, &canvas->resolved);
    glDeleteRenderbuffers(3, canvas->storage);
    *canvas = (struct canvas){0};
}

void canvas_resolve(const struct canvas *canvas) {
    const int width = canvas->width, height = canvas->height;
    glBindFramebuffer(GL_READ_FRAMEBUFFER, canvas->framebuffer);
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, canvas->resolved);
    glBlitFramebuffer(0, 0, width, height, 0, 0, width, height, GL_COLOR_BUFFER_BIT, GL_NEAREST);
    glBindFramebuffer(GL_READ_FRAMEBUFFER, canvas->resolved);
}

bool canvas_write_png(const struct canvas *canvas, FILE *stream, const char *name, struct simd_error *error) {
    const size_t count = (size_t)canvas->width * (size_t)canvas->height;
    unsigned char *pixels = calloc(count, 4);
    if (!pixels)
        return FAILURE_OUT_OF_MEMORY(error);
    canvas_resolve(canvas);
    glReadPixels(0, 0, canvas->width, canvas->height, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    for (size_t i = 0; i < 3 * count; i++) // ES 3.0 promises only RGBA
        pixels[i] = pixels[i + i / 3];
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)canvas->width,
                       .height = (png_uint_32)canvas->height,
                       .format = PNG_FORMAT_RGB};
    const bool ok = png_image_write_to_stdio(&image, stream, false, pixels, -3 * canvas->width, NULL) ||
                    FAILURE(error, ERROR_UNAVAILABLE, "cannot write %s: %s", name, image.message);
    free(pixels);
    return ok;
}
