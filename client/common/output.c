#include "client/common/output.h"

#include "client/lib/failure.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static mode_t new_file_mode(void) {
    const mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

// NULL on failure, with errno set. A link is followed, so that it still leads to the file afterwards.
static FILE *open_beside(struct output *output, const struct stat *existing) {
    output->path = existing ? realpath(output->name, NULL) : strdup(output->name);
    if (!output->path || (existing && access(output->path, W_OK) != 0))
        return NULL;
    const char *slash = strrchr(output->path, '/');
    if (asprintf(&output->temporary, "%.*s.simd-XXXXXX", slash ? (int)(slash + 1 - output->path) : 0,
                 output->path) < 0) {
        output->temporary = NULL;
        return NULL;
    }
    const int descriptor = mkostemp(output->temporary, O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    fchmod(descriptor, existing ? existing->st_mode & 0777 : new_file_mode());
    FILE *stream = fdopen(descriptor, "wb");
    if (!stream) {
        close(descriptor);
        unlink(output->temporary);
    }
    return stream;
}

bool output_open(struct output *output, const char *name, struct simd_error *error) {
    *output = (struct output){.name = name};
    struct stat status;
    const bool exists = stat(name, &status) == 0;
    if (strcmp(name, "-") == 0)
        output->stream = stdout;
    else if (exists && !S_ISREG(status.st_mode))
        output->stream = fopen(name, "wbe");
    else
        output->stream = open_beside(output, exists ? &status : NULL);
    if (output->stream)
        return true;
    failure_set(error, ERROR_UNAVAILABLE, "cannot write %s: %m", name);
    free(output->path);
    free(output->temporary);
    return false;
}

bool output_close(struct output *output, bool keep, struct simd_error *error) {
    bool written = !ferror(output->stream);
    written &= (output->stream == stdout ? fflush(stdout) : fclose(output->stream)) == 0;
    if (written && keep && output->temporary)
        written = rename(output->temporary, output->path) == 0;
    if (!written)
        failure_set(error, ERROR_UNAVAILABLE, "cannot write %s: %m", output->name);
    if (output->temporary && !(written && keep))
        unlink(output->temporary);
    free(output->path);
    free(output->temporary);
    return written && keep;
}
