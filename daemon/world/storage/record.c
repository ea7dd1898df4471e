#include "daemon/world/storage/record.h"

#include <string.h>
#include <xxhash.h>

_Static_assert(sizeof(struct record) == 24, "documented layout");

static uint32_t sum_of(const void *data, size_t bytes) {
    return (uint32_t)XXH3_64bits(data, bytes);
}

size_t record_begin(struct writer *log) {
    const size_t place = log->buffer.size;
    writer_packed(log, &(struct record){0}, sizeof(struct record), 0);
    return place;
}

void record_end(struct writer *log, size_t place, struct record record) {
    if (log->failed)
        return;
    char *start = log->buffer.data + place;
    record.body_bytes = (uint32_t)(log->buffer.size - place - sizeof record);
    record.body_sum = sum_of(start + sizeof record, record.body_bytes);
    record.sum = sum_of(&record, offsetof(struct record, sum));
    memcpy(start, &record, sizeof record);
}

enum record_state record_read(struct packed *log, struct record *record, struct packed *body) {
    if (log->bytes < sizeof *record)
        return RECORD_NONE;
    memcpy(record, log->data, sizeof *record);
    if (record->sum != sum_of(record, offsetof(struct record, sum)) || record->kind < RECORD_PROGRESS ||
        record->kind > RECORD_FAULT)
        return RECORD_DAMAGED;
    if (record->body_bytes > log->bytes - sizeof *record)
        return RECORD_NONE;
    *body = (struct packed){log->data + sizeof *record, record->body_bytes};
    if (record->body_sum != sum_of(body->data, body->bytes))
        return RECORD_DAMAGED;
    *log = (struct packed){body->data + body->bytes, log->bytes - sizeof *record - body->bytes};
    return RECORD_WHOLE;
}
