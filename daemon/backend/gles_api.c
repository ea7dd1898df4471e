#include "daemon/backend/gles_api.h"

#include <dlfcn.h>
#include <stddef.h>

struct egl_api egl;
struct gl_api gl;

struct symbol {
    const char *name;
    void **function;
};

// The library is never closed: drivers start threads of their own.
static bool load(const char *file, const struct symbol *symbols, struct error *error) {
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    for (; library && symbols->name; symbols++)
        if (!(*symbols->function = dlsym(library, symbols->name)))
            library = NULL;
    return library || FAIL(error, ERROR_UNAVAILABLE, "%s", dlerror());
}

bool gles_api_load(struct error *error) {
    static PFNEGLGETPROCADDRESSPROC find;
#define EGL_SYMBOL(name) {"egl" #name, (void **)&egl.name},
#define GL_SYMBOL(name) {"gl" #name, (void **)&gl.name},
    static const struct symbol egl_symbols[] = {{"eglGetProcAddress", (void **)&find},
                                                EGL_FUNCTIONS(EGL_SYMBOL){0}};
    static const struct symbol gl_symbols[] = {GL_FUNCTIONS(GL_SYMBOL){0}};
    if (!load("libEGL.so.1", egl_symbols, error) || !load("libGLESv2.so.2", gl_symbols, error))
        return false;
    egl.GetPlatformDisplayEXT = (PFNEGLGETPLATFORMDISPLAYEXTPROC)find("eglGetPlatformDisplayEXT");
    egl.QueryDevicesEXT = (PFNEGLQUERYDEVICESEXTPROC)find("eglQueryDevicesEXT");
    return egl.GetPlatformDisplayEXT ||
           FAIL(error, ERROR_UNAVAILABLE, "EGL cannot work without a display here");
}
