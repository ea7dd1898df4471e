#include "client/simview/window/tween.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static const int64_t LONGEST_GAP_NS = 1100000000; // between frames; a longer one is a pause, and not a pace
static const int CATCH_UP = 2000;                 // the display's clock gains one part in this many

static bool ends_with(const struct simd_field *field, const char *suffix) {
    const char *dot = strrchr(field->name, '.');
    return field->element == SIMD_FLOAT32 && dot && strcmp(dot, suffix) == 0;
}

static bool moves(const struct simd_field *field) {
    return field->bytes > 0 &&
           (ends_with(field, ".positions") || ends_with(field, ".normals") || ends_with(field, ".pose") ||
            ends_with(field, ".strain") || ends_with(field, ".density"));
}

static const struct simd_field *find_sibling(const struct simd_frame *frame, const struct simd_field *field,
                                             const char *suffix) {
    char name[sizeof field->name + sizeof ".parents"];
    snprintf(name, sizeof name, "%.*s%s", (int)(strrchr(field->name, '.') - field->name), field->name,
             suffix);
    const struct simd_field *sibling = simd_find(frame, name);
    return sibling && sibling->bytes == field->bytes ? sibling : NULL;
}

// Gives the vertices that a cut has added, from `first` on, the values that they would have had before it.
static void inherit_rows(const struct simd_frame *frame, const struct simd_field *field, float (*rows)[3],
                         size_t first) {
    const struct simd_field *parents = find_sibling(frame, field, ".parents"),
                            *weights = find_sibling(frame, field, ".weights");
    for (size_t row = first; parents && weights && row < field->bytes / sizeof *rows; row++) {
        memset(rows[row], 0, sizeof *rows);
        for (size_t k = 3 * row; k < 3 * row + 3; k++) {
            const uint32_t parent = ((const uint32_t *)parents->data)[k];
            for (int axis = 0; parent < row && axis < 3; axis++)
                rows[row][axis] += ((const float *)weights->data)[k] * rows[parent][axis];
        }
    }
}

// Lays an earlier moment out as `frame` is. A field that has no past takes the values of `frame`.
static bool conform(const struct tween *tween, struct moment *moment, const struct simd_frame *frame) {
    struct vector numbers = {0};
    for (size_t i = 0; i < frame->field_count; i++) {
        const struct simd_field *field = &frame->fields[i];
        if (!moves(field))
            continue;
        if (!vector_append(&numbers, field->data, sizeof(float), field->bytes / sizeof(float))) {
            free(numbers.items);
            return false;
        }
        const struct simd_field *old = simd_find(&tween->newest, field->name);
        if (!old || !moves(old) || old->bytes > field->bytes ||
            tween->newest.epochs[old - tween->newest.fields] != frame->epochs[i])
            continue;
        void *rows = (float *)numbers.items + numbers.count - field->bytes / sizeof(float);
        memcpy(rows,
               (float *)moment->numbers.items + ((const float *)old->data - (float *)tween->blend.items),
               old->bytes);
        if (old->bytes < field->bytes)
            inherit_rows(frame, field, rows, old->bytes / sizeof(float[3]));
    }
    free(moment->numbers.items);
    moment->numbers = numbers;
    return true;
}

static bool keep_newest(struct tween *tween, const struct simd_frame *frame) {
    struct moment *moment = tween->moments;
    moment->due_ns = (int64_t)frame->due_ns;
    moment->time = frame->time;
    moment->numbers.count = tween->fields.count = tween->epochs.count = tween->blend.count = 0;
    for (size_t i = 0; i < frame->field_count; i++) {
        const struct simd_field *field = &frame->fields[i];
        const size_t count = field->bytes / sizeof(float);
        if (!vector_append(&tween->fields, field, sizeof *field, 1) ||
            !vector_append(&tween->epochs, &frame->epochs[i], sizeof *frame->epochs, 1) ||
            (moves(field) && !(vector_append(&moment->numbers, field->data, sizeof(float), count) &&
                               vector_append(&tween->blend, field->data, sizeof(float), count))))
            return false;
    }
    struct simd_field *fields = tween->fields.items;
    for (size_t i = 0, offset = 0; i < frame->field_count; i++)
        if (moves(&fields[i])) {
            fields[i].data = (char *)tween->blend.items + offset;
            offset += fields[i].bytes;
        }
    tween->newest = *frame;
    tween->newest.fields = fields;
    tween->newest.epochs = tween->epochs.items;
    return true;
}

