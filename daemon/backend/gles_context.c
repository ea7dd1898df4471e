// EGL displays, which worlds share for the life of the process, and each world's context.
#include "daemon/backend/gles.h"

#include "daemon/backend/gles_api.h"

#include <pthread.h>
#include <stdlib.h>

enum { MAX_DEVICES = 16 };

struct context {
    struct device_type type; // the device's own, by which the context is found from it
    const struct device_type *cpu_type;
    EGLDisplay display;
    EGLContext handle;
    EGLSurface surface; // transform feedback needs a framebuffer, though it draws nothing
};

static pthread_once_t survey_once = PTHREAD_ONCE_INIT;
static struct error survey;                  // its message is the reason that gles_available() gives
static EGLDisplay displays[MAX_DEVICES + 1]; // one for each device, and then Mesa's surfaceless one
static int device_count, first_working = -1;

static void context_stop(struct context *context) {
    if (context->surface)
        egl.DestroySurface(context->display, context->surface);
    if (context->handle)
        egl.DestroyContext(context->display, context->handle);
    egl.ReleaseThread();
}

// Call context_stop() even on failure.
static bool context_start(struct context *context, EGLDisplay display, struct error *error) {
    static const EGLint needs[] = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE, EGL_OPENGL_ES3_BIT,
                                   EGL_NONE};
    static const EGLint version[] = {EGL_CONTEXT_CLIENT_VERSION, 3, EGL_NONE};
    static const EGLint size[] = {EGL_WIDTH, 1, EGL_HEIGHT, 1, EGL_NONE};
    EGLConfig config;
    EGLint found = 0;
    context->display = display;
    if (display && egl.Initialize(display, NULL, NULL) && egl.BindAPI(EGL_OPENGL_ES_API) &&
        egl.ChooseConfig(display, needs, &config, 1, &found) && found &&
        (context->handle = egl.CreateContext(display, config, EGL_NO_CONTEXT, version)))
        context->surface = egl.CreatePbufferSurface(display, config, size);
    return context->surface ||
           FAIL(error, ERROR_UNAVAILABLE, "EGL gives no OpenGL ES 3.0 context (error %#x)",
                (unsigned)egl.GetError());
}

static bool context_enter(const struct context *context, struct error *error) {
    return egl.MakeCurrent(context->display, context->surface, context->surface, context->handle) ||
           FAIL(error, ERROR_UNAVAILABLE, "the GLES context is lost (error %#x)", (unsigned)egl.GetError());
}

static void survey_displays(void) {
    if (!gles_api_load(&survey))
        return;
    EGLDeviceEXT devices[MAX_DEVICES];
    if (!egl.QueryDevicesEXT || !egl.QueryDevicesEXT(MAX_DEVICES, devices, &device_count))
        device_count = 0;
    for (int k = 0; k < device_count; k++)
        displays[k] = egl.GetPlatformDisplayEXT(EGL_PLATFORM_DEVICE_EXT, devices[k], NULL);
    displays[device_count] =
        egl.GetPlatformDisplayEXT(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, NULL);
    for (int k = 0; first_working < 0 && k <= device_count; k++) {
        struct context trial = {0};
        if (context_start(&trial, displays[k], &survey) && context_enter(&trial, &survey)) {
            error_set(&survey, ERROR_UNAVAILABLE, "%s; %s", gl.GetString(GL_RENDERER),
                      gl.GetString(GL_VERSION));
            first_working = k;
        }
        context_stop(&trial);
    }
}

bool gles_available(const char **reason) {
    pthread_once(&survey_once, survey_displays);
    *reason = survey.message;
    return first_working >= 0;
}

static void gles_close(struct device *device) {
    struct context *context = (struct context *)device->type;
    context_stop(context);
    device->type = context->cpu_type;
    free(context);
    device_close(device);
}

bool gles_attach(struct device *device, int32_t ordinal, struct error *error) {
    const char *reason;
    if (!gles_available(&reason))
        return FAIL(error, ERROR_UNAVAILABLE, "the gles backend is unavailable: %s", reason) ||
               AT_KEY(error, "backend");
    if (ordinal >= device_count)
        return FAIL(error, ERROR_UNAVAILABLE, "there is no EGL device %d; this machine has %d", ordinal,
                    device_count) ||
               AT_KEY(error, "device");
    struct context *context = calloc(1, sizeof *context);
    if (!context)
        return FAIL_OUT_OF_MEMORY(error);
    if (!context_start(context, displays[ordinal < 0 ? first_working : ordinal], error)) {
        context_stop(context);
        free(context);
        return AT_KEY(error, ordinal < 0 ? "backend" : "device");
    }
    context->cpu_type = device->type;
    context->type = *device->type;
    context->type.name = "gles";
    context->type.close = gles_close;
    device->type = &context->type;
    return true;
}

bool gles_is_attached(const struct device *device) {
    return device->type->close == gles_close;
}

bool gles_enter(struct device *device, struct error *error) {
    return context_enter((const struct context *)device->type, error);
}

bool gles_leave(struct error *error) {
    const GLenum failure = gl.GetError();
    egl.ReleaseThread();
    if (failure == GL_OUT_OF_MEMORY)
        return FAIL(error, ERROR_LIMIT, "GLES is out of memory");
    return failure == GL_NO_ERROR || FAIL(error, ERROR_INTERNAL, "GLES failed with error %#x", failure);
}

bool gles_yield(struct device *device, struct error *error) {
    gl.Finish();
    return gles_leave(error) && (device_yield(device) || device_wait(device, error)) &&
           gles_enter(device, error);
}
