#include "daemon/scene/tree/path.h"

#include <string.h>

void path_blame(const struct path *path, struct error *error) {
    if (!path) {
        error->path[0] = '\0';
        return;
    }
    path_blame(path->parent, error);
    char above[sizeof error->path];
    memcpy(above, error->path, strlen(error->path) + 1);
    const char *dot = path->parent ? "." : "";
    if (path->name)
        error_set_path(error, "%s%s%s", above, dot, path->name);
    else
        error_set_path(error, "%s%s%u", above, dot, path->index);
}
