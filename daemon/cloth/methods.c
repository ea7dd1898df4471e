#include "daemon/cloth/methods.h"

#include "daemon/backend/gles.h"
#include "daemon/cloth/constraints/xpbd.h"
#include "daemon/cloth/springs/springs.h"

static bool gles_lacks(const char *what, struct error *error) {
    return FAIL(error, ERROR_UNAVAILABLE, "the gles backend has no %s; use cpu or cuda", what);
}

bool cloth_methods_admit(const struct device *device, const struct scene *scene, struct error *error) {
    if (!gles_is_attached(device))
        return true;
    if (scene->smoke.cells[0])
        return gles_lacks("smoke", error) || AT_KEY(error, "smoke");
    for (const struct cloth_def *def = scene->cloths; def < scene->cloths + scene->cloth_count; def++) {
        if (def->solver == SOLVER_XPBD)
            return gles_lacks("xpbd solver, only semi_euler, midpoint and rk4", error) ||
                   AT_KEY(error, "cloths.%s.solver", def->name);
        const char *key = def->has_skin        ? "skin"
                          : def->stitches.rows ? "stitches"
                          : def->pressure != 0 ? "pressure"
                                               : NULL;
        if (key)
            return gles_lacks(key, error) || AT_KEY(error, "cloths.%s.%s", def->name, key);
        if (def->tears)
            return gles_lacks("tearing", error) || AT_KEY(error, "cloths.%s.tear", def->name);
        if (def->self_collision)
            return gles_lacks("self-collision, which is on unless this key is false", error) ||
                   AT_KEY(error, "cloths.%s.self_collision", def->name);
    }
    if (scene->cloth_count > 1)
        return gles_lacks("contact between cloths, so it runs one to a world", error) ||
               AT_KEY(error, "cloths.%s", scene->cloths[1].name);
    if (scene->seam_count > 0)
        return gles_lacks("seams", error) || AT_KEY(error, "seams.%s", scene->seams[0].name);
    if (scene->collider_count > 0)
        return gles_lacks("colliders", error) || AT_KEY(error, "colliders.%s", scene->colliders[0].name);
    return true;
}

const struct cloth_method *cloth_method_for(const struct device *device, const struct cloth_def *def) {
    if (def->solver == SOLVER_XPBD)
        return &xpbd_method;
    return gles_is_attached(device) ? &springs_gles_method : &springs_method;
}
