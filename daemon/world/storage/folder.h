// The state folder, which holds one file for each kept world. Any thread may use it.
#pragma once

#include "daemon/list.h"
#include "daemon/world/status.h"
#include "proto/error.h"

#include <limits.h>
#include <pthread.h>

// A world's file, the last one that is known to be on the disk, the checkpoint that is about to replace it,
// and a file that was set aside.
#define SUFFIX_WORLD "world"
#define SUFFIX_SYNCED "synced"
#define SUFFIX_NEW "new"
#define SUFFIX_ASIDE "damaged"

typedef LIST(uint64_t) id_list;

struct folder {
    char path[PATH_MAX - NAME_MAX];
    bool must_be_own;          // simd chose the path, where someone else may have got first
    _Atomic bool is_in_memory; // on a tmpfs, which writing does not wear
    _Atomic uint32_t world_count;
    _Atomic uint32_t unstored_count; // of worlds whose latest state was lost as the daemon stopped

    pthread_mutex_t lock; // over the rest
    int descriptor;       // locked against other daemons; -1 while the folder cannot be used
    uint64_t last_id;
    uint32_t warning_count;
    char warnings[MAX_WARNINGS][WARNING_SIZE];
};

// Uses `path`, or if that is NULL a folder beside the socket. False if the path is too long or another daemon
// has the folder. One that cannot be used for any other reason is only warned of.
bool folder_open(struct folder *folder, const char *path, const char *socket_path, struct error *error);
void folder_close(struct folder *folder);

// Makes and locks the folder if that has failed so far, or it has since been removed.
bool folder_ensure(struct folder *folder, struct error *error);

// Logs a warning, and keeps it for server.info.
__attribute__((format(printf, 2, 3))) void folder_warn(struct folder *folder, const char *format, ...);

// Ids rise with time, so that worlds come back in the order of their creation.
uint64_t folder_new_id(struct folder *folder);

// Returns `path`.
const char *folder_path(const struct folder *folder, uint64_t id, const char *suffix, char path[PATH_MAX]);

// The ids that have files, rising, and a warning for each file that was set aside. Free the list's items.
bool folder_list(struct folder *folder, id_list *ids, struct error *error);

// Gives a world's file a second name, which the daemon never removes, and warns with the reason. The file
// must not be written afterwards. False if that fails.
bool folder_set_aside(struct folder *folder, uint64_t id, const char *reason);
