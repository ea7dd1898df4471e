// `simctl schema`: the daemon's schema of a scene, with the one key that only scene files have.
#include "client/common/json.h"
#include "client/simctl/private.h"

#define FILE_PROPERTY                                                                                      \
    "\"file\": {\"type\": \"string\", \"description\": \"An OBJ, PLY, STL or glTF file, relative to this " \
    "one.\"}"

enum place { PLACE_ANY, PLACE_MESH_PROPERTIES };

static void put_schema(const struct simd_value *value, enum place place);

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
    put_schema(simd_item(map, index),
               is_mesh && strcmp(key, "properties") == 0 ? PLACE_MESH_PROPERTIES : PLACE_ANY);
}

static void put_schema(const struct simd_value *value, enum place place) {
    const bool is_map = simd_type_of(value) == SIMD_MAP;
    if (!is_map && simd_type_of(value) != SIMD_LIST) {
        json_put(value);
        return;
    }
    fputs(place == PLACE_MESH_PROPERTIES ? "{" FILE_PROPERTY ", " : is_map ? "{" : "[", stdout);
    for (size_t i = 0; i < simd_count(value); i++) {
        fputs(i ? ", " : "", stdout);
        if (is_map)
            put_member(value, i);
        else
            put_schema(simd_item(value, i), PLACE_ANY);
    }
    putchar(is_map ? '}' : ']');
}

static bool print_schema(struct invocation *invocation, void *context) {
    (void)context;
    if (!invocation_ask(invocation, "server.schema", NULL))
        return false;
    put_schema(simd_get(invocation->reply->value, "scene"), PLACE_ANY);
    putchar('\n');
    return true;
}

bool command_schema(struct invocation *invocation) {
    return invocation->options[OPTION_SOCKET] ? print_schema(invocation, NULL)
                                              : private_run(invocation, print_schema, NULL);
}
