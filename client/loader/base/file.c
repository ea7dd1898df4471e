#include "client/loader/base/file.h"

#include "client/lib/failure.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHUNK_BYTES = 1 << 20 };

static bool refuse(const char *name, struct simd_error *error) {
    return FAILURE(error, errno == ENOENT ? ERROR_NOT_FOUND : ERROR_INVALID, "cannot read %s: %m", name);
}

static bool read_to_end(int descriptor, const char *name, struct vector *bytes, struct simd_error *error) {
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return refuse(name, error);
    while (status.st_size <= MAX_FILE_BYTES && bytes->count <= MAX_FILE_BYTES) {
        char *room = vector_extend(bytes, 1, CHUNK_BYTES);
        if (!room)
            return FAILURE_OUT_OF_MEMORY(error);
        const ssize_t got = TEMP_FAILURE_RETRY(read(descriptor, room, CHUNK_BYTES));
        if (got < 0)
            return refuse(name, error);
        bytes->count -= (size_t)(CHUNK_BYTES - got);
        if (got == 0) {
            *room = '\0';
            return true;
        }
    }
    return FAILURE(error, ERROR_LIMIT, "%s is larger than the limit of %d bytes", name, MAX_FILE_BYTES);
}

bool file_read(const char *path, struct vector *bytes, struct simd_error *error) {
    const int descriptor = path ? open(path, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
    if (descriptor < 0)
        return refuse(path, error);
    const bool ok = read_to_end(descriptor, path ? path : "standard input", bytes, error);
    if (path)
        close(descriptor);
    if (!ok) {
        free(bytes->items);
        *bytes = (struct vector){0};
    }
    return ok;
}

char *file_beside(const char *path, const char *name) {
    const char *slash = path && name[0] != '/' ? strrchr(path, '/') : NULL;
    char *joined;
    return asprintf(&joined, "%.*s%s", slash ? (int)(slash + 1 - path) : 0, slash ? path : "", name) < 0
               ? NULL
               : joined;
}

bool file_is_utf16(const char *bytes) {
    return strncmp(bytes, "\xff\xfe", 2) == 0 || strncmp(bytes, "\xfe\xff", 2) == 0;
}

size_t file_mark_bytes(const char *text) {
    return strncmp(text, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;
}
