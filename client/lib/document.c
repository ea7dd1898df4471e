#include "client/lib/document.h"

#include "client/lib/failure.h"

void document_destroy(struct document *document) {
    msgpack_zone_free(document->zone);
    document->zone = NULL;
}

static void *allocate(struct document *document, size_t bytes) {
    if (!document->zone)
        document->zone = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE);
    // The zone aligns only to an int, so every size is kept a multiple of what a node needs.
    const size_t alignment = _Alignof(struct node);
    const size_t rounded = (bytes + alignment - 1) / alignment * alignment;
    return document->zone ? msgpack_zone_malloc_no_align(document->zone, rounded) : NULL;
}

void *document_keep(struct document *document, const void *data, size_t bytes) {
    char *copy = allocate(document, bytes + 1);
    if (!copy)
        return NULL;
    if (bytes)
        memcpy(copy, data, bytes);
    copy[bytes] = '\0';
    return copy;
}

bool document_set(struct document *document, struct node *map, const char *key, struct node value,
                  struct simd_error *error) {
    struct pair *entries = allocate(document, (map->count + 1) * sizeof *entries);
    if (!entries)
        return FAILURE_OUT_OF_MEMORY(error);
    size_t count = 0;
    for (size_t i = 0; i < map->count; i++)
        if (strcmp(map->entries[i].key, key) != 0)
            entries[count++] = map->entries[i];
    entries[count++] = (struct pair){key, value.line, value};
    map->entries = entries;
    map->count = count;
    return true;
}

bool document_remove(struct document *document, struct node *map, const char *key, struct simd_error *error) {
    if (!document_set(document, map, key, node_scalar(NODE_PLAIN, ""), error))
        return false;
    map->count--;
    return true;
}

struct node node_scalar(enum node_kind kind, const char *text) {
    return (struct node){.kind = kind, .count = strlen(text), .bytes = text};
}

struct pair *node_find(const struct node *map, const char *key) {
    for (size_t i = 0; map->kind == NODE_MAP && i < map->count; i++)
        if (strcmp(map->entries[i].key, key) == 0)
            return &map->entries[i];
    return NULL;
}

// A key that is at fault may itself hold a dot, so the longest that fits is taken.
static const struct pair *entry_leading(const struct node *map, const char *path) {
    const struct pair *found = NULL;
    for (size_t i = 0; i < map->count; i++) {
        const struct pair *entry = &map->entries[i];
        const size_t length = strlen(entry->key);
        const bool leads = strncmp(path, entry->key, length) == 0 && strchr(".[", path[length]);
        if (leads && (!found || length > strlen(found->key)))
            found = entry;
    }
    return found;
}

uint32_t node_line_of(const struct node *root, const char *path) {
    uint32_t line = 0;
    const struct node *child = NULL;
    if (root->kind == NODE_MAP) {
        const struct pair *entry = entry_leading(root, path);
        if (!entry)
            return 0;
        path += strlen(entry->key);
        line = entry->line;
        child = &entry->value;
    } else if (root->kind == NODE_LIST) {
        char *end;
        const unsigned long index = strtoul(path, &end, 10);
        if (end == path || index >= root->count)
            return 0;
        path = end + (*end == ']');
        child = &root->items[index];
        line = child->line;
    }
    const uint32_t deeper = child && *path ? node_line_of(child, path + 1) : 0;
    return deeper ? deeper : line;
}