bool tween_add(struct tween *tween, const struct simd_frame *frame) {
    const int64_t gap_ns = (int64_t)frame->due_ns - tween->moments[0].due_ns;
    const bool follows = frame->step > tween->newest.step && gap_ns > 0 && gap_ns < LONGEST_GAP_NS;
    const int kept = follows ? MIN(tween->moment_count, TWEEN_MOMENTS - 1) : 0;
    const struct moment spare = tween->moments[TWEEN_MOMENTS - 1];
    memmove(tween->moments + 1, tween->moments, (TWEEN_MOMENTS - 1) * sizeof spare);
    tween->moments[0] = spare;
    bool ok = true;
    if (frame->epoch != tween->newest.epoch || frame->field_count != tween->newest.field_count)
        for (int k = 1; ok && k <= kept; k++)
            ok = conform(tween, &tween->moments[k], frame);
    tween->newest = (struct simd_frame){0};
    ok = ok && keep_newest(tween, frame);
    tween->moment_count = ok ? kept + 1 : 0;
    return ok;
}

void tween_destroy(struct tween *tween) {
    for (int k = 0; k < TWEEN_MOMENTS; k++)
        free(tween->moments[k].numbers.items);
    free(tween->fields.items);
    free(tween->epochs.items);
    free(tween->blend.items);
}

int64_t tween_advance(struct tween *tween, int64_t now_ns) {
    const int64_t elapsed_ns = now_ns - tween->asked_ns,
                  wanted_ns = tween->shown_ns + elapsed_ns + elapsed_ns / CATCH_UP;
    tween->asked_ns = now_ns;
    tween->shown_ns =
        MIN(MAX(wanted_ns, tween->moments[MAX(tween->moment_count - 1, 0)].due_ns), tween->moments[0].due_ns);
    return tween->shown_ns;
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

const struct simd_frame *tween_blend(struct tween *tween, int64_t shown_ns) {
    const struct moment *later = tween->moments;
    while (later + 2 < tween->moments + tween->moment_count && shown_ns < later[1].due_ns)
        later++;
    float *blend = tween->blend.items;
    if (tween->moment_count < 2 || shown_ns >= later->due_ns) {
        if (tween->blend.count > 0)
            memcpy(blend, later->numbers.items, tween->blend.count * sizeof *blend);
        return &tween->newest;
    }
    const float *from = later[1].numbers.items, *to = later->numbers.items;
    const float share =
        fmaxf((float)(shown_ns - later[1].due_ns) / (float)(later->due_ns - later[1].due_ns), 0);
    for (size_t i = 0; i < tween->blend.count; i++)
        blend[i] = from[i] + share * (to[i] - from[i]);
    for (size_t i = 0; i < tween->newest.field_count; i++) {
        const struct simd_field *field = &tween->newest.fields[i];
        if (ends_with(field, ".pose") && field->bytes == sizeof(float[7])) {
            const ptrdiff_t rotation = (const float *)field->data + 3 - blend;
            blend_quaternion(blend + rotation, from + rotation, to + rotation, share);
        }
    }
    return &tween->newest;
}

double tween_speed(const struct tween *tween) {
    const struct moment *moments = tween->moments;
    return tween->moment_count < 2
               ? 0
               : (moments[0].time - moments[1].time) * 1e9 / (double)(moments[0].due_ns - moments[1].due_ns);
}
