// Builds nodes from libyaml's events, and checks what libyaml does not: repeated keys, depth, and how much
// aliases expand to.
#include "client/lib/document.h"
#include "client/lib/failure.h"
#include "proto/limits.h"
#include "proto/text.h"

#include <search.h>
#include <stdio.h>
#include <yaml.h>

#define STANDARD_TAG_PREFIX "tag:yaml.org,2002:" // what `!!` stands for

enum {
    MAX_DEPTH = MAX_MESSAGE_DEPTH - 3, // the call, its list of arguments and their map lie around a scene
    MAX_ALIASED_BYTES = 64 << 20,
    BYTES_PER_VALUE = 9, // a double in MessagePack
};

// A node, and what it comes to with its aliases written out.
struct measured {
    struct node node;
    size_t bytes;
    int depth;
};

struct anchor {
    const char *name;
    struct measured value;
};

struct parser {
    yaml_parser_t yaml;
    yaml_event_t event; // the current one
    struct document *document;
    const char *source, *text;
    struct simd_error *error;
    void *anchors; // a tsearch() tree
    size_t aliased_bytes;
};

static bool read_node(struct parser *parser, int depth, struct measured *result);

__attribute__((format(printf, 3, 4))) static bool refuse(struct parser *parser, size_t line,
                                                         const char *format, ...) {
    char reason[512];
    va_list arguments;
    va_start(arguments, format);
    text_format(reason, sizeof reason, format, arguments);
    va_end(arguments);
    return FAILURE(parser->error, ERROR_INVALID, "%s:%zu: %s", parser->source, line, reason);
}

static uint32_t current_line(const struct parser *parser) {
    return (uint32_t)parser->event.start_mark.line + 1;
}

static bool refuse_syntax(struct parser *parser) {
    const yaml_parser_t *yaml = &parser->yaml;
    if (yaml->error == YAML_MEMORY_ERROR)
        return FAILURE_OUT_OF_MEMORY(parser->error);
    if (yaml->error == YAML_READER_ERROR) {
        size_t line = 1;
        for (size_t i = 0; i < yaml->problem_offset; i++)
            line += parser->text[i] == '\n';
        return refuse(parser, line, "%s; save the file as UTF-8 text", yaml->problem);
    }
    const size_t line = yaml->problem_mark.line + 1;
    if (*yaml->buffer.pointer == '\t')
        return refuse(parser, line, "YAML is indented with spaces, and this is a tab");
    const size_t column = yaml->problem_mark.column + 1;
    if (!yaml->context)
        return refuse(parser, line, "bad YAML at column %zu: %s", column, yaml->problem);
    return refuse(parser, line, "bad YAML at column %zu: %s %s from line %zu", column, yaml->problem,
                  yaml->context, yaml->context_mark.line + 1);
}

static bool advance(struct parser *parser) {
    yaml_event_delete(&parser->event);
    return yaml_parser_parse(&parser->yaml, &parser->event) || refuse_syntax(parser);
}

static int compare_anchors(const void *a, const void *b) {
    return strcmp(((const struct anchor *)a)->name, ((const struct anchor *)b)->name);
}

static bool define_anchor(struct parser *parser, const char *name, const struct measured *value) {
    struct anchor *anchor = document_keep(parser->document, &(struct anchor){name, *value}, sizeof *anchor);
    struct anchor **stored = anchor ? tsearch(anchor, &parser->anchors, compare_anchors) : NULL;
    if (!stored)
        return FAILURE_OUT_OF_MEMORY(parser->error);
    *stored = anchor; // a name that is used again means the newer value
    return true;
}

static bool read_alias(struct parser *parser, struct measured *result) {
    const char *name = (const char *)parser->event.data.alias.anchor;
    struct anchor **stored = tfind(&(struct anchor){.name = name}, &parser->anchors, compare_anchors);
    if (!stored)
        return refuse(parser, current_line(parser), "no anchor &%s ends before this alias", name);
    *result = (*stored)->value;
    parser->aliased_bytes += result->bytes;
    return parser->aliased_bytes <= MAX_ALIASED_BYTES ||
           refuse(parser, current_line(parser), "aliases expand to more than %d bytes", MAX_ALIASED_BYTES);
}

static const char *tag_of(const yaml_event_t *event) {
    if (event->type == YAML_SCALAR_EVENT)
        return (const char *)event->data.scalar.tag;
    if (event->type == YAML_SEQUENCE_START_EVENT)
        return (const char *)event->data.sequence_start.tag;
    return event->type == YAML_MAPPING_START_EVENT ? (const char *)event->data.mapping_start.tag : NULL;
}

static bool read_scalar(struct parser *parser, struct measured *result) {
    const char *tag = tag_of(&parser->event);
    const size_t bytes = parser->event.data.scalar.length;
    const char *text = document_keep(parser->document, parser->event.data.scalar.value, bytes);
    if (!text)
        return FAILURE_OUT_OF_MEMORY(parser->error);
    if (strlen(text) != bytes)
        return refuse(parser, current_line(parser), "text cannot hold a zero byte");
    const bool is_text =
        tag ? strcmp(tag, YAML_STR_TAG) == 0 : parser->event.data.scalar.style != YAML_PLAIN_SCALAR_STYLE;
    result->node = node_scalar(is_text ? NODE_TEXT : NODE_PLAIN, text);
    result->bytes += bytes;
    return true;
}

