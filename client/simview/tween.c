#include "client/simview/tween.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const int64_t LONGEST_STEP_NS = 1100000000; // a longer gap is a pause, and not a pace
static const int LATENCY_RISE_FRAMES = 32;

static bool ends_with(const struct simd_field *field, const char *suffix) {
    const char *dot = strrchr(field->name, '.');
    return field->element == SIMD_FLOAT32 && dot && strcmp(dot, suffix) == 0;
}

static bool moves(const struct simd_field *field) {
    return ends_with(field, ".positions") || ends_with(field, ".normals") || ends_with(field, ".pose") ||
           ends_with(field, ".strain") || ends_with(field, ".density");
}

static bool copy_frame(struct frame_copy *copy, const struct simd_frame *frame) {
    copy->frame = (struct simd_frame){0};
    copy->fields.count = copy->bytes.count = 0;
    for (size_t i = 0; i < frame->field_count; i++) {
        const struct simd_field *field = &frame->fields[i];
        if (!vector_append(&copy->fields, field, sizeof *field, 1) ||
            (moves(field) && field->bytes > 0 && !vector_append(&copy->bytes, field->data, 1, field->bytes)))
            return false;
    }
    struct simd_field *fields = copy->fields.items;
    for (size_t i = 0, offset = 0; i < frame->field_count; i++) {
        if (moves(&fields[i]) && fields[i].bytes > 0) {
            fields[i].data = (char *)copy->bytes.items + offset;
            offset += fields[i].bytes;
        }
    }
    copy->frame = *frame;
    copy->frame.fields = fields;
    return true;
}

static int64_t span_ns(const struct tween *tween) {
    return (int64_t)(tween->later.frame.due_ns - tween->earlier.frame.due_ns);
}

static int64_t step_ns(const struct tween *tween) {
    return span_ns(tween) / (int64_t)(tween->later.frame.step - tween->earlier.frame.step);
}

bool tween_add(struct tween *tween, const struct simd_frame *frame, int64_t now_ns) {
    const struct frame_copy spare = tween->earlier;
    tween->earlier = tween->later;
    tween->later = spare;
    tween->can_blend = false;
    if (!copy_frame(&tween->later, frame) || !copy_frame(&tween->blend, frame))
        return false;
    const struct simd_frame *earlier = &tween->earlier.frame;
    tween->can_blend = earlier->number > 0 && earlier->epoch == frame->epoch && earlier->step < frame->step &&
                       earlier->field_count == frame->field_count &&
                       tween->earlier.bytes.count == tween->later.bytes.count && span_ns(tween) > 0 &&
                       step_ns(tween) < LONGEST_STEP_NS;
    const int64_t excess_ns = now_ns - (int64_t)frame->due_ns - tween->latency_ns;
    tween->latency_ns += excess_ns < 0 || !tween->can_blend ? excess_ns : excess_ns / LATENCY_RISE_FRAMES;
    return true;
}

void tween_destroy(struct tween *tween) {
    struct frame_copy *copies[] = {&tween->earlier, &tween->later, &tween->blend};
    for (int i = 0; i < 3; i++) {
        free(copies[i]->fields.items);
        free(copies[i]->bytes.items);
    }
}

float tween_share(const struct tween *tween, int64_t now_ns) {
    if (!tween->can_blend)
        return 1;
    const int64_t shown_ns = now_ns - tween->latency_ns - step_ns(tween);
    const double share = (double)(shown_ns - (int64_t)tween->earlier.frame.due_ns) / (double)span_ns(tween);
    return (float)fmin(fmax(share, 0), 1);
}

// Along the shorter arc.
static void blend_quaternion(float *blend, const float *from, const float *to, float share) {
    float agreement = 0, squared = 0;
    for (int i = 0; i < 4; i++)
        agreement += from[i] * to[i];
    for (int i = 0; i < 4; i++) {
        blend[i] = (1 - share) * from[i] + copysignf(share, agreement) * to[i];
        squared += blend[i] * blend[i];
    }
    for (int i = 0; i < 4; i++)
        blend[i] /= sqrtf(squared);
}

const struct simd_frame *tween_blend(struct tween *tween, float share) {
    if (!tween->can_blend || share >= 1)
        return &tween->later.frame;
    const float *from = tween->earlier.bytes.items, *to = tween->later.bytes.items;
    float *blend = tween->blend.bytes.items;
    for (size_t i = 0; i < tween->blend.bytes.count / sizeof *blend; i++)
        blend[i] = from[i] + share * (to[i] - from[i]);
    for (size_t i = 0; i < tween->blend.frame.field_count; i++) {
        const struct simd_field *field = &tween->blend.frame.fields[i];
        if (ends_with(field, ".pose") && field->bytes == sizeof(float[7])) {
            const ptrdiff_t rotation = (const float *)field->data + 3 - blend;
            blend_quaternion(blend + rotation, from + rotation, to + rotation, share);
        }
    }
    return &tween->blend.frame;
}

double tween_speed(const struct tween *tween) {
    return tween->can_blend
               ? (tween->later.frame.time - tween->earlier.frame.time) * 1e9 / (double)span_ns(tween)
               : 0;
}
