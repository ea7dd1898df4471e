#include "daemon/world/storage/keeper.h"

#include "daemon/clock.h"
#include "daemon/log.h"
#include "daemon/world/snapshot.h"
#include "proto/spelling.h"

#include <string.h>
#include <sys/param.h>

// A checkpoint is due after this many times its own cost in work, which keeps it to 1% of the world's time.
enum { WORK_PER_CHECKPOINT = 100 };

// But not before the world has done its share of the first of these, which all worlds together may leave to
// be replayed, nor before the second.
static const uint64_t all_replays_ns = 500000000, least_work_ns = 50000000;

static const uint64_t retry_period_ns = 1000000000;

// Linux writes a file to the disk once it has been dirty for 30 s. A checkpoint that is nearly that old is
// replaced early, if the world has worked for this many times its cost.
static const uint64_t writeback_age_ns = 30000000000, renewal_age_ns = 20000000000;
enum { WORK_PER_RENEWAL = 20 };

// Each byte that a sync writes puts the next sync off by this long, which comes to 5.8 GB a day.
enum { NS_PER_SYNCED_BYTE = 15000 };

// No saving of writes is worth a longer replay than this.
static const uint64_t longest_replay_ns = 30000000000;

// A step is undone only by a replay that is shorter than this.
static const uint64_t longest_undo_ns = 4000000000;

// A log may grow to this, or to the size of its checkpoint.
enum { LOG_BYTES = 8 << 20, KEPT_BUFFER_BYTES = 1 << 20 };

void keeper_init(struct keeper *keeper, struct folder *folder, uint64_t id) {
    *keeper = (struct keeper){.file = {folder, id, .descriptor = -1, .naming = PTHREAD_MUTEX_INITIALIZER}};
    keeper->synced_ns = keeper->checkpointed_ns = clock_now_ns();
    writer_init(&keeper->unwritten);
    folder->world_count++;
}

static struct record state_of(const struct world *world, enum record_kind kind) {
    const struct history *history = world->history;
    const unsigned flags = (history->draft->scene.paused ? RECORD_PAUSED : 0) |
                           (world->has_met_limit ? RECORD_MET_LIMIT : 0) |
                           (history->patch_floor > history->step ? RECORD_PATCHES_WAIT : 0) |
                           (schedule_is_due(&history->schedule, history->step) ? 0 : RECORD_CAUGHT_UP);
    return (struct record){history->step, .kind = (uint16_t)kind, .flags = (uint16_t)flags};
}

static void clear_unwritten(struct keeper *keeper) {
    if (keeper->unwritten.failed || keeper->unwritten.buffer.alloc > KEPT_BUFFER_BYTES) {
        writer_release(&keeper->unwritten);
        writer_init(&keeper->unwritten);
    }
    keeper->unwritten.buffer.size = 0;
}

static void note_as_logged(struct keeper *keeper, const struct world *world) {
    keeper->logged = state_of(world, RECORD_PROGRESS);
    keeper->logged_resets = world->resets;
    keeper->has_logged_fault = world->history->is_faulted;
    clear_unwritten(keeper);
}

static void note_trouble(struct keeper *keeper, const struct world *world, const struct error *error) {
    if (!keeper->trouble.message[0] && !keeper->file.is_removed)
        log_line("world \"%s\": %s", world->history->draft->scene.name, error->message);
    keeper->trouble = *error;
}

// For a file that has just been written. The one before it had a log of `old_log_bytes`.
static void sync_if_due(struct keeper *keeper, size_t old_log_bytes, uint64_t now_ns) {
    struct state_file *file = &keeper->file;
    keeper->unpaid_bytes += keeper->was_synced ? old_log_bytes : 0;
    const uint64_t wait_ns = (keeper->unpaid_bytes + file->checkpoint_bytes) * NS_PER_SYNCED_BYTE;
    keeper->was_synced =
        file->folder->is_in_memory || now_ns - keeper->synced_ns >= MAX(writeback_age_ns, wait_ns);
    if (keeper->was_synced) {
        keeper->synced_ns = now_ns;
        keeper->unpaid_bytes = 0;
        state_file_start_sync(file);
    }
}

