#include "daemon/world/history.h"

#include "daemon/list.h"

#include <inttypes.h>
#include <string.h>

struct history *history_create(struct error *error) {
    struct history *history;
    if (NEW(history, 1) || FAIL_OUT_OF_MEMORY(error))
        journal_init(&history->journal);
    return history;
}

void history_destroy(struct history *history) {
    if (!history)
        return;
    solvers_destroy(&history->solvers);
    schedule_release(&history->schedule);
    journal_release(&history->journal);
    draft_destroy(history->draft);
    free(history);
}

void history_note_skip(struct history *history, const struct timed_patch *skipped,
                       const struct error *cause) {
    struct error note;
    const char *colon = cause->path[0] ? ": " : "";
    if (skipped->timeline_index < 0)
        error_set(&note, cause->code, "skipped a patch timed for step %" PRIu64 ": %s%s%s", skipped->step,
                  cause->path, colon, cause->message);
    else
        error_set(&note, cause->code, "skipped timeline.%d at step %" PRIu64 ": %s%s%s",
                  skipped->timeline_index, skipped->step, cause->path, colon, cause->message);
    _Static_assert(sizeof note.message == WARNING_SIZE, "a note fills a warning");
    memcpy(history->skips[history->skip_count++ % SKIPS_SHOWN], note.message, strlen(note.message) + 1);
}

void history_note_troubles(struct history *history) {
    history->troubles.step = history->step;
    solvers_list_troubles(&history->solvers, &history->troubles);
}

void history_report(const struct history *history, struct report *report) {
    if (history->is_faulted)
        report_warning(report, "%s", history->fault.message);
    const uint64_t hidden = history->skip_count > SKIPS_SHOWN ? history->skip_count - SKIPS_SHOWN : 0;
    if (hidden)
        report_warning(report, "skipped %" PRIu64 " earlier timed patches", hidden);
    for (uint64_t k = hidden; k < history->skip_count; k++)
        report->warning(report, history->skips[k % SKIPS_SHOWN]);
    if (history->draft->scene.emitter_count && !history->draft->scene.smoke.cells[0])
        report->warning(report, "emitters do nothing in a scene with no smoke");
    if (history->journal.is_full)
        report_warning(report, "the journal is full, and replays the world only as far as step %" PRIu64,
                       history->journal.end_step);
    troubles_report(&history->troubles, report);
    solvers_report(&history->solvers, report);
    cameras_report(&history->draft->scene, report);
}
