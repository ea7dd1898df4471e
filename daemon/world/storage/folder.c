#include "daemon/world/storage/folder.h"

#include "daemon/log.h"
#include "proto/spelling.h"
#include "proto/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

enum { ID_DIGITS = 16 };

static bool claim(const struct folder *folder, int descriptor, struct error *error) {
    struct stat status;
    if (folder->must_be_own &&
        (fstat(descriptor, &status) != 0 || status.st_uid != geteuid() || (status.st_mode & 022) != 0))
        return FAIL(error, ERROR_UNAVAILABLE, "the state folder %s must be yours alone", folder->path);
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0)
        return true;
    return errno == EWOULDBLOCK
               ? FAIL(error, ERROR_EXISTS, "another daemon is using the state folder %s", folder->path)
               : FAIL(error, ERROR_UNAVAILABLE, "cannot lock the state folder %s: %m", folder->path);
}

// Makes the folders above it too.
static bool make(const char *path) {
    char above[PATH_MAX];
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        snprintf(above, sizeof above, "%.*s", (int)(slash - path), path);
        mkdir(above, 0700);
    }
    return mkdir(path, 0700) == 0 || errno == EEXIST;
}

static bool reopen(struct folder *folder, struct error *error) {
    if (folder->descriptor >= 0)
        close(folder->descriptor);
    const int flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC | (folder->must_be_own ? O_NOFOLLOW : 0);
    if ((folder->descriptor = make(folder->path) ? open(folder->path, flags) : -1) < 0)
        return FAIL(error, ERROR_UNAVAILABLE, "cannot open the state folder %s: %m", folder->path);
    struct statfs system;
    folder->is_in_memory = fstatfs(folder->descriptor, &system) == 0 && system.f_type == TMPFS_MAGIC;
    if (claim(folder, folder->descriptor, error))
        return true;
    close(folder->descriptor);
    folder->descriptor = -1;
    return false;
}

bool folder_ensure(struct folder *folder, struct error *error) {
    pthread_mutex_lock(&folder->lock);
    struct stat held, named;
    const bool is_held = folder->descriptor >= 0 && fstat(folder->descriptor, &held) == 0 &&
                         stat(folder->path, &named) == 0 && held.st_dev == named.st_dev &&
                         held.st_ino == named.st_ino;
    const bool ok = is_held || reopen(folder, error);
    pthread_mutex_unlock(&folder->lock);
    return ok;
}

bool folder_open(struct folder *folder, const char *path, const char *socket_path, struct error *error) {
    *folder = (struct folder){.must_be_own = !path, .lock = PTHREAD_MUTEX_INITIALIZER, .descriptor = -1};
    const int length =
        snprintf(folder->path, sizeof folder->path, path ? "%s" : "%s.state", path ?: socket_path);
    if (length == 0 || (size_t)length >= sizeof folder->path)
        return FAIL(error, ERROR_INVALID, "the state folder's path is %s", length ? "too long" : "empty");
    if (folder_ensure(folder, error))
        return true;
    if (error->code != ERROR_EXISTS)
        folder_warn(folder, "%s", error->message);
    return error->code != ERROR_EXISTS;
}

void folder_close(struct folder *folder) {
    if (folder->descriptor < 0)
        return;
    fsync(folder->descriptor);
    if (folder->must_be_own)
        rmdir(folder->path); // if it is empty
    close(folder->descriptor);
}

void folder_warn(struct folder *folder, const char *format, ...) {
    char text[WARNING_SIZE];
    va_list arguments;
    va_start(arguments, format);
    text_format(text, sizeof text, format, arguments);
    va_end(arguments);
    log_line("%s", text);
    pthread_mutex_lock(&folder->lock);
    const char *kept = folder->warning_count < MAX_WARNINGS ? text : "the daemon's log has more warnings";
    folder->warning_count = MIN(folder->warning_count + 1, MAX_WARNINGS);
    spelling_escape(folder->warnings[folder->warning_count - 1], WARNING_SIZE, kept, strlen(kept));
    pthread_mutex_unlock(&folder->lock);
}

uint64_t folder_new_id(struct folder *folder) {
    pthread_mutex_lock(&folder->lock);
    const uint64_t id = folder->last_id = MAX(folder->last_id + 1, (uint64_t)time(NULL) << 24);
    pthread_mutex_unlock(&folder->lock);
    return id;
}

const char *folder_path(const struct folder *folder, uint64_t id, const char *suffix, char path[PATH_MAX]) {
    snprintf(path, PATH_MAX, "%s/%0*" PRIx64 ".%s", folder->path, ID_DIGITS, id, suffix);
    return path;
}

static int has_id(const struct dirent *file) {
    return strspn(file->d_name, "0123456789abcdef") == ID_DIGITS && file->d_name[ID_DIGITS] == '.';
}

static bool list_file(struct folder *folder, const char *name, id_list *ids) {
    const uint64_t id = strtoull(name, NULL, 16);
    const char *suffix = strrchr(name, '.') + 1;
    if (strcmp(suffix, SUFFIX_ASIDE) == 0)
        folder_warn(folder, "%s/%s was set aside earlier", folder->path, name);
    if ((strcmp(suffix, SUFFIX_WORLD) != 0 && strcmp(suffix, SUFFIX_SYNCED) != 0 &&
         strcmp(suffix, SUFFIX_NEW) != 0) ||
        (ids->count > 0 && ids->items[ids->count - 1] == id))
        return true;
    folder->last_id = MAX(folder->last_id, id);
    return LIST_APPEND(ids, id);
}

bool folder_list(struct folder *folder, id_list *ids, struct error *error) {
    if (folder->descriptor < 0)
        return true;
    struct dirent **files;
    const int count = scandir(folder->path, &files, has_id, alphasort);
    if (count < 0)
        return FAIL(error, ERROR_UNAVAILABLE, "cannot list the state folder %s: %m", folder->path);
    bool ok = true;
    for (int k = 0; k < count; k++) {
        ok = ok && (list_file(folder, files[k]->d_name, ids) || FAIL_OUT_OF_MEMORY(error));
        free(files[k]);
    }
    free((void *)files);
    return ok;
}

bool folder_set_aside(struct folder *folder, uint64_t id, const char *reason) {
    char path[PATH_MAX], aside[PATH_MAX], suffix[48];
    struct stat status = {0};
    stat(folder_path(folder, id, SUFFIX_WORLD, path), &status);
    snprintf(suffix, sizeof suffix, "%ju." SUFFIX_ASIDE, (uintmax_t)status.st_ino); // one name for each file
    const bool is_aside = link(path, folder_path(folder, id, suffix, aside)) == 0 || errno == EEXIST;
    if (is_aside)
        folder_warn(folder, "set %s aside: %s", aside, reason);
    else
        folder_warn(folder, "cannot set %s aside (%m): %s", path, reason);
    return is_aside;
}
