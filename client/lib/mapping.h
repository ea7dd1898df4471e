// A world's segment, mapped read-only, and the reading side of its sequence locks. No offset or size in the
// segment is believed before it has been checked against the mapping.
#pragma once

#include "client/lib/client.h"
#include "client/lib/vector.h"
#include "proto/frame.h"

struct mapping {
    int descriptor;
    const struct segment_header *header; // NULL while closed
    size_t bytes;
};

// One frame's header and table of fields, copied out of a slot. The fields' data still lie in the slot.
struct view {
    struct simd_frame frame;
    struct vector fields; // struct simd_field
    struct vector epochs; // uint64_t
    const struct slot *slot;
    uint64_t sequence;
};

enum attempt { ATTEMPT_WHOLE, ATTEMPT_TORN, ATTEMPT_FAILED };

// False on failure.
bool mapping_open(struct mapping *mapping, const char *name, struct simd_error *error);
void mapping_close(struct mapping *mapping);

// The number of the newest frame; 0 before the first.
uint64_t mapping_newest(const struct mapping *mapping);

// Whether more frames can come: the segment is not closed, and its writer lives.
bool mapping_is_live(const struct mapping *mapping);

// Sleeps until there is a frame after `number`, the segment closes or the time is up; at times less.
void mapping_wait(const struct mapping *mapping, uint64_t number, int timeout_ms);

// Tries once to view what is in the slot of a frame. The mapping may move, which ends earlier views.
enum attempt mapping_view(struct mapping *mapping, uint64_t number, struct view *view,
                          struct simd_error *error);

// Whether all that has been read from the view's slot so far belongs to the view's frame.
bool view_is_intact(const struct view *view);
