// Times a paused world through the C library. It prints the median and the 99th percentile, in microseconds.
//
//     latency call WORLD   from asking for a step until its reply has come and its frame has been copied
//     latency send WORLD   the same, but waiting for the frame and taking the reply later
//     latency wake WORLD   from the start of a step until a reader that slept has copied its frame
#include "client/lib/client.h"
#include "tests/bench/clock.h"

#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { STEPS = 10000, WAKE_UPS = 1000, SLEEP_US = 1000, PATIENCE_MS = 10000 };

static const char *world;
static double times_ns[STEPS];

static uint32_t ask_for_step(struct simd_client *client) {
    struct simd_error error;
    const uint32_t id = simd_send(client, "world.step", world, NULL, &error);
    if (!id)
        errx(1, "%s", error.message);
    return id;
}

static void await_reply(struct simd_client *client, uint32_t id) {
    struct simd_error error;
    struct simd_message *reply = simd_await(client, id, -1, &error);
    if (!reply)
        errx(1, "%s", error.message);
    simd_message_free(reply);
}

static const struct simd_frame *read_new(struct simd_reader *reader) {
    const struct simd_frame *frame;
    if (!simd_wait(reader, PATIENCE_MS) || simd_read(reader, &frame, NULL) != SIMD_NEW)
        errx(1, "there is no new frame");
    return frame;
}

static size_t time_steps(struct simd_client *client, struct simd_reader *reader, bool reply_first) {
    read_new(reader);
    for (size_t k = 0; k < STEPS; k++) {
        const double start_ns = now_ns();
        const uint32_t id = ask_for_step(client);
        if (reply_first)
            await_reply(client, id);
        read_new(reader);
        times_ns[k] = now_ns() - start_ns;
        if (!reply_first)
            await_reply(client, id);
    }
    return STEPS;
}

static void *step_now_and_then(void *client) {
    for (int k = 0; k < WAKE_UPS; k++) {
        usleep(SLEEP_US);
        await_reply(client, ask_for_step(client));
    }
    return NULL;
}

static size_t time_wake_ups(struct simd_client *client, struct simd_reader *reader) {
    const uint64_t last_step = read_new(reader)->step + WAKE_UPS;
    pthread_t stepper;
    if (pthread_create(&stepper, NULL, step_now_and_then, client) != 0)
        errx(1, "cannot start a thread");
    size_t count = 0;
    const struct simd_frame *frame;
    do {
        frame = read_new(reader);
        times_ns[count++] = now_ns() - (double)frame->due_ns;
    } while (frame->step < last_step);
    pthread_join(stepper, NULL);
    return count;
}

int main(int argc, char **argv) {
    if (argc != 3)
        errx(2, "usage: latency call|send|wake WORLD");
    world = argv[2];
    struct simd_error error;
    struct simd_client *client = simd_connect(NULL, &error);
    struct simd_reader *reader = client ? simd_reader_open(client, world, &error) : NULL;
    if (!reader)
        errx(1, "%s", error.message);
    const size_t count = strcmp(argv[1], "wake") == 0
                             ? time_wake_ups(client, reader)
                             : time_steps(client, reader, strcmp(argv[1], "call") == 0);
    printf("%g %g\n", percentile(times_ns, count, 50) / 1000, percentile(times_ns, count, 99) / 1000);
    simd_reader_close(reader);
    simd_disconnect(client);
    return 0;
}
