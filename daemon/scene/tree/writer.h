// Builds a MessagePack message without counting its members first. Each `key` names a member of the map
// that is open, and is NULL anywhere else. Running out of memory only sets `failed`.
#pragma once

#include "daemon/scene/tree/value.h"

#define MSGPACK_SBUFFER_INIT_SIZE 256
#include <msgpack.h>

struct writer {
    msgpack_sbuffer buffer;
    msgpack_packer packer;
    bool failed;
    uint32_t depth;
    struct {
        size_t offset;
        uint32_t count;
    } open[MAX_MESSAGE_DEPTH];
};

// A writer must not move after this.
void writer_init(struct writer *writer);
void writer_release(struct writer *writer);

void writer_open_map(struct writer *writer, const char *key);
void writer_open_list(struct writer *writer, const char *key);
void writer_close(struct writer *writer);

// A NULL text or value is written as nil.
void writer_text(struct writer *writer, const char *key, const char *text);
void writer_value(struct writer *writer, const char *key, const struct value *value);
void writer_bool(struct writer *writer, const char *key, bool truth);
void writer_count(struct writer *writer, const char *key, uint64_t count);
void writer_real(struct writer *writer, const char *key, double number);

// An integer if it is whole, else a real.
void writer_number(struct writer *writer, const char *key, double number);

void writer_bytes(struct writer *writer, const char *key, const void *data, size_t bytes);

// Adds bytes as they are. They hold `count` items of the list that is open, if one is.
void writer_packed(struct writer *writer, const void *data, size_t bytes, uint32_t count);
