#include "daemon/world/snapshot.h"

#include "daemon/scene/ramps_archive.h"
#include "daemon/scene/tree/merge.h"
#include "daemon/scene/tree/parse.h"
#include "proto/schema.h"
#include "proto/spelling.h"
#include "proto/version.h"

#include <string.h>
#include <sys/param.h>

static const uint32_t not_in_timeline = UINT32_MAX;

// Releases the writer.
static bool put_written(struct archive *archive, const char *name, struct writer *writer,
                        struct error *error) {
    const bool ok = (!writer->failed || FAIL_OUT_OF_MEMORY(error)) &&
                    archive_put(archive, name, ARCHIVE_BYTES, writer->buffer.data, writer->buffer.size);
    writer_release(writer);
    return ok;
}

static bool put_scene(struct archive *archive, const char *name, const struct value *scene,
                      struct error *error) {
    struct writer writer;
    writer_init(&writer);
    writer_value(&writer, NULL, scene);
    return put_written(archive, name, &writer, error);
}

// The members of the history that are single numbers, in either direction.
static bool copy_counts(struct history *history, struct archive *archive) {
    uint32_t paused = history->draft->scene.paused;
    const bool ok = ARCHIVE_COPY(archive, "step", &history->step, 1) &&
                    ARCHIVE_COPY(archive, "paused", &paused, 1) &&
                    ARCHIVE_COPY(archive, "skip_count", &history->skip_count, 1);
    history->draft->scene.paused = paused != 0;
    return ok && ((double)history->step <= LATEST || archive_refuse(archive, "step", "is out of range"));
}

static uint64_t first_shown_skip(const struct history *history) {
    return history->skip_count - MIN(history->skip_count, SKIPS_SHOWN);
}

static bool put_skips(const struct history *history, struct archive *archive) {
    char texts[sizeof history->skips], *end = texts;
    for (uint64_t k = first_shown_skip(history); k < history->skip_count; k++)
        end = stpcpy(end, history->skips[k % SKIPS_SHOWN]) + 1;
    return archive_put(archive, "skips", ARCHIVE_BYTES, texts, (size_t)(end - texts));
}

static bool put_schedule(struct schedule *schedule, struct archive *archive, struct error *error) {
    uint32_t *places = archive_add(archive, "waiting", ARCHIVE_U32, schedule->count);
    if (!places)
        return false;
    struct writer sent;
    writer_init(&sent);
    schedule_sort(schedule);
    for (uint32_t k = 0; k < schedule->count; k++) {
        const struct timed_patch *patch = &schedule->heap[k];
        places[k] = patch->timeline_index < 0 ? not_in_timeline : (uint32_t)patch->timeline_index;
        if (patch->timeline_index < 0)
            schedule_write_entry(&sent, patch->entry, patch->step);
    }
    return put_written(archive, "sent", &sent, error);
}

static bool put_journal(const struct journal *journal, struct archive *archive) {
    const msgpack_sbuffer *entries = &journal->entries.buffer;
    return archive_put(archive, "journal", ARCHIVE_BYTES, entries->data, entries->size) &&
           (!journal->is_full || ARCHIVE_PUT(archive, "journal_end", &journal->end_step, 1));
}

bool snapshot_write_created(const struct world *world, struct archive *archive, struct error *error) {
    archive_enter(archive, "world");
    return archive_put(archive, "release", ARCHIVE_BYTES, SIMD_VERSION, strlen(SIMD_VERSION)) &&
           put_scene(archive, "created", world->created, error);
}

bool snapshot_write(struct world *world, struct archive *archive, struct error *error) {
    struct history *history = world->history;
    struct draft *draft = history->draft;
    world_settle(world);
    return world_check(world, error) && snapshot_write_created(world, archive, error) &&
           put_scene(archive, "scene", draft->tree, error) && copy_counts(history, archive) &&
           put_skips(history, archive) && troubles_save(&history->troubles, archive) &&
           put_schedule(&history->schedule, archive, error) && put_journal(&history->journal, archive) &&
           ramps_save(&draft->ramps, archive) &&
           animation_archive(&draft->animation, &draft->scene, archive) &&
           solvers_save(&history->solvers, &draft->scene, archive, error);
}

static bool get_packed(struct archive *archive, const char *name, struct packed *packed) {
    packed->data = archive_get_rows(archive, name, ARCHIVE_BYTES, 1, SIZE_MAX, &packed->bytes);
    return packed->data != NULL;
}

// NULL on failure.
static struct value *get_scene(const struct snapshot *snapshot, const char *name) {
    struct packed packed;
    struct value *stored = get_packed(snapshot->archive, name, &packed)
                               ? parse_packed(&scene_key, &packed, snapshot->error)
                               : NULL;
    if (!stored || !snapshot->changes)
        return stored;
    struct value *changed = merge_patch(stored, snapshot->changes);
    value_release(stored);
    if (!changed)
        error_set(snapshot->error, ERROR_LIMIT, "out of memory");
    return changed;
}

