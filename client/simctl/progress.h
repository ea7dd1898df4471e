// A progress bar on standard error, drawn only if that is a terminal.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct progress {
    uint64_t total; // 0 if there is no end in view
    int64_t start_ns, next_draw_ns;
    bool is_wanted, is_drawn;
};

struct progress progress_start(uint64_t total);
void progress_show(struct progress *progress, uint64_t done);
void progress_erase(struct progress *progress);
