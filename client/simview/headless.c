#include "client/simview/headless.h"

#include "client/common/output.h"
#include "client/lib/failure.h"

#include <EGL/eglext.h>
#include <png.h>
#include <stdlib.h>

enum { MAX_DEVICES = 16, SAMPLES = 4 }; // every ES 3.0 driver has four samples

static bool make_context(struct headless *headless, EGLenum platform, void *device) {
    static const EGLint wanted[] = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE,
                                    EGL_OPENGL_ES3_BIT, EGL_NONE};
    static const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_NONE};
    headless->display = eglGetPlatformDisplay(platform, device, NULL);
    EGLConfig config;
    EGLint config_count = 0;
    if (headless->display && eglInitialize(headless->display, NULL, NULL) &&
        eglChooseConfig(headless->display, wanted, &config, 1, &config_count) && config_count > 0 &&
        (headless->context = eglCreateContext(headless->display, config, EGL_NO_CONTEXT, version)) &&
        eglMakeCurrent(headless->display, EGL_NO_SURFACE, EGL_NO_SURFACE, headless->context))
        return true;
    headless_close(headless);
    return false;
}

// NVIDIA's driver is reached through its devices; Mesa through those too, or its surfaceless platform.
static bool find_context(struct headless *headless) {
    const PFNEGLQUERYDEVICESEXTPROC query =
        (PFNEGLQUERYDEVICESEXTPROC)eglGetProcAddress("eglQueryDevicesEXT");
    EGLDeviceEXT devices[MAX_DEVICES];
    EGLint count = 0;
    if (query && query(MAX_DEVICES, devices, &count))
        for (int i = 0; i < count; i++)
            if (make_context(headless, EGL_PLATFORM_DEVICE_EXT, devices[i]))
                return true;
    return make_context(headless, EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY);
}

static void attach_storage(const struct headless *headless, GLenum attachment, GLenum format, int samples) {
    GLuint storage;
    glGenRenderbuffers(1, &storage);
    glBindRenderbuffer(GL_RENDERBUFFER, storage);
    glRenderbufferStorageMultisample(GL_RENDERBUFFER, samples, format, headless->width, headless->height);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, attachment, GL_RENDERBUFFER, storage);
}

// Returns 0 on failure.
static GLuint make_framebuffer(const struct headless *headless, int samples) {
    GLuint framebuffer;
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    attach_storage(headless, GL_COLOR_ATTACHMENT0, GL_RGBA8, samples);
    if (samples > 0)
        attach_storage(headless, GL_DEPTH_ATTACHMENT, GL_DEPTH_COMPONENT24, samples);
    const bool is_complete = glCheckFramebufferStatus(GL_FRAMEBUFFER) == GL_FRAMEBUFFER_COMPLETE;
    return is_complete && glGetError() == GL_NO_ERROR ? framebuffer : 0;
}

bool headless_open(struct headless *headless, int width, int height, struct simd_error *error) {
    *headless = (struct headless){.width = width, .height = height};
    if (!find_context(headless))
        return FAILURE(error, ERROR_UNAVAILABLE,
                       "no EGL driver offers OpenGL ES 3.0 without a display; on Debian or Ubuntu, install "
                       "libegl-mesa0 and libgl1-mesa-dri");
    if ((headless->framebuffer = make_framebuffer(headless, SAMPLES)) &&
        (headless->resolved = make_framebuffer(headless, 0)))
        return true;
    headless_close(headless);
    return FAILURE(error, ERROR_LIMIT, "the graphics driver cannot make a picture of %dx%d", width, height);
}

// The context takes its objects with it. The display is the process's and stays, since terminating it makes
// Mesa unload its driver and leak what that holds.
void headless_close(struct headless *headless) {
    if (!headless->display)
        return;
    eglMakeCurrent(headless->display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    if (headless->context)
        eglDestroyContext(headless->display, headless->context);
    eglReleaseThread();
    headless->display = headless->context = NULL;
}

// Rows of RGB from the bottom up, to be freed. NULL if memory ran out.
static unsigned char *read_pixels(const struct headless *headless) {
    const int width = headless->width, height = headless->height;
    const size_t count = (size_t)width * (size_t)height;
    unsigned char *pixels = calloc(count, 4);
    if (!pixels)
        return NULL;
    glBindFramebuffer(GL_READ_FRAMEBUFFER, headless->framebuffer);
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, headless->resolved);
    glBlitFramebuffer(0, 0, width, height, 0, 0, width, height, GL_COLOR_BUFFER_BIT, GL_NEAREST);
    glBindFramebuffer(GL_READ_FRAMEBUFFER, headless->resolved);
    glReadPixels(0, 0, width, height, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    for (size_t i = 0; i < 3 * count; i++) // ES 3.0 promises only RGBA
        pixels[i] = pixels[i + i / 3];
    return pixels;
}

bool headless_save(const struct headless *headless, const char *path, struct simd_error *error) {
    unsigned char *pixels = read_pixels(headless);
    struct output output;
    bool ok = (pixels || FAILURE_OUT_OF_MEMORY(error)) && output_open(&output, path, error);
    if (ok) {
        png_image image = {.version = PNG_IMAGE_VERSION,
                           .width = (png_uint_32)headless->width,
                           .height = (png_uint_32)headless->height,
                           .format = PNG_FORMAT_RGB};
        ok = png_image_write_to_stdio(&image, output.stream, false, pixels, -3 * headless->width, NULL) ||
             FAILURE(error, ERROR_UNAVAILABLE, "cannot write %s: %s", path, image.message);
        ok = output_close(&output, ok, error);
    }
    free(pixels);
    return ok;
}