// Reads the node at the current event as a part of `whole`.
static bool read_part(struct parser *parser, int depth, struct measured *whole, struct node *part) {
    struct measured measured;
    if (!read_node(parser, depth + 1, &measured))
        return false;
    *part = measured.node;
    whole->bytes += measured.bytes;
    if (whole->depth <= measured.depth)
        whole->depth = measured.depth + 1;
    return true;
}

static bool read_list(struct parser *parser, int depth, struct measured *result) {
    struct vector items = {0};
    bool ok;
    while ((ok = advance(parser)) && parser->event.type != YAML_SEQUENCE_END_EVENT) {
        struct node *item = vector_extend(&items, sizeof *item, 1);
        if (!(ok = item ? read_part(parser, depth, result, item) : FAILURE_OUT_OF_MEMORY(parser->error)))
            break;
    }
    result->node = (struct node){.kind = NODE_LIST, .count = items.count};
    if (ok)
        result->node.items = document_keep(parser->document, items.items, items.count * sizeof(struct node));
    free(items.items);
    return ok && (result->node.items || FAILURE_OUT_OF_MEMORY(parser->error));
}

// The value of a `<<` key is a map or a list of maps.
static bool merge(struct parser *parser, const struct node *value, uint32_t line, struct vector *merged) {
    const bool is_list = value->kind == NODE_LIST;
    for (size_t i = 0; i < (is_list ? value->count : 1); i++) {
        const struct node *map = is_list ? &value->items[i] : value;
        if (map->kind != NODE_MAP)
            return refuse(parser, line, "<< takes a map or a list of maps");
        if (!vector_append(merged, map->entries, sizeof *map->entries, map->count))
            return FAILURE_OUT_OF_MEMORY(parser->error);
    }
    return true;
}

static bool read_entry(struct parser *parser, int depth, struct measured *map, struct vector *written,
                       struct vector *merged) {
    const uint32_t line = current_line(parser);
    struct node key, value;
    if (!read_part(parser, depth, map, &key))
        return false;
    if (key.kind == NODE_LIST || key.kind == NODE_MAP)
        return refuse(parser, line, "a key must be text");
    if (!advance(parser) || !read_part(parser, depth, map, &value))
        return false;
    if (key.kind == NODE_PLAIN && strcmp(key.bytes, "<<") == 0)
        return merge(parser, &value, line, merged);
    return VECTOR_PUSH(written, struct pair, key.bytes, line, value) || FAILURE_OUT_OF_MEMORY(parser->error);
}

static int compare_keys(const void *a, const void *b) {
    return strcmp(((const struct pair *)a)->key, ((const struct pair *)b)->key);
}

static void free_nothing(void *item) {
    (void)item;
}

// Keeps the first entry for each key. Only merged ones, which follow the written ones, may repeat a key.
static bool drop_repeats(struct parser *parser, struct vector *vector, size_t written_count) {
    struct pair *entries = vector->items;
    void *seen = NULL;
    size_t kept = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < vector->count; i++) {
        entries[kept] = entries[i];
        struct pair **first = tsearch(&entries[kept], &seen, compare_keys);
        if (!first)
            ok = FAILURE_OUT_OF_MEMORY(parser->error);
        else if (*first == &entries[kept])
            kept++;
        else if (i < written_count)
            ok = refuse(parser, entries[i].line, "duplicate key '%s'; the first is on line %u",
                        entries[i].key, (*first)->line);
    }
    tdestroy(seen, free_nothing);
    vector->count = kept;
    return ok;
}

static bool finish_map(struct parser *parser, struct vector *entries, const struct vector *merged,
                       struct node *map) {
    const size_t written_count = entries->count;
    if (!vector_append(entries, merged->items, sizeof(struct pair), merged->count))
        return FAILURE_OUT_OF_MEMORY(parser->error);
    if (!drop_repeats(parser, entries, written_count))
        return false;
    *map = (struct node){.kind = NODE_MAP, .count = entries->count};
    map->entries = document_keep(parser->document, entries->items, entries->count * sizeof(struct pair));
    return map->entries || FAILURE_OUT_OF_MEMORY(parser->error);
}

static bool read_map(struct parser *parser, int depth, struct measured *result) {
    struct vector written = {0}, merged = {0};
    bool ok = advance(parser);
    while (ok && parser->event.type != YAML_MAPPING_END_EVENT)
        ok = read_entry(parser, depth, result, &written, &merged) && advance(parser);
    ok = ok && finish_map(parser, &written, &merged, &result->node);
    free(written.items);
    free(merged.items);
    return ok;
}

