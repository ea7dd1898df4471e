// The patches that a world has applied, packed as the entries of a timeline that replays them.
#pragma once

#include "daemon/scene/schedule.h"

// It must not move after journal_init().
struct journal {
    struct writer entries;
    uint32_t count;
    bool is_full;      // it takes no more entries,
    uint64_t end_step; // and so replays the world only up to this step
};

void journal_init(struct journal *journal);
void journal_release(struct journal *journal);

// Adds an entry that was applied after `step`, unless that takes it past a limit or `room_bytes` further.
void journal_add(struct journal *journal, const struct value *entry, uint64_t step, size_t room_bytes);

// Writes the created scene, with the journal and then the waiting patches for its timeline.
void journal_write_scene(const struct journal *journal, const struct value *created,
                         struct schedule *schedule, struct writer *writer);
