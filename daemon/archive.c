#include "daemon/archive.h"

#include "daemon/list.h"
#include "proto/text.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <xxhash.h>

#define MAGIC "simdsnap"

enum { ALIGNMENT = 8, SECTION_SIZE = 192, FULL_NAME_SIZE = 256 };

struct preamble {
    char magic[8];
    uint32_t version, reserved;
};

// The name and the numbers follow, each padded. A heading of zeros ends the list, before the checksum.
struct heading {
    uint32_t name_bytes; // with its terminator
    uint32_t type;
    uint64_t count;
};

struct item {
    const char *name;
    enum archive_type type;
    size_t count;
    const void *data;
};

struct archive {
    struct error *error;
    bool has_failed;
    char section[SECTION_SIZE];

    LIST(struct item) items; // by name, when reading

    archive_sink *sink; // NULL when reading
    void *context;
    XXH3_state_t *hash;
    LIST(char) room; // for the array that the caller is filling
    struct item added;
    char added_name[FULL_NAME_SIZE];
};

static size_t number_bytes(enum archive_type type) {
    return type == ARCHIVE_BYTES ? 1 : type <= ARCHIVE_F32 ? sizeof(uint32_t) : sizeof(uint64_t);
}

// A real is not finite if its exponent is all ones, and then adding one to that carries into the sign.
static bool is_finite(const struct item *item) {
    if (item->type != ARCHIVE_F32 && item->type != ARCHIVE_F64)
        return true;
    const bool is_single = item->type == ARCHIVE_F32;
    const uint64_t exponents = is_single ? 0x7f8000007f800000 : 0x7ff0000000000000;
    const uint64_t ones = is_single ? 0x0080000000800000 : 0x0010000000000000;
    const size_t bytes = item->count * number_bytes(item->type), whole = bytes - bytes % sizeof(uint64_t);
    uint64_t word = 0;
    if (whole < bytes)
        memcpy(&word, (const char *)item->data + whole, sizeof(float));
    uint64_t sums = (word & exponents) + ones;
    for (size_t at = 0; at < whole; at += sizeof word) {
        memcpy(&word, (const char *)item->data + at, sizeof word);
        sums |= (word & exponents) + ones;
    }
    return (sums & (exponents + ones)) == 0;
}

static const char *full_name(const struct archive *archive, const char *name, char full[FULL_NAME_SIZE]) {
    snprintf(full, FULL_NAME_SIZE, "%s.%s", archive->section, name);
    return full;
}

static bool note(struct archive *archive, bool succeeded) {
    archive->has_failed |= !succeeded;
    return succeeded;
}

void archive_enter(struct archive *archive, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_format(archive->section, sizeof archive->section, format, arguments);
    va_end(arguments);
}

bool archive_is_reading(const struct archive *archive) {
    return !archive->sink;
}

bool archive_is_sound(const struct archive *archive) {
    return !archive->has_failed;
}

bool archive_refuse(struct archive *archive, const char *name, const char *fault) {
    if (!archive->has_failed)
        error_set(archive->error, ERROR_INVALID, "the snapshot is not valid: %s.%s %s", archive->section,
                  name, fault);
    return note(archive, false);
}

static bool emit(struct archive *archive, const void *data, size_t bytes) {
    if (archive->has_failed || bytes == 0)
        return !archive->has_failed;
    XXH3_64bits_update(archive->hash, data, bytes);
    return note(archive, archive->sink(archive->context, data, bytes, archive->error));
}

static bool emit_padded(struct archive *archive, const void *data, size_t bytes) {
    return emit(archive, data, bytes) && emit(archive, &(uint64_t){0}, -bytes % ALIGNMENT);
}

static bool emit_item(struct archive *archive, const struct item *item) {
    if (!archive->has_failed && !is_finite(item))
        return note(archive, FAIL(archive->error, ERROR_FAULTED, "%s is not finite", item->name));
    const struct heading heading = {(uint32_t)strlen(item->name) + 1, item->type, item->count};
    return emit(archive, &heading, sizeof heading) && emit_padded(archive, item->name, heading.name_bytes) &&
           emit_padded(archive, item->data, item->count * number_bytes(item->type));
}

