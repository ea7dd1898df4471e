// A kept world's file: a checkpoint, and then the log of what has happened since.
//
// A new checkpoint is written as ID.new, and the log goes on there at once. Another thread waits for it to
// reach the disk and renames it to ID.world, so the world does not stall and one whole file always exists.
#pragma once

#include "daemon/world/parse.h"
#include "daemon/world/storage/folder.h"
#include "daemon/world/world.h"

struct state_file {
    struct folder *folder;
    uint64_t id;
    int descriptor; // -1 while the log cannot be added to
    size_t checkpoint_bytes, log_bytes;
    bool exists; // under one name or the other

    pthread_t syncer;
    bool has_syncer;
    _Atomic bool is_syncing;
    bool is_new;      // it still has the name ID.new
    uint64_t sync_ns; // of processor time, that the last syncer took
};

typedef bool checkpoint_writer(struct world *world, struct archive *archive, struct error *error);

// Starts the file afresh. On failure the old one stays, and its log goes on.
bool state_file_checkpoint(struct state_file *file, checkpoint_writer *write, struct world *world,
                           struct error *error);

// Ends the log, and marks the file as lacking the world's latest state. Only a checkpoint lets the log go on.
void state_file_break_off(struct state_file *file);

// Whether the file that an earlier daemon left has that mark. state_file_resume() clears it.
bool state_file_broke_off(const struct state_file *file);

// A failure breaks the log off.
bool state_file_append(struct state_file *file, const void *records, size_t bytes, struct error *error);

// Fails and ends the log, if someone has removed the file.
bool state_file_check(struct state_file *file, struct error *error);

// With `syncs`, it waits until all has reached the disk.
void state_file_close(struct state_file *file, bool syncs);

// Maps the file that an earlier daemon left, once any replacement is finished or undone. `exists` is
// then false if there turns out to be none.
bool state_file_map(struct state_file *file, struct packed *contents, struct error *error);
void state_file_unmap(struct packed *contents);

// Opens that file, to add to the first `log_bytes` of its log.
bool state_file_resume(struct state_file *file, size_t checkpoint_bytes, size_t log_bytes,
                       struct error *error);