bool snapshot_open(struct snapshot *snapshot, const void *data, size_t bytes, struct value *changes,
                   struct error *error) {
    *snapshot = (struct snapshot){.changes = changes, .error = error};
    if (!(snapshot->archive = archive_open(data, bytes, &snapshot->bytes, error)))
        return false;
    archive_enter(snapshot->archive, "world");
    return (snapshot->created = get_scene(snapshot, "created")) &&
           (value_get(snapshot->created, "name") ||
            archive_refuse(snapshot->archive, "created", "has no name"));
}

void snapshot_close(struct snapshot *snapshot) {
    archive_close(snapshot->archive);
    value_release(snapshot->created);
    value_release(snapshot->changes);
    *snapshot = (struct snapshot){0};
}

static bool get_draft(struct history *history, const struct snapshot *snapshot) {
    struct value *tree = get_scene(snapshot, "scene");
    history->draft = tree ? draft_create(NULL, tree, 0, 0, false, snapshot->error) : NULL;
    value_release(tree);
    return history->draft &&
           (value_equal(value_get(history->draft->tree, "name"), value_get(snapshot->created, "name")) ||
            archive_refuse(snapshot->archive, "scene", "has another name than the created one"));
}

static bool get_skips(struct history *history, struct archive *archive) {
    size_t left;
    const char *text = archive_get_rows(archive, "skips", ARCHIVE_BYTES, 1, sizeof history->skips, &left);
    for (uint64_t k = first_shown_skip(history); text && k < history->skip_count; k++) {
        const size_t length = strnlen(text, left);
        if (length == left)
            return archive_refuse(archive, "skips", "has too few texts");
        spelling_escape(history->skips[k % SKIPS_SHOWN], WARNING_SIZE, text, length);
        text += length + 1;
        left -= length + 1;
    }
    return text != NULL;
}

static bool get_schedule(struct history *history, struct archive *archive, struct error *error) {
    const struct value *timeline = value_get(history->draft->tree, "timeline");
    size_t count;
    struct packed sent;
    const uint32_t *places =
        archive_get_rows(archive, "waiting", ARCHIVE_U32, 1, 2 * (size_t)MAX_TIMED_PATCHES, &count);
    if (!get_packed(archive, "sent", &sent) || !schedule_reserve(&history->schedule, (uint32_t)count, error))
        return false;
    for (size_t k = 0; k < count; k++) {
        const bool was_sent = places[k] == not_in_timeline;
        if (!was_sent && places[k] >= (timeline ? timeline->count : 0))
            return archive_refuse(archive, "waiting", "is out of range");
        struct value *entry =
            was_sent ? schedule_read_entry(&sent, error) : value_retain(timeline->members[places[k]].value);
        if (!entry)
            return false;
        schedule_add(&history->schedule, entry, schedule_step_of(entry, history->draft->scene.rate),
                     was_sent ? -1 : (int32_t)places[k]);
        value_release(entry);
    }
    return true;
}

static bool get_journal(struct journal *journal, struct archive *archive, struct error *error) {
    struct packed entries;
    if (!get_packed(archive, "journal", &entries))
        return false;
    for (struct packed rest = entries; rest.bytes > 0; journal->count++) {
        struct value *entry = schedule_read_entry(&rest, error);
        if (!entry)
            return false;
        value_release(entry);
    }
    writer_packed(&journal->entries, entries.data, entries.bytes, journal->count);
    journal->is_full = archive_has(archive, "journal_end");
    return (!journal->entries.failed || FAIL_OUT_OF_MEMORY(error)) &&
           (!journal->is_full || ARCHIVE_COPY(archive, "journal_end", &journal->end_step, 1));
}

struct world *snapshot_load(struct snapshot *snapshot, struct resources *resources, uint64_t now_ns) {
    struct archive *archive = snapshot->archive;
    struct error *error = snapshot->error;
    archive_enter(archive, "world");
    if (!archive_has(archive, "scene"))
        return world_create(resources, snapshot->created, now_ns, error);
    struct history *history = history_create(error);
    if (history && get_draft(history, snapshot) && copy_counts(history, archive) &&
        get_skips(history, archive) && troubles_load(&history->troubles, archive) &&
        get_schedule(history, archive, error) && get_journal(&history->journal, archive, error) &&
        ramps_load(history->draft, history->step, archive, error) &&
        animation_archive(&history->draft->animation, &history->draft->scene, archive) &&
        solvers_load_troubles(archive, &history->troubles))
        return world_load(resources, snapshot->created, history, archive, now_ns, error);
    history_destroy(history);
    return NULL;
}
