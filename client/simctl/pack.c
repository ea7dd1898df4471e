// `simctl pack`: the scene loader, for clients in other languages.
#include "client/common/json.h"
#include "client/lib/message.h"
#include "client/simctl/command.h"
#include "proto/schema.h"

#include <unistd.h>

static bool print_as_json(const struct vector *packed, struct simd_error *error) {
    msgpack_unpacked unpacked;
    msgpack_unpacked_init(&unpacked);
    const bool ok =
        msgpack_unpack_next(&unpacked, packed->items, packed->count, NULL) == MSGPACK_UNPACK_SUCCESS &&
        (!unpacked.zone || message_terminate_strings(unpacked.zone, &unpacked.data));
    if (ok)
        json_print((const struct simd_value *)&unpacked.data, JSON_ONE_LINE);
    msgpack_unpacked_destroy(&unpacked);
    return ok || FAILURE_OUT_OF_MEMORY(error);
}

bool command_pack(struct invocation *invocation) {
    const char *key = invocation->options[OPTION_LOCATE];
    const bool as_json = invocation->options[OPTION_JSON];
    if (!key && !as_json && isatty(STDOUT_FILENO))
        return MISUSE(invocation, "MessagePack is not for a terminal; redirect it, or add --json");
    if (!(invocation->options[OPTION_MESH] ? source_read_mesh : source_read)(
            &invocation->source, invocation->operands[0], &invocation->error))
        return false;
    if (key) {
        printf("%u\n", node_line_of(&invocation->source.root, key));
        return true;
    }
    struct vector packed = {0};
    bool ok =
        node_pack(&invocation->source.root, &scene_key, &packed) || FAILURE_OUT_OF_MEMORY(&invocation->error);
    if (ok && as_json)
        ok = print_as_json(&packed, &invocation->error);
    else if (ok)
        fwrite(packed.items, 1, packed.count, stdout);
    free(packed.items);
    return ok;
}
