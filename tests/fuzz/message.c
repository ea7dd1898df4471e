// The message scanner must say the same however the bytes arrive, and agree with msgpack-c on the length.
#include "proto/message.h"
#include "tests/fuzz/fuzz.h"

#include <assert.h>
#include <msgpack.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct error error;
    struct message_scan at_once = {0}, by_bytes = {0};
    const enum message_state state = message_scan(&at_once, data, size, &error);
    enum message_state so_far = MESSAGE_PARTIAL;
    for (size_t arrived = 0; so_far == MESSAGE_PARTIAL && arrived <= size; arrived++)
        so_far = message_scan(&by_bytes, data, arrived, &error);
    assert(so_far == state && by_bytes.bytes == at_once.bytes);
    if (state != MESSAGE_WHOLE)
        return 0;
    size_t length = 0;
    msgpack_unpacked unpacked;
    msgpack_unpacked_init(&unpacked);
    const msgpack_unpack_return outcome = msgpack_unpack_next(&unpacked, (const char *)data, size, &length);
    assert(outcome == MSGPACK_UNPACK_SUCCESS && length == at_once.bytes);
    msgpack_unpacked_destroy(&unpacked);
    return 0;
}
