#include "client/common/output.h"

#include "client/lib/failure.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS = 40 }; // as many as Linux follows

// -1 unless `path` is itself an entry of /proc/self/fd. Its last part starts after `folder_bytes`.
static int descriptor_at(const char *path, int folder_bytes) {
    char *end, folder[PATH_MAX], resolved[PATH_MAX], own[PATH_MAX];
    const long number = strtol(path + folder_bytes, &end, 10);
    snprintf(folder, sizeof folder, "%.*s.", folder_bytes, path);
    const bool is_entry = end != path + folder_bytes && !*end && number >= 0 && number <= INT_MAX &&
                          realpath(folder, resolved) && realpath("/proc/self/fd", own) &&
                          strcmp(resolved, own) == 0;
    return is_entry ? (int)number : -1;
}

static int folder_bytes_of(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

// The descriptor that a name such as "-", /dev/stdout or /dev/fd/3 stands for, or -1. Links are followed one
// at a time, since realpath() would go on to the file behind the descriptor.
static int descriptor_named(const char *name) {
    if (strcmp(name, "-") == 0)
        return STDOUT_FILENO;
    char path[2 * PATH_MAX], target[PATH_MAX];
    snprintf(path, sizeof path, "%s", name);
    for (int links = 0; links < MAX_LINKS; links++) {
        const int folder_bytes = folder_bytes_of(path), descriptor = descriptor_at(path, folder_bytes);
        const ssize_t bytes = descriptor < 0 ? readlink(path, target, sizeof target - 1) : -1;
        if (bytes < 0)
            return descriptor;
        target[bytes] = '\0';
        memcpy(path + (target[0] == '/' ? 0 : folder_bytes), target, (size_t)bytes + 1);
    }
    return -1;
}

bool output_is_standard(const char *name) {
    return descriptor_named(name) == STDOUT_FILENO;
}

// Takes over `descriptor`, which may be -1. NULL on failure, with errno set.
static FILE *stream_of(int descriptor) {
    FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, "wb");
    if (!stream && descriptor >= 0)
        close(descriptor);
    return stream;
}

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
    if (asprintf(&output->temporary, "%.*s.simd-XXXXXX", folder_bytes_of(output->path), output->path) < 0) {
        output->temporary = NULL;
        return NULL;
    }
    const int descriptor = mkostemp(output->temporary, O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    fchmod(descriptor, existing ? existing->st_mode & 0777 : new_file_mode());
    FILE *stream = stream_of(descriptor);
    if (!stream)
        unlink(output->temporary);
    return stream;
}

bool output_open(struct output *output, const char *name, struct simd_error *error) {
    *output = (struct output){.name = name};
    struct stat status;
    const bool exists = stat(name, &status) == 0;
    const int descriptor = descriptor_named(name);
    if (descriptor == STDOUT_FILENO)
        output->stream = stdout;
    else if (descriptor >= 0)
        output->stream = stream_of(fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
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
