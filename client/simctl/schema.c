// `simctl schema`: the daemon's schema of a scene, with the keys that only the loader knows.
#include "client/common/json.h"
#include "client/simctl/private.h"

#define TEXT(name, doc) "\"" name "\": {\"type\": \"string\", \"description\": \"" doc "\"}"
#define OBJECT(properties) \
    "{\"type\": \"object\", \"additionalProperties\": false, \"properties\": {" properties "}}"

// clang-format off
#define MESH_FILE_KEYS                                                 \
    TEXT("file", "An OBJ, PLY, STL or glTF file, relative to this one.") ", " \
    TEXT("node", "Takes only the glTF nodes with such a name.")
#define VERTEX_MAP OBJECT(MESH_FILE_KEYS ", "                                                    \
    "\"channel\": {\"enum\": [\"red\", \"green\", \"blue\", \"alpha\"]}, "                       \
    "\"range\": {\"type\": \"array\", \"items\": {\"type\": \"number\"}, \"minItems\": 2, \"maxItems\": 2}, " \
    "\"panels\": {\"type\": \"object\", \"additionalProperties\": {\"type\": \"number\"}}")

// Each kind of map is known by a key that it alone has.
static const struct {
    const char *mark, *properties;
} additions[] = {
    {"triangles", MESH_FILE_KEYS},
    {"inverse_binds", TEXT("file", "A glTF file with the rig and its clips, relative to this one.")},
    {"stitches", "\"pattern\": " OBJECT(TEXT("file", "A GarmentCode specification, relative to this one.") ", "
                 "\"spacing\": {\"type\": \"number\", \"description\": \"m between vertices.\"}")},
};
// clang-format on

// What is to come first in the map or list under a key. NULL if nothing is.
static const char *addition_to(const char *key, const struct simd_value *value) {
    for (size_t k = 0; strcmp(key, "properties") == 0 && k < sizeof additions / sizeof *additions; k++)
        if (simd_get(value, additions[k].mark))
            return additions[k].properties;
    const bool is_by_vertex = strcmp(key, "anyOf") == 0 && simd_get(simd_item(value, 0), "x-columns") &&
                              simd_get(simd_item(value, 1), "minimum");
    return is_by_vertex ? VERTEX_MAP : NULL;
}

static void put_schema(const struct simd_value *value, const char *addition);

static void put_member(const struct simd_value *map, size_t index) {
    const char *key = simd_key(map, index);
    const bool is_mesh = simd_get(simd_get(map, "properties"), "triangles");
    if (is_mesh && strcmp(key, "required") == 0) {
        fputs("\"oneOf\": [{\"required\": [\"file\"]}, {\"required\": ", stdout);
        json_put(simd_item(map, index));
        fputs("}]", stdout);
        return;
    }
    json_put_text(key, stdout);
    fputs(": ", stdout);
    put_schema(simd_item(map, index), addition_to(key, simd_item(map, index)));
}

static void put_schema(const struct simd_value *value, const char *addition) {
    const bool is_map = simd_type_of(value) == SIMD_MAP;
    if (!is_map && simd_type_of(value) != SIMD_LIST) {
        json_put(value);
        return;
    }
    printf("%c%s", is_map ? '{' : '[', addition ?: "");
    for (size_t i = 0; i < simd_count(value); i++) {
        fputs(i || addition ? ", " : "", stdout);
        if (is_map)
            put_member(value, i);
        else
            put_schema(simd_item(value, i), NULL);
    }
    putchar(is_map ? '}' : ']');
}

static bool print_schema(struct invocation *invocation, void *context) {
    (void)context;
    if (!invocation_ask(invocation, "server.schema", NULL))
        return false;
    put_schema(simd_get(invocation->reply->value, "scene"), NULL);
    putchar('\n');
    return true;
}

bool command_schema(struct invocation *invocation) {
    return invocation->options[OPTION_SOCKET] ? print_schema(invocation, NULL)
                                              : private_run(invocation, print_schema, NULL);
}