static void checkpoint(struct keeper *keeper, struct world *world, checkpoint_writer *write) {
    const uint64_t began_ns = clock_now_ns();
    const size_t old_log_bytes = keeper->file.log_bytes;
    const bool is_first = !keeper->file.exists;
    struct error error;
    if (state_file_checkpoint(&keeper->file, write, world, &error)) {
        if (!is_first)
            sync_if_due(keeper, old_log_bytes, began_ns);
        keeper->checkpointed_ns = began_ns;
        keeper->trouble.message[0] = '\0';
        keeper->work_ns = 0;
        world->has_met_limit = false;
        world->peak_bytes = world->held_bytes;
        note_as_logged(keeper, world);
    } else {
        note_trouble(keeper, world, &error);
    }
    const uint64_t now_ns = clock_now_ns();
    keeper->checkpoint_ns = now_ns - began_ns;
    keeper->retry_ns = keeper->trouble.message[0]
                           ? now_ns + MAX(retry_period_ns, WORK_PER_CHECKPOINT * keeper->checkpoint_ns)
                           : 0;
}

static bool write_created(struct world *world, struct archive *archive, struct error *error) {
    return snapshot_write_created(world, archive, error);
}

// Until a checkpoint has been timed. Its state is about a fifth of its memory, at a nanosecond a byte.
static uint64_t guess_checkpoint_ns(const struct world *world) {
    return world->held_bytes / 5;
}

void keeper_start(struct keeper *keeper, struct world *world, bool is_new) {
    keeper->is_keeping = true;
    checkpoint(keeper, world, is_new ? write_created : snapshot_write);
    keeper->checkpoint_ns = MAX(keeper->checkpoint_ns, guess_checkpoint_ns(world));
}

void keeper_resume(struct keeper *keeper, const struct world *world, uint64_t work_ns) {
    keeper->is_keeping = true;
    keeper->work_ns = work_ns;
    keeper->checkpoint_ns = guess_checkpoint_ns(world);
    note_as_logged(keeper, world);
}

static bool is_logging(const struct keeper *keeper) {
    return keeper->is_keeping && keeper->file.has_log;
}

static void end_record(struct keeper *keeper, size_t place, const struct world *world,
                       enum record_kind kind) {
    keeper->logged = state_of(world, kind);
    record_end(&keeper->unwritten, place, keeper->logged);
}

void keeper_note_update(struct keeper *keeper, const struct world *world, const struct value *entry) {
    if (!is_logging(keeper))
        return;
    const size_t place = record_begin(&keeper->unwritten);
    schedule_write_entry(&keeper->unwritten, entry, world_step_of(world, entry));
    end_record(keeper, place, world, RECORD_UPDATE);
}

static void note_changes(struct keeper *keeper, const struct world *world) {
    struct writer *log = &keeper->unwritten;
    const struct history *history = world->history;
    if (world->resets != keeper->logged_resets) {
        end_record(keeper, record_begin(log), world, RECORD_RESET);
        keeper->has_logged_fault = false;
        keeper->work_ns = 0;
    }
    if (history->is_faulted && !keeper->has_logged_fault) {
        const size_t place = record_begin(log);
        writer_packed(log, history->fault.message, strlen(history->fault.message) + 1, 0);
        writer_packed(log, history->fault.path, strlen(history->fault.path) + 1, 0);
        end_record(keeper, place, world, RECORD_FAULT);
    }
    const struct record now = state_of(world, RECORD_PROGRESS);
    if (now.step != keeper->logged.step || now.flags != keeper->logged.flags)
        end_record(keeper, record_begin(log), world, RECORD_PROGRESS);
}

static bool write_records(struct keeper *keeper, uint64_t now_ns, struct error *error) {
    if (keeper->unwritten.failed) {
        state_file_break_off(&keeper->file);
        return FAIL(error, ERROR_LIMIT, "there is no memory for its log");
    }
    if (now_ns - keeper->checked_ns >= retry_period_ns) {
        keeper->checked_ns = now_ns;
        if (!state_file_check(&keeper->file, error))
            return false;
    }
    return state_file_append(&keeper->file, keeper->unwritten.buffer.data, keeper->unwritten.buffer.size,
                             error);
}

void keeper_flush(struct keeper *keeper, const struct world *world, uint64_t now_ns) {
    if (!is_logging(keeper))
        return;
    struct error error;
    note_changes(keeper, world);
    if (!write_records(keeper, now_ns, &error))
        note_trouble(keeper, world, &error);
    keeper->logged_ns = now_ns;
    note_as_logged(keeper, world);
}

