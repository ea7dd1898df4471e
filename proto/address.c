#include "proto/address.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

static bool address_set(struct address *address, const char *path, bool is_own_folder, struct error *error) {
    *address = (struct address){.socket.sun_family = AF_UNIX, .is_own_folder = is_own_folder};
    const size_t length = strlen(path), most = sizeof address->socket.sun_path - 1;
    if (length == 0)
        return FAIL(error, ERROR_INVALID, "the socket path is empty");
    if (length > most)
        return FAIL(error, ERROR_INVALID, "the socket path is too long: %zu bytes, and Linux allows %zu: %s",
                    length, most, path);
    memcpy(address->socket.sun_path, path, length + 1);
    return true;
}

// An empty variable counts as unset.
static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

int address_choices(const char *given, struct address choices[ADDRESS_CHOICES], struct error *error) {
    const char *named = given ? given : variable("SIMD_SOCKET");
    if (named)
        return address_set(&choices[0], named, false, error) ? 1 : 0;
    const char *runtime = variable("XDG_RUNTIME_DIR"), *temporary = variable("TMPDIR");
    char path[PATH_MAX];
    if (runtime)
        snprintf(path, sizeof path, "%s/simd/control.sock", runtime);
    else
        snprintf(path, sizeof path, "%s/simd-%u/control.sock", temporary ? temporary : "/tmp", geteuid());
    if (!address_set(&choices[0], path, true, error))
        return 0;
    address_set(&choices[1], SYSTEM_SOCKET_PATH, false, error);
    return 2;
}

void address_folder(const struct address *address, char folder[sizeof address->socket.sun_path]) {
    struct sockaddr_un copy = address->socket;
    snprintf(folder, sizeof copy.sun_path, "%s", dirname(copy.sun_path));
}

bool address_check(const struct address *address, struct error *error) {
    char folder[sizeof address->socket.sun_path];
    address_folder(address, folder);
    struct stat status;
    if (!address->is_own_folder || lstat(folder, &status) != 0)
        return true;
    if (S_ISDIR(status.st_mode) && status.st_uid == geteuid() && (status.st_mode & 077) == 0)
        return true;
    return FAIL(error, ERROR_UNAVAILABLE, "%s must be a folder that you own, with mode 0700", folder);
}