static bool emit_added(struct archive *archive) {
    const struct item added = archive->added;
    archive->added.name = NULL;
    return added.name ? emit_item(archive, &added) : !archive->has_failed;
}

bool archive_put(struct archive *archive, const char *name, enum archive_type type, const void *data,
                 size_t count) {
    char full[FULL_NAME_SIZE];
    return emit_added(archive) &&
           emit_item(archive, &(struct item){full_name(archive, name, full), type, count, data});
}

void *archive_add(struct archive *archive, const char *name, enum archive_type type, size_t count) {
    if (!emit_added(archive) || !note(archive, LIST_RESERVE(&archive->room, count * number_bytes(type) + 1) ||
                                                   FAIL_OUT_OF_MEMORY(archive->error)))
        return NULL;
    archive->added =
        (struct item){full_name(archive, name, archive->added_name), type, count, archive->room.items};
    return archive->room.items;
}

struct archive *archive_create(archive_sink *sink, void *context, struct error *error) {
    struct archive *archive;
    if ((NEW(archive, 1) && (archive->hash = XXH3_createState())) || FAIL_OUT_OF_MEMORY(error)) {
        archive->error = error;
        archive->sink = sink;
        archive->context = context;
        XXH3_64bits_reset(archive->hash);
        struct preamble preamble = {.version = ARCHIVE_VERSION};
        memcpy(preamble.magic, MAGIC, sizeof preamble.magic);
        if (emit(archive, &preamble, sizeof preamble))
            return archive;
    }
    archive_close(archive);
    return NULL;
}

bool archive_finish(struct archive *archive) {
    return emit_added(archive) && emit(archive, &(struct heading){0}, sizeof(struct heading)) &&
           emit(archive, &(uint64_t){XXH3_64bits_digest(archive->hash)}, sizeof(uint64_t));
}

static int compare_items(const void *a, const void *b) {
    return strcmp(((const struct item *)a)->name, ((const struct item *)b)->name);
}

static const struct item *find(const struct archive *archive, const char *name) {
    char full[FULL_NAME_SIZE];
    const struct item wanted = {.name = full_name(archive, name, full)};
    return archive->items.count
               ? bsearch(&wanted, archive->items.items, archive->items.count, sizeof wanted, compare_items)
               : NULL;
}

bool archive_has(const struct archive *archive, const char *name) {
    return find(archive, name) != NULL;
}

bool archive_includes(const struct archive *archive, const char *name, bool is_wanted) {
    return archive_is_reading(archive) ? archive_has(archive, name) : is_wanted;
}

const void *archive_get_rows(struct archive *archive, const char *name, enum archive_type type,
                             size_t columns, size_t most_rows, size_t *rows) {
    assert(columns > 0);
    const struct item *item = find(archive, name);
    const char *fault = !item                                                        ? "is missing"
                        : item->type != type                                         ? "has the wrong type"
                        : item->count % columns || item->count / columns > most_rows ? "has the wrong length"
                        : !is_finite(item)                                           ? "is not finite"
                                                                                     : NULL;
    *rows = 0;
    if (archive->has_failed || (fault && !archive_refuse(archive, name, fault)))
        return NULL;
    *rows = item->count / columns;
    return item->data;
}

const void *archive_get(struct archive *archive, const char *name, enum archive_type type, size_t count) {
    size_t found;
    const void *data = archive_get_rows(archive, name, type, 1, count, &found);
    return found == count || archive_refuse(archive, name, "has the wrong length") ? data : NULL;
}

bool archive_copy(struct archive *archive, const char *name, enum archive_type type, void *data,
                  size_t count) {
    if (!archive_is_reading(archive))
        return archive_put(archive, name, type, data, count);
    const void *stored = archive_get(archive, name, type, count);
    if (stored && count > 0)
        memcpy(data, stored, count * number_bytes(type));
    return stored != NULL;
}