void keeper_note_step(struct keeper *keeper, const struct world *world, uint64_t now_ns) {
    const bool is_slow = world_state(world) == WORLD_RUNNING && world_period_ns(world) >= PROGRESS_PERIOD_NS;
    if (is_slow || now_ns - keeper->logged_ns >= PROGRESS_PERIOD_NS)
        keeper_flush(keeper, world, now_ns);
}

static bool is_checkpoint_due(const struct keeper *keeper, const struct world *world, uint64_t now_ns) {
    const struct state_file *file = &keeper->file;
    const size_t most_log_bytes = MAX(LOG_BYTES, file->checkpoint_bytes);
    if (!file->has_log || world->has_met_limit || file->log_bytes > 2 * most_log_bytes)
        return true;
    if (world->peak_bytes - world->held_bytes > world->held_bytes / 8) // a replay would need more than it has
        return true;
    if (file->is_syncing)
        return false;
    const uint64_t cost_ns = keeper->checkpoint_ns + (keeper->was_synced ? file->sync_ns : 0),
                   age_ns = now_ns - MIN(now_ns, keeper->checkpointed_ns);
    if (age_ns > renewal_age_ns && age_ns < writeback_age_ns &&
        keeper->work_ns > MAX(least_work_ns, WORK_PER_RENEWAL * cost_ns))
        return true;
    // One that has reached the disk by its age is paid for like one that was synced.
    if (!file->folder->is_in_memory && age_ns >= writeback_age_ns &&
        age_ns < file->checkpoint_bytes * NS_PER_SYNCED_BYTE && keeper->work_ns < longest_replay_ns)
        return false;
    return file->log_bytes > most_log_bytes ||
           (keeper->work_ns > MAX(least_work_ns, WORK_PER_CHECKPOINT * cost_ns) &&
            keeper->work_ns > all_replays_ns / file->folder->world_count);
}

static bool can_checkpoint(const struct world *world) {
    return !world->history->is_faulted && world_is_whole(world);
}

bool keeper_tend(struct keeper *keeper, struct world *world, uint64_t now_ns) {
    const bool is_due = keeper->is_keeping && can_checkpoint(world) && now_ns >= keeper->retry_ns &&
                        is_checkpoint_due(keeper, world, now_ns);
    if (is_due)
        checkpoint(keeper, world, snapshot_write);
    return is_due;
}

void keeper_check(struct keeper *keeper, struct world *world, uint64_t now_ns) {
    keeper->checked_ns = 0;
    keeper_flush(keeper, world, now_ns);
    keeper_tend(keeper, world, now_ns);
}

bool keeper_can_undo(const struct keeper *keeper) {
    return is_logging(keeper) && keeper->work_ns < longest_undo_ns;
}

void keeper_describe(const struct keeper *keeper, struct status *status) {
    status->is_kept = is_logging(keeper);
    status->should_be_kept = keeper->is_keeping;
    status->has_file = keeper->file.exists;
    if (keeper->remark[0])
        report_warning(&status->report, "%s", keeper->remark);
    if (!keeper->trouble.message[0])
        return;
    char cause[WARNING_SIZE]; // a path may hold any bytes
    spelling_escape(cause, sizeof cause, keeper->trouble.message, strlen(keeper->trouble.message));
    report_warning(&status->report, "%s: %s",
                   status->is_kept ? "the last checkpoint failed" : "a restart would lose its latest state",
                   cause);
}

void keeper_release(struct keeper *keeper, struct world *world, bool outlives) {
    struct state_file *file = &keeper->file;
    if (!file->folder)
        return;
    if (outlives && keeper->is_keeping) {
        keeper->checked_ns = 0;
        keeper_flush(keeper, world, clock_now_ns());
        if (can_checkpoint(world) && (file->log_bytes > 0 || !file->has_log))
            checkpoint(keeper, world, snapshot_write);
        if (!is_logging(keeper)) {
            log_line("world \"%s\" ends with its latest state unstored: %s",
                     world->history->draft->scene.name, keeper->trouble.message);
            file->folder->unstored_count++;
        }
    }
    state_file_close(file, outlives);
    if (!outlives)
        state_file_remove(file);
    writer_release(&keeper->unwritten);
    file->folder->world_count--;
}
