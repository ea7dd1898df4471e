// The two newest frames of a world, and any moment between them. A display rarely ticks with a world, so it
// looks smooth only if it shows the world as it was one step ago.
#pragma once

#include "client/lib/client.h"
#include "client/lib/vector.h"

struct frame_copy {
    struct simd_frame frame;
    struct vector fields; // struct simd_field
    struct vector bytes;  // of those fields that move; the rest point at the reader's frame
};

// All zero is empty.
struct tween {
    struct frame_copy earlier, later, blend;
    bool can_blend;
    int64_t latency_ns; // from when a frame is due to when it arrives, at the quickest of late
};

// Takes the frame that a reader has just returned, which must last until the next. False if memory ran out.
bool tween_add(struct tween *tween, const struct simd_frame *frame, int64_t now_ns);
void tween_destroy(struct tween *tween);

// How far to show, from 0 for the earlier frame to 1 for the later.
float tween_share(const struct tween *tween, int64_t now_ns);

// It lasts until the next call to any of these.
const struct simd_frame *tween_blend(struct tween *tween, float share);

// Simulated seconds per wall second, or 0 if it is not known.
double tween_speed(const struct tween *tween);
