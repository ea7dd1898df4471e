#include "daemon/cloth/method.h"

const struct cloth_method *cloth_method_for(const struct device *device, const struct cloth_def *def, struct error *error) {
    if (def->solver == SOLVER_XPBD)
        return &xpbd_method;
    error_set(error, ERROR_UNAVAILABLE, "the %s backend has only the xpbd solver", device->type->name);
    error_set_path(error, "cloths.%s.solver", def->name);
    return NULL;
}
