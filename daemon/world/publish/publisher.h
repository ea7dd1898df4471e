// Lays a world's fields out as a frame, and writes frames to its segment.
#pragma once

#include "daemon/list.h"
#include "daemon/solvers/solvers.h"
#include "daemon/world/publish/segment.h"

struct planned_field {
    struct field field;
    int source; // a solver's index, or one of those that follow them in publisher.c
};

// Starts zeroed.
struct publisher {
    struct segment *segment;
    LIST(struct planned_field) fields;
    size_t frame_bytes; // of the planned frame
    size_t room_bytes;  // of the largest frame that steps may make of it
    uint64_t epoch;
    bool breaks_motion; // set it to give the next frame, and all its fields, a new epoch
    uint64_t breaks;    // how many frames have had that
    bool is_writing;
};

// Lists the fields for `scene`, and sets `frame_bytes` and `room_bytes`.
bool publisher_plan(struct publisher *publisher, const struct solvers *solvers, const struct scene *scene,
                    struct error *error);

// Makes or grows the segment for frames of `room_bytes`.
bool publisher_reserve(struct publisher *publisher, bool group_reads, struct error *error);

// Starts the planned frame. A GPU goes on copying it while the caller takes the next step.
void publisher_write(struct publisher *publisher, struct solvers *solvers, const struct scene *scene,
                     struct device *device, uint64_t step, uint64_t due_ns);

// Waits for the frame that was started, if any, and shows it to readers. If the device failed, the frame
// before it stays the newest. It must come before the next plan.
bool publisher_finish(struct publisher *publisher, struct device *device, struct error *error);

void publisher_release(struct publisher *publisher);