static const char *anchor_of(const yaml_event_t *event) {
    if (event->type == YAML_SCALAR_EVENT)
        return (const char *)event->data.scalar.anchor;
    if (event->type == YAML_SEQUENCE_START_EVENT)
        return (const char *)event->data.sequence_start.anchor;
    return event->type == YAML_MAPPING_START_EVENT ? (const char *)event->data.mapping_start.anchor : NULL;
}

// Starts at a node's first event and ends at its last.
static bool read_node(struct parser *parser, int depth, struct measured *result) {
    const uint32_t line = current_line(parser);
    const yaml_event_type_t type = parser->event.type;
    const char *anchor = anchor_of(&parser->event), *tag = tag_of(&parser->event);
    if (tag && strncmp(tag, STANDARD_TAG_PREFIX, strlen(STANDARD_TAG_PREFIX)) != 0)
        return refuse(parser, line, "unknown tag %s", tag);
    if (anchor && !(anchor = document_keep(parser->document, anchor, strlen(anchor))))
        return FAILURE_OUT_OF_MEMORY(parser->error);

    *result = (struct measured){.bytes = BYTES_PER_VALUE, .depth = type != YAML_SCALAR_EVENT};
    if (type == YAML_ALIAS_EVENT && !read_alias(parser, result))
        return false;
    if (depth + result->depth > MAX_DEPTH)
        return refuse(parser, line, "lists and maps are nested more than %d deep", MAX_DEPTH);
    if ((type == YAML_SCALAR_EVENT && !read_scalar(parser, result)) ||
        (type == YAML_SEQUENCE_START_EVENT && !read_list(parser, depth, result)) ||
        (type == YAML_MAPPING_START_EVENT && !read_map(parser, depth, result)))
        return false;
    result->node.line = line;
    return !anchor || define_anchor(parser, anchor, result);
}

// A stray `---` makes a document that holds nothing, which is passed over.
static bool read_stream(struct parser *parser, struct node *root) {
    bool found = false, ok = advance(parser);
    while (ok && (ok = advance(parser)) && parser->event.type == YAML_DOCUMENT_START_EVENT) {
        const uint32_t line = current_line(parser);
        struct measured value;
        if (!advance(parser) || !read_node(parser, 0, &value))
            return false;
        if (!node_is_null(&value.node)) {
            if (found)
                return refuse(parser, line, "a second document starts here; there must be only one");
            *root = value.node;
            found = true;
        }
        ok = advance(parser);
    }
    return ok && (found || FAILURE(parser->error, ERROR_INVALID, "%s is empty", parser->source));
}

// JSON writes a character past U+FFFF as two escapes, which libyaml refuses. False unless `text` starts so.
static bool read_surrogates(const char *text, unsigned *character) {
    static const char hexadecimal[] = "0123456789abcdefABCDEF";
    if (strncmp(text, "\\u", 2) != 0 || strspn(text + 2, hexadecimal) != 4 ||
        strncmp(text + 6, "\\u", 2) != 0 || strspn(text + 8, hexadecimal) < 4)
        return false;
    const char digits[] = {text[8], text[9], text[10], text[11], '\0'};
    const unsigned long high = strtoul(text + 2, NULL, 16) - 0xd800, low = strtoul(digits, NULL, 16) - 0xdc00;
    *character = (unsigned)(0x10000 + (high << 10) + low);
    return high < 0x400 && low < 0x400;
}

// Respells, in place, the two things that JSON allows and libyaml does not: surrogate pairs, and tabs before
// and after the value. Returns the new length.
static size_t respell_json(char *text, size_t bytes) {
    static const char blanks[] = " \t\r\n";
    const size_t mark = strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    size_t from = mark + strspn(text + mark, blanks);
    if (text[from] != '{')
        return bytes;
    for (size_t i = mark; i < from; i++)
        if (text[i] == '\t')
            text[i] = ' ';
    while (text[bytes - 1] && strchr(blanks, text[bytes - 1]))
        bytes--;
    size_t to = from;
    while (from < bytes) {
        unsigned character;
        if (text[from] == '\\' && read_surrogates(text + from, &character)) {
            to += (size_t)sprintf(text + to, "\\U%08x", character);
            from += strlen("\\ud83d\\ude00");
            continue;
        }
        if (text[from] == '\\' && from + 1 < bytes)
            text[to++] = text[from++];
        text[to++] = text[from++];
    }
    return to;
}

bool document_parse(struct document *document, const char *source, const char *text, size_t bytes,
                    struct node *root, struct simd_error *error) {
    char *copy = document_keep(document, text, bytes);
    struct parser parser = {.document = document, .source = source, .text = copy, .error = error};
    if (!copy || !yaml_parser_initialize(&parser.yaml))
        return FAILURE_OUT_OF_MEMORY(error);
    yaml_parser_set_input_string(&parser.yaml, (const unsigned char *)copy, respell_json(copy, bytes));
    const bool ok = read_stream(&parser, root);
    tdestroy(parser.anchors, free_nothing);
    yaml_event_delete(&parser.event);
    yaml_parser_delete(&parser.yaml);
    return ok;
}
