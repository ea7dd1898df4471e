#include "client/export/folder.h"

#include "client/lib/failure.h"

#include <dirent.h>
#include <errno.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define LIST_NAME ".baked"
#define BAKED_NAME "\\.[0-9]{6,}\\.(npy|obj|vtk|vdb)$|\\.pc2$|^frames\\.jsonl$"

bool folder_path(const struct folder *folder, const char *name, char path[PATH_MAX],
                 struct simd_error *error) {
    if (strpbrk(name, "/\n"))
        return FAILURE(error, ERROR_INVALID, "'%s' cannot be the name of a file", name);
    return snprintf(path, PATH_MAX, "%s/%s", folder->path, name) < PATH_MAX ||
           FAILURE(error, ERROR_LIMIT, "the folder's path is too long");
}

// `path` is cut at each slash in turn, and put together again.
static bool make_folders(char *path, struct simd_error *error) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST)
            return FAILURE(error, ERROR_UNAVAILABLE, "cannot make the folder %s: %m", path);
        *slash = '/';
    }
    return true;
}

static bool open_list(struct folder *folder, struct simd_error *error) {
    char path[PATH_MAX];
    if (!folder_path(folder, LIST_NAME, path, error) || !make_folders(path, error))
        return false;
    const int file = open(path, O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (file < 0)
        return FAILURE(error, ERROR_UNAVAILABLE, "cannot write in %s: %m", folder->path);
    if (flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        failure_set(error, ERROR_EXISTS, "another bake is writing in %s", folder->path);
    else if (!(folder->list = fdopen(file, "r+")))
        (void)FAILURE_OUT_OF_MEMORY(error);
    if (!folder->list)
        close(file);
    return folder->list != NULL;
}

static bool remove_listed(struct folder *folder, const regex_t *baked, struct simd_error *error) {
    for (char name[NAME_MAX + 2], path[PATH_MAX]; fgets(name, sizeof name, folder->list);) {
        name[strcspn(name, "\n")] = '\0';
        if (regexec(baked, name, 0, NULL, 0) == 0 && folder_path(folder, name, path, NULL) &&
            unlink(path) != 0 && errno != ENOENT)
            return FAILURE(error, ERROR_UNAVAILABLE, "cannot remove %s: %m", path);
    }
    return true;
}

static bool has_no_bake(const struct folder *folder, const regex_t *baked, const char *advice,
                        struct simd_error *error) {
    DIR *entries = opendir(folder->path);
    if (!entries)
        return FAILURE(error, ERROR_UNAVAILABLE, "cannot read %s: %m", folder->path);
    const struct dirent *entry;
    do
        entry = readdir(entries);
    while (entry && regexec(baked, entry->d_name, 0, NULL, 0) != 0);
    const bool is_clear =
        !entry || FAILURE(error, ERROR_EXISTS, "%s already holds %s%s", folder->path, entry->d_name, advice);
    closedir(entries);
    return is_clear;
}

static bool clear(struct folder *folder, bool replace, struct simd_error *error) {
    regex_t baked;
    if (regcomp(&baked, BAKED_NAME, REG_EXTENDED | REG_NOSUB) != 0)
        return FAILURE_OUT_OF_MEMORY(error);
    const bool has_list = ungetc(fgetc(folder->list), folder->list) != EOF;
    const char *advice = has_list && !replace
                             ? "; add --replace to remove the earlier bake, or choose another folder"
                             : ", which was not baked there; move it, or choose another folder";
    const bool ok =
        (!replace || remove_listed(folder, &baked, error)) && has_no_bake(folder, &baked, advice, error);
    regfree(&baked);
    return ok;
}

bool folder_open(struct folder *folder, const char *path, bool replace, struct simd_error *error) {
    *folder = (struct folder){.path = path};
    if (!open_list(folder, error) || !clear(folder, replace, error))
        return false;
    rewind(folder->list);
    return ftruncate(fileno(folder->list), 0) == 0 ||
           FAILURE(error, ERROR_UNAVAILABLE, "cannot write in %s: %m", path);
}

void folder_close(struct folder *folder) {
    if (!folder->list)
        return;
    char path[PATH_MAX];
    struct stat status;
    if (fstat(fileno(folder->list), &status) == 0 && status.st_size == 0 &&
        folder_path(folder, LIST_NAME, path, NULL))
        unlink(path);
    fclose(folder->list);
}

bool folder_claim(struct folder *folder, const char *name, char path[PATH_MAX], struct simd_error *error) {
    if (!folder_path(folder, name, path, error))
        return false;
    if (lstat(path, &(struct stat){0}) == 0)
        return FAILURE(error, ERROR_EXISTS, "%s exists already", path);
    return (fprintf(folder->list, "%s\n", name) > 0 && fflush(folder->list) == 0) ||
           FAILURE(error, ERROR_UNAVAILABLE, "cannot write %s: %m", path);
}
