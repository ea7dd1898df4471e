// A tree of YAML or JSON values that remembers its lines, on its way to becoming a call's arguments.
#pragma once

#include "client/lib/client.h"
#include "client/lib/vector.h"
#include "proto/key.h"

#include <msgpack.h>

enum node_kind {
    NODE_PLAIN, // a scalar without quotes: its spelling decides its type when it is packed
    NODE_TEXT,
    NODE_BINARY,
    NODE_LIST,
    NODE_MAP,
};

// Copies of a node share its content, as YAML's aliases do.
struct node {
    enum node_kind kind;
    uint32_t line; // from 1; 0 if it was not read from text
    size_t count;  // bytes, items or entries
    union {
        const char *bytes; // terminated, unless binary
        struct node *items;
        struct pair *entries;
    };
};

struct pair {
    const char *key;
    uint32_t line;
    struct node value;
};

// Owns the content of its nodes. All zero is an empty document.
struct document {
    msgpack_zone *zone;
};

void document_destroy(struct document *document);

// A copy that lasts as long as the document, followed by a zero byte. NULL if memory ran out.
void *document_keep(struct document *document, const void *data, size_t bytes);

// Reads one YAML or JSON document. `source` names it in errors, which give the line too. False on failure.
bool document_parse(struct document *document, const char *source, const char *text, size_t bytes,
                    struct node *root, struct simd_error *error);

// Adds or replaces a key of a map, and leaves copies of the map as they were. The key and the value's content
// must outlast the document's use. False if memory ran out.
bool document_set(struct document *document, struct node *map, const char *key, struct node value,
                  struct simd_error *error);

// Takes a key out of a map, if it is there, and leaves copies of the map as they were. False if memory ran
// out.
bool document_remove(struct document *document, struct node *map, const char *key, struct simd_error *error);

// A NODE_PLAIN or NODE_TEXT that points at `text`.
struct node node_scalar(enum node_kind kind, const char *text);

bool node_is_null(const struct node *node);

// NULL unless `map` is a map with that key.
struct pair *node_find(const struct node *map, const char *key);

// The line of the key at a path such as "timeline.0.patch", or else of the nearest key above it; 0 if there
// is none.
uint32_t node_line_of(const struct node *root, const char *path);

// Appends the node, as MessagePack, to a vector of bytes. `key` is its place in the schema, or NULL. False if
// memory ran out.
bool node_pack(const struct node *node, const struct key *key, struct vector *bytes);

// A msgpack_packer's callback that appends to a vector of bytes.
int pack_append(void *vector, const char *bytes, size_t count);
