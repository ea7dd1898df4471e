// How a world is doing: a copy that other threads can read while the world is in the middle of a step.
#pragma once

#include "daemon/list.h"
#include "daemon/report.h"
#include "daemon/world/publish/segment.h"
#include "proto/scene.h"

enum { WARNING_SIZE = 512 };

enum world_state { WORLD_RUNNING, WORLD_PAUSED, WORLD_FAULTED, WORLD_RECOVERING };

struct figure {
    char section[32], owner[NAME_SIZE], name[NAME_SIZE]; // `owner` may be empty
    double value;
};

// What steps cost, publishing included, since the world was created or reset.
struct step_times {
    uint64_t count, last_ns, total_ns, longest_ns;
    uint64_t overruns; // paced steps that ended after the next was due
};

// Starts zeroed.
struct status {
    struct report report; // adds to the warnings and the figures
    enum world_state state;
    char name[NAME_SIZE], shm[SEGMENT_NAME_SIZE];
    const char *backend;
    uint64_t frame, step, epoch; // of the newest frame
    double time, rate;
    size_t memory_bytes;
    uint32_t timed_patches;
    bool should_be_kept;
    bool is_kept;  // a restart would bring it back as it is
    bool has_file; // in the state folder, up to date or not
    struct step_times times;
    LIST(struct figure) figures;
    uint32_t warning_count, history_warning_count; // the history's come first
    char warnings[MAX_WARNINGS][WARNING_SIZE];
};

// Empties the warnings and the figures, and readies `report`.
void status_begin(struct status *status);

// Adds the figures of an earlier status, and the warnings that its history gave.
void status_repeat_history(struct status *status, const struct status *earlier);

void status_release(struct status *status);

// As it is spelled on the wire.
const char *status_state_name(const struct status *status);
