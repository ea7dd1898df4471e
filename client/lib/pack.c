// Nodes as MessagePack. Plain scalars take their types from YAML 1.2's core schema, except where
// simd's schema wants a name: `name: 007` is not the number seven.
#include "client/lib/document.h"
#include "client/lib/number.h"
#include "proto/schema.h"

#include <errno.h>
#include <math.h>

#define IS_AMONG(text, ...) is_among(text, (const char *const[]){__VA_ARGS__, NULL})

static bool is_among(const char *text, const char *const *words) {
    while (*words && strcmp(text, *words) != 0)
        words++;
    return *words != NULL;
}

bool node_is_null(const struct node *node) {
    return node->kind == NODE_PLAIN && IS_AMONG(node->bytes, "", "~", "null", "Null", "NULL");
}

// Null is a name too where the key cannot be left out.
static bool is_name(const struct node *node, const struct key *key) {
    return key && (key->type == KEY_NAME || key->type == KEY_REFERENCE || key->type == KEY_TEXT) &&
           (!node_is_null(node) || (key->required && node->count > 0));
}

// NULL for what the schema does not know, which the daemon will judge.
static const struct key *child_of(const struct key *key, const char *name) {
    if (key && key->type == KEY_SCENE)
        key = &scene_key;
    return key && (key->item || key->members) ? key_child(key, name) : NULL;
}

static bool read_integer(const char *text, int64_t *integer) {
    const bool hexadecimal = strncmp(text, "0x", 2) == 0, octal = strncmp(text, "0o", 2) == 0;
    const char *start = hexadecimal || octal ? text + 2 : text;
    // After the prefix, strtoll() would also take a sign, blanks or a second prefix.
    if (start != text && start[strspn(start, "0123456789abcdefABCDEF")])
        return false;
    char *end;
    errno = 0;
    *integer = strtoll(start, &end, hexadecimal ? 16 : octal ? 8 : 10);
    return end != start && *end == '\0' && errno == 0;
}

static int pack_text(msgpack_packer *packer, const char *text, size_t bytes) {
    return msgpack_pack_str_with_body(packer, text, bytes);
}

static int pack_plain(msgpack_packer *packer, const struct node *node) {
    const char *text = node->bytes;
    int64_t integer;
    double real;
    if (read_integer(text, &integer))
        return msgpack_pack_int64(packer, integer);
    if (number_read(text, node->count, &real))
        return msgpack_pack_double(packer, real);
    if (IS_AMONG(text + (*text == '-' || *text == '+'), ".inf", ".Inf", ".INF"))
        return msgpack_pack_double(packer, *text == '-' ? -INFINITY : INFINITY);
    if (IS_AMONG(text, ".nan", ".NaN", ".NAN"))
        return msgpack_pack_double(packer, NAN);
    if (IS_AMONG(text, "true", "True", "TRUE"))
        return msgpack_pack_true(packer);
    if (IS_AMONG(text, "false", "False", "FALSE"))
        return msgpack_pack_false(packer);
    return pack_text(packer, text, node->count);
}

// Like msgpack-c's own functions, returns 0 on success.
static int pack(msgpack_packer *packer, const struct node *node, const struct key *key) {
    if (node->kind == NODE_PLAIN && !is_name(node, key))
        return node_is_null(node) ? msgpack_pack_nil(packer) : pack_plain(packer, node);
    if (node->kind == NODE_PLAIN || node->kind == NODE_TEXT)
        return pack_text(packer, node->bytes, node->count);
    if (node->kind == NODE_BINARY)
        return msgpack_pack_bin_with_body(packer, node->bytes, node->count);
    if (node->kind == NODE_LIST) {
        int failed = msgpack_pack_array(packer, node->count);
        for (size_t i = 0; !failed && i < node->count; i++)
            failed = pack(packer, &node->items[i], child_of(key, ""));
        return failed;
    }
    int failed = msgpack_pack_map(packer, node->count);
    for (size_t i = 0; !failed && i < node->count; i++) {
        const struct pair *entry = &node->entries[i];
        failed = pack_text(packer, entry->key, strlen(entry->key)) ||
                 pack(packer, &entry->value, child_of(key, entry->key));
    }
    return failed;
}

int pack_append(void *vector, const char *bytes, size_t count) {
    return vector_append(vector, bytes, 1, count) ? 0 : -1;
}

bool node_pack(const struct node *node, const struct key *key, struct vector *bytes) {
    msgpack_packer packer;
    msgpack_packer_init(&packer, bytes, pack_append);
    return pack(&packer, node, key) == 0;
}
