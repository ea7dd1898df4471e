#include "client/simctl/progress.h"

#include "client/lib/deadline.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define ERASE_LINE "\r\x1b[K"
#define FULL_BAR "##############################"

enum { BAR_COLUMNS = sizeof FULL_BAR - 1, DRAW_PERIOD_MS = 100 };

struct progress progress_start(uint64_t total) {
    return (struct progress){
        .total = total, .start_ns = deadline_after(0), .is_wanted = isatty(STDERR_FILENO)};
}

void progress_show(struct progress *progress, uint64_t done) {
    if (!progress->is_wanted || done == 0 || deadline_left(progress->next_draw_ns, 1) > 0)
        return;
    progress->next_draw_ns = deadline_after(DRAW_PERIOD_MS);
    progress->is_drawn = true;
    if (progress->total == 0) {
        fprintf(stderr, ERASE_LINE "%" PRIu64 " steps; Ctrl-C ends it", done);
        return;
    }
    const double share = (double)done / (double)progress->total;
    const long left_s = (long)((double)(deadline_after(0) - progress->start_ns) / 1e9 * (1 / share - 1));
    fprintf(stderr, ERASE_LINE "[%-*.*s] %" PRIu64 "/%" PRIu64 " steps, %ld:%02ld left", BAR_COLUMNS,
            (int)(share * BAR_COLUMNS), FULL_BAR, done, progress->total, left_s / 60, left_s % 60);
}

void progress_erase(struct progress *progress) {
    if (progress->is_drawn)
        fputs(ERASE_LINE, stderr);
    progress->is_drawn = false;
}
