#include "client/common/beside.h"

#include "client/lib/failure.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>

bool beside_program(const char *name, char path[PATH_MAX], struct simd_error *error) {
    char program[PATH_MAX];
    if (!realpath("/proc/self/exe", program))
        return FAILURE(error, ERROR_UNAVAILABLE, "cannot find this program's folder: %m");
    return snprintf(path, PATH_MAX, "%s/%s", dirname(program), name) < PATH_MAX ||
           FAILURE(error, ERROR_LIMIT, "the path of this program's folder is too long");
}
