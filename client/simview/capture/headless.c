#include "client/simview/capture/headless.h"

#include "client/lib/failure.h"

#include <EGL/eglext.h>

enum { MAX_DEVICES = 16 };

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

bool headless_open(struct headless *headless, struct simd_error *error) {
    *headless = (struct headless){0};
    return find_context(headless) ||
           FAILURE(error, ERROR_UNAVAILABLE,
                   "no EGL driver offers OpenGL ES 3.0 without a display; on Debian or Ubuntu, install "
                   "libegl-mesa0 and libgl1-mesa-dri");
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
