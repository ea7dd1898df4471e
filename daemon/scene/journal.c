#include "daemon/scene/journal.h"

#include "proto/schema.h"

#include <string.h>

void journal_init(struct journal *journal) {
    *journal = (struct journal){0};
    writer_init(&journal->entries);
}

void journal_release(struct journal *journal) {
    writer_release(&journal->entries);
}

// A timeline's entries are recorded as they apply, and whoever replays a journal decides when it pauses. A
// fixed key changes nothing, and would have the patch skipped in a copy with another name or backend.
static bool is_recorded(const char *key) {
    return strcmp(key, "timeline") != 0 && strcmp(key, "paused") != 0 &&
           key_child(&scene_key, key)->change != CHANGE_FIXED;
}

static void write_applied_patch(struct writer *writer, const struct value *patch) {
    writer_open_map(writer, "patch");
    for (const struct member *member = patch->members; member < patch->members + patch->count; member++)
        if (is_recorded(member->name))
            writer_value(writer, member->name, member->value);
    writer_close(writer);
}

void journal_add(struct journal *journal, const struct value *entry, uint64_t step, size_t room_bytes) {
    if (journal->is_full)
        return;
    struct writer *writer = &journal->entries;
    const size_t old_bytes = writer->buffer.size;
    schedule_open_entry(writer, entry, step);
    write_applied_patch(writer, value_get(entry, "patch"));
    writer_close(writer);
    if (!writer->failed && journal->count < MAX_TIMED_PATCHES && writer->buffer.size <= MAX_JOURNAL_BYTES &&
        writer->buffer.size - old_bytes <= room_bytes) {
        journal->count++;
        return;
    }
    writer->buffer.size = old_bytes;
    journal->is_full = true;
    journal->end_step = step;
}

void journal_write_scene(const struct journal *journal, const struct value *created,
                         struct schedule *schedule, struct writer *writer) {
    writer_open_map(writer, "scene");
    for (const struct member *member = created->members; member < created->members + created->count; member++)
        if (strcmp(member->name, "timeline") != 0)
            writer_value(writer, member->name, member->value);
    writer_open_list(writer, "timeline");
    writer_packed(writer, journal->entries.buffer.data, journal->entries.buffer.size, journal->count);
    schedule_sort(schedule);
    for (uint32_t k = 0; !journal->is_full && k < schedule->count; k++)
        schedule_write_entry(writer, schedule->heap[k].entry, schedule->heap[k].step);
    writer_close(writer);
    writer_close(writer);
}
