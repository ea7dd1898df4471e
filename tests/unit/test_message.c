#include "proto/message.h"
#include "tests/unit/unit.h"

#include <msgpack.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST = 70000 }; // needs a 32-bit length

// Lengths on both sides of each size of header.
static size_t random_length(unsigned *seed) {
    static const size_t lengths[] = {0, 1, 2, 4, 8, 15, 16, 31, 32, 255, 256, LONGEST};
    return lengths[rand_r(seed) % (sizeof lengths / sizeof *lengths)];
}

static void pack_random(msgpack_packer *packer, unsigned *seed, int depth) {
    static const char filler[LONGEST] = "\xc1\xdd\xff\xff\xff\xff"; // would be refused as a header
    const size_t length = random_length(seed), count = depth == 0 ? length : length % 7;
    const int kind = rand_r(seed) % (depth < (length > 256 ? 1 : 3) ? 12 : 8);
    const int64_t integer = (int64_t)1 << rand_r(seed) % 63;
    if (kind == 0)
        msgpack_pack_int64(packer, rand_r(seed) % 2 ? integer : -integer);
    else if (kind == 1)
        msgpack_pack_float(packer, 0.1f);
    else if (kind == 2)
        msgpack_pack_double(packer, 0.1);
    else if (kind == 3)
        msgpack_pack_nil(packer);
    else if (kind == 4)
        msgpack_pack_true(packer);
    else if (kind == 5)
        msgpack_pack_str_with_body(packer, filler, length);
    else if (kind == 6)
        msgpack_pack_bin_with_body(packer, filler, length);
    else if (kind == 7)
        msgpack_pack_ext_with_body(packer, filler, length, 5);
    else
        (kind % 2 ? msgpack_pack_map : msgpack_pack_array)(packer, count);
    for (size_t k = 0; kind >= 8 && k < count * (1 + kind % 2); k++) {
        if (count > 32)
            msgpack_pack_false(packer);
        else
            pack_random(packer, seed, depth + 1);
    }
}

START_TEST(a_message_is_whole_at_its_last_byte_and_no_sooner) {
    for (unsigned round = 0, seed = 1; round < 200; round++) {
        msgpack_sbuffer buffer;
        msgpack_packer packer;
        msgpack_sbuffer_init(&buffer);
        msgpack_packer_init(&packer, &buffer, msgpack_sbuffer_write);
        pack_random(&packer, &seed, 0);
        const size_t length = buffer.size;
        msgpack_pack_array(&packer, 3); // the start of the next one
        const uint8_t *data = (const uint8_t *)buffer.data;
        struct message_scan trickled = {0}, at_once = {0};
        struct error error;
        size_t size = 0;
        while (size < buffer.size && message_scan(&trickled, data, size, &error) == MESSAGE_PARTIAL)
            size++;
        ck_assert_uint_eq(size, length);
        ck_assert_int_eq(message_scan(&at_once, data, buffer.size, &error), MESSAGE_WHOLE);
        ck_assert(trickled.bytes == length && at_once.bytes == length);
        msgpack_sbuffer_destroy(&buffer);
    }
}
END_TEST

START_TEST(whatever_depth_passes_can_be_unpacked) {
    uint8_t nested[MAX_MESSAGE_DEPTH + 1];
    memset(nested, 0x91, sizeof nested);
    nested[MAX_MESSAGE_DEPTH] = 0x90;
    struct error error;
    ck_assert_int_eq(message_scan(&(struct message_scan){0}, nested, sizeof nested, &error), MESSAGE_REFUSED);
    ck_assert_int_eq(error.code, ERROR_LIMIT);
    ck_assert_int_eq(message_scan(&(struct message_scan){0}, nested + 1, MAX_MESSAGE_DEPTH, &error),
                     MESSAGE_WHOLE);
    msgpack_unpacked message;
    msgpack_unpacked_init(&message);
    ck_assert_int_gt(msgpack_unpack_next(&message, (char *)nested + 1, MAX_MESSAGE_DEPTH, NULL), 0);
    msgpack_unpacked_destroy(&message);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_message_is_whole_at_its_last_byte_and_no_sooner);
    tcase_add_test(tests, whatever_depth_passes_can_be_unpacked);
}
