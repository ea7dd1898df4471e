// The library's calls against a socket that the test itself serves, byte by byte.
#include "client/lib/client.h"
#include "tests/unit/unit.h"

#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define SERVE(bytes) ck_assert_int_eq(write(server, bytes, sizeof(bytes) - 1), sizeof(bytes) - 1)

static struct simd_client *client;
static int server;
static struct simd_error error;

static void set_up(void) {
    char folder[] = "/tmp/simd-test-XXXXXX";
    ck_assert(mkdtemp(folder));
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s/socket", folder);
    const int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    ck_assert(bind(listener, (struct sockaddr *)&address, sizeof address) == 0 && listen(listener, 1) == 0);
    client = simd_connect(address.sun_path, &error);
    ck_assert(client);
    server = accept(listener, NULL, NULL);
    close(listener);
    unlink(address.sun_path);
    rmdir(folder);
}

static void tear_down(void) {
    simd_disconnect(client);
    close(server);
}

static bool is_ready(void) {
    return poll(&(struct pollfd){simd_descriptor(client), POLLIN, 0}, 1, 0) == 1;
}

START_TEST(a_call_is_plain_messagepack_rpc) {
    static const char expected[] = "\x94\x00\x01\xa1m\x91\x82\xa1n\x02\xa5world\xa4*: {";
    ck_assert_uint_eq(simd_send(client, "m", "*: {", "n: 2", &error), 1);
    char sent[64];
    ck_assert_int_eq(read(server, sent, sizeof sent), sizeof expected - 1);
    ck_assert_mem_eq(sent, expected, sizeof expected - 1);
    ck_assert(!simd_call(client, "m", NULL, "[1]", &error) && strstr(error.message, "must be a map"));
}
END_TEST

START_TEST(a_reply_in_pieces_never_blocks) {
    struct simd_message *message;
    ck_assert(!is_ready() && simd_receive(client, &message, &error) == 0);
    SERVE("\x94\x01\x07\xc0\x82\xa1k\x93\xa2hi");
    ck_assert(is_ready() && simd_receive(client, &message, &error) == 0 && !is_ready());
    SERVE("\xfd\xc3\xa1n\xca\x3f\x00\x00\x00");
    ck_assert(simd_receive(client, &message, &error) == 1 && message->id == 7 && !message->error);
    const struct simd_value *list = simd_get(message->value, "k");
    ck_assert_str_eq(simd_text(simd_item(list, 0)), "hi");
    ck_assert(simd_integer(simd_item(list, 1)) == -3 && simd_bool(simd_item(list, 2)) && !simd_item(list, 3));
    ck_assert(simd_number(simd_get(message->value, "n")) == 0.5);
    ck_assert(isnan(simd_number(simd_get(simd_get(message->value, "absent"), "deeper"))));
    simd_message_free(message);
}
END_TEST

START_TEST(waiting_for_one_reply_keeps_the_other_messages) {
    SERVE("\x93\x02\xa4note\x91\x05"
          "\x94\x01\x02\xc0\x2a");
    struct simd_message *message = simd_await(client, 2, -1, &error);
    ck_assert(message && simd_integer(message->value) == 42);
    simd_message_free(message);
    ck_assert(is_ready() && simd_receive(client, &message, &error) == 1 && !is_ready());
    ck_assert(strcmp(message->method, "note") == 0 && simd_integer(message->value) == 5);
    simd_message_free(message);
    ck_assert(!simd_await(client, 3, 1, &error) && strstr(error.message, "did not answer"));
}
END_TEST

START_TEST(a_large_call_goes_out_as_the_daemon_reads) {
    enum { BYTES = 4 << 20, ENVELOPE_BYTES = 6 };
    char *bytes = calloc(1, BYTES);
    ck_assert(simd_send_packed(client, "m", bytes, BYTES, &error) && !is_ready());
    for (ssize_t left = BYTES + ENVELOPE_BYTES; left > 0;) {
        left -= read(server, bytes, BYTES);
        struct simd_message *message;
        if (is_ready())
            ck_assert_int_eq(simd_receive(client, &message, &error), 0);
    }
    ck_assert(!is_ready());
    free(bytes);
}
END_TEST

START_TEST(a_refusal_sent_before_hanging_up_is_reported) {
    SERVE("\x94\x01\xc0\x82\xa4"
          "code\xa5limit\xa7message\xa4"
          "full\xc0");
    shutdown(server, SHUT_RDWR);
    ck_assert(!simd_call(client, "m", NULL, NULL, &error));
    ck_assert(strcmp(error.code, "limit") == 0 && strcmp(error.message, "full") == 0);
    struct simd_message *message;
    ck_assert(simd_receive(client, &message, &error) == -1 && strcmp(error.code, "unavailable") == 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, a_call_is_plain_messagepack_rpc);
    tcase_add_test(tests, a_reply_in_pieces_never_blocks);
    tcase_add_test(tests, waiting_for_one_reply_keeps_the_other_messages);
    tcase_add_test(tests, a_large_call_goes_out_as_the_daemon_reads);
    tcase_add_test(tests, a_refusal_sent_before_hanging_up_is_reported);
}
