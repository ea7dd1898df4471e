// Publishes made-up frames through the daemon's own segment writer.
#pragma once

#include "client/lib/reader.h"
#include "daemon/world/publish/segment.h"

#include <stdlib.h>
#include <string.h>

// A field that holds `count` copies of `value`.
struct filling {
    const char *name;
    uint32_t count, value;
    uint64_t revision;
};

static inline size_t padded_bytes(const struct filling *filling) {
    return (filling->count * sizeof(uint32_t) + FIELD_ALIGNMENT - 1) / FIELD_ALIGNMENT * FIELD_ALIGNMENT;
}

// The frame's step is its number. It stays writable, for tests that go on to damage it.
static inline struct frame_header *publish(struct segment *segment, const struct filling *fillings,
                                           uint32_t count) {
    size_t offset = sizeof(struct frame_header) + count * sizeof(struct frame_field), bytes = offset;
    for (uint32_t i = 0; i < count; i++)
        bytes += padded_bytes(&fillings[i]);
    struct error error;
    if (!segment_reserve(&segment, bytes, false, &error))
        abort();
    struct frame_header *frame = segment_begin(segment, bytes);
    frame->step = frame->number;
    frame->field_count = count;
    for (uint32_t i = 0; i < count; offset += padded_bytes(&fillings[i++])) {
        frame->fields[i] = (struct frame_field){.type = FIELD_UINT32,
                                                .rank = 1,
                                                .shape = {fillings[i].count},
                                                .offset = offset,
                                                .bytes = fillings[i].count * sizeof(uint32_t),
                                                .revision = fillings[i].revision};
        memcpy(frame->fields[i].name, fillings[i].name, strlen(fillings[i].name));
        uint32_t *values = (uint32_t *)((char *)frame + offset);
        for (uint32_t k = 0; k < fillings[i].count; k++)
            values[k] = fillings[i].value;
    }
    segment_commit(segment);
    return frame;
}

// No daemon answers at its address, so it finds no other segment.
static inline struct simd_reader *open_reader(const struct segment *segment) {
    static const struct address nowhere = {.socket.sun_path = "/dev/null/nowhere"};
    return reader_open_segment(&nowhere, "world", segment_name(segment), NULL);
}