bool archive_check_below(struct archive *archive, const char *name, const uint32_t *indices, size_t count,
                         uint64_t limit) {
    for (size_t k = 0; !archive->has_failed && k < count; k++)
        if (indices[k] >= limit)
            archive_refuse(archive, name, "is out of range");
    return !archive->has_failed;
}

static bool refuse_damage(struct error *error, const char *damage) {
    return FAIL(error, ERROR_INVALID, "the snapshot is damaged: %s", damage);
}

bool archive_check_start(const void *data, size_t bytes, struct error *error) {
    struct preamble preamble = {.version = ARCHIVE_VERSION};
    if (bytes == 0 || memcmp(data, MAGIC, MIN(bytes, sizeof preamble.magic)) != 0)
        return FAIL(error, ERROR_INVALID, "this is not a simd snapshot");
    if (bytes >= sizeof preamble)
        memcpy(&preamble, data, sizeof preamble);
    return preamble.version == ARCHIVE_VERSION ||
           FAIL(error, ERROR_UNAVAILABLE, "the snapshot has format %u, and this release reads format %d",
                preamble.version, ARCHIVE_VERSION);
}

// Lists the arrays, and leaves `*at` on the checksum.
static bool index_items(struct archive *archive, const char *data, size_t bytes, size_t *at) {
    for (*at = sizeof(struct preamble); *at + sizeof(struct heading) + sizeof(uint64_t) <= bytes;) {
        const struct heading *heading = (const struct heading *)(data + *at);
        const char *name = data + (*at += sizeof *heading);
        if (heading->name_bytes == 0)
            return true;
        if (heading->type < ARCHIVE_BYTES || heading->type > ARCHIVE_F64)
            return refuse_damage(archive->error, "an array is of no known type");
        *at += roundup((size_t)heading->name_bytes, ALIGNMENT);
        if (*at > bytes || heading->count > (bytes - *at) / number_bytes(heading->type))
            break;
        if (name[heading->name_bytes - 1] != '\0')
            return refuse_damage(archive->error, "an array's name has no end");
        if (!LIST_APPEND(&archive->items, (struct item){name, heading->type, heading->count, data + *at}))
            return FAIL_OUT_OF_MEMORY(archive->error);
        *at += roundup(heading->count * number_bytes(heading->type), ALIGNMENT);
    }
    return refuse_damage(archive->error, "it ends too soon");
}

struct archive *archive_open(const void *data, size_t bytes, size_t *length, struct error *error) {
    struct archive *archive = NULL;
    if (!archive_check_start(data, bytes, error) || !(NEW(archive, 1) || FAIL_OUT_OF_MEMORY(error)))
        return NULL;
    archive->error = error;
    size_t end;
    if (!index_items(archive, data, bytes, &end) ||
        !(*(const uint64_t *)((const char *)data + end) == XXH3_64bits(data, end) ||
          refuse_damage(error, "its checksum does not match"))) {
        archive_close(archive);
        return NULL;
    }
    if (archive->items.count > 0)
        qsort(archive->items.items, archive->items.count, sizeof(struct item), compare_items);
    *length = end + sizeof(uint64_t);
    return archive;
}

void archive_close(struct archive *archive) {
    if (!archive)
        return;
    XXH3_freeState(archive->hash);
    free(archive->room.items);
    free(archive->items.items);
    free(archive);
}

bool archive_copy_columns(struct archive *archive, const char *name, enum archive_type type, void *first,
                          size_t stride, size_t columns, size_t count) {
    const bool reading = archive_is_reading(archive);
    const size_t bytes = columns * sizeof(uint32_t);
    char *packed = reading ? (char *)archive_get(archive, name, type, columns * count)
                           : archive_add(archive, name, type, columns * count);
    for (size_t k = 0; packed && k < count; k++)
        memcpy(reading ? (char *)first + k * stride : packed + k * bytes,
               reading ? packed + k * bytes : (char *)first + k * stride, bytes);
    return packed != NULL;
}
