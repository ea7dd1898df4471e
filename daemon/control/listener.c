#include "daemon/control/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

static int new_socket(void) {
    return socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static bool refuse_as_live(const struct address *address, struct error *error) {
    return FAIL(error, ERROR_EXISTS, "another daemon is already serving at %s", address->socket.sun_path);
}

static bool make_folder(const struct address *address, bool group_connects, struct error *error) {
    char folder[sizeof address->socket.sun_path];
    address_folder(address, folder);
    const bool is_shared = group_connects && !address->is_own_folder;
    if (mkdir(folder, is_shared ? 0750 : 0700) != 0 && errno != EEXIST)
        return FAIL(error, ERROR_UNAVAILABLE, "cannot make the socket's folder %s: %m", folder);
    return address_check(address, error);
}

// A daemon that is leaving may remove the file between our opening and locking it, and then we try again.
static bool take_lock(struct listener *listener, struct error *error) {
    snprintf(listener->lock_path, sizeof listener->lock_path, "%s.lock", listener->address.socket.sun_path);
    for (;;) {
        const int file = open(listener->lock_path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
        if (file < 0)
            return FAIL(error, ERROR_UNAVAILABLE, "cannot open %s: %m", listener->lock_path);
        struct stat status;
        const bool is_locked = flock(file, LOCK_EX | LOCK_NB) == 0 && fstat(file, &status) == 0;
        if (is_locked && status.st_nlink > 0 && status.st_size == 0) {
            listener->lock = file;
            return true;
        }
        close(file);
        if (!is_locked)
            return refuse_as_live(&listener->address, error);
        if (status.st_nlink > 0)
            return FAIL(error, ERROR_EXISTS, "%s is in the way of the socket's lock", listener->lock_path);
    }
}

// The lock does not cover a socket that systemd or another program holds, so this tries to connect.
static bool clear_stale(const struct address *address, struct error *error) {
    const char *path = address->socket.sun_path;
    struct stat status;
    if (lstat(path, &status) != 0)
        return true;
    if (!S_ISSOCK(status.st_mode))
        return FAIL(error, ERROR_EXISTS, "%s exists and is not a socket", path);
    const int probe = new_socket();
    if (probe < 0)
        return FAIL(error, ERROR_UNAVAILABLE, "cannot make a socket: %m");
    const bool is_stale =
        connect(probe, (const struct sockaddr *)&address->socket, sizeof address->socket) != 0 &&
        errno == ECONNREFUSED;
    close(probe);
    if (!is_stale)
        return refuse_as_live(address, error);
    return unlink(path) == 0 || FAIL(error, ERROR_UNAVAILABLE, "cannot remove the stale socket %s: %m", path);
}

static bool bind_and_listen(struct listener *listener, bool group_connects, struct error *error) {
    const struct sockaddr_un *address = &listener->address.socket;
    listener->socket = new_socket();
    const mode_t mask = umask(group_connects ? 0117 : 0177);
    const bool is_bound = listener->socket >= 0 &&
                          bind(listener->socket, (const struct sockaddr *)address, sizeof *address) == 0;
    umask(mask);
    if (is_bound && listen(listener->socket, SOMAXCONN) == 0)
        return true;
    error_set(error, ERROR_UNAVAILABLE, "cannot listen at %s: %m", address->sun_path);
    if (listener->socket >= 0)
        close(listener->socket);
    return false;
}

static bool adopt(struct listener *listener, int count, struct error *error) {
    if (count > 1 || sd_is_socket_unix(SD_LISTEN_FDS_START, SOCK_STREAM, 1, NULL, 0) <= 0)
        return FAIL(error, ERROR_INVALID, "socket activation must pass one listening Unix stream socket");
    listener->socket = SD_LISTEN_FDS_START;
    socklen_t size = sizeof listener->address.socket - 1;
    getsockname(listener->socket, (struct sockaddr *)&listener->address.socket, &size);
    return true;
}

bool listener_open(struct listener *listener, const char *path, bool group_connects, struct error *error) {
    *listener = (struct listener){.socket = -1, .lock = -1};
    const int activated = sd_listen_fds(true);
    if (activated > 0)
        return adopt(listener, activated, error);
    struct address choices[ADDRESS_CHOICES];
    if (!address_choices(path, choices, error))
        return false;
    listener->address = choices[0];
    if (!make_folder(&listener->address, group_connects, error) || !take_lock(listener, error))
        return false;
    if (clear_stale(&listener->address, error) && bind_and_listen(listener, group_connects, error))
        return true;
    unlink(listener->lock_path);
    close(listener->lock);
    return false;
}

void listener_remove(struct listener *listener) {
    if (listener->lock < 0)
        return;
    unlink(listener->address.socket.sun_path);
    unlink(listener->lock_path);
    close(listener->lock);
}
