// Times a paused world through the C library. It prints the median and the 99th percentile, in microseconds.
//
//     latency step WORLD   from asking for a step until its frame has been copied
//     latency wake WORLD   from the start of a step until a reader that slept has copied its frame
#include "client/lib/client.h"
#include "tests/bench/clock.h"

#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { STEPS = 10000, WAKE_UPS = 1000, SLEEP_US = 1000 };

static const char *world;
static double times_ns[STEPS];

static void step(struct simd_client *client) {
    struct simd_error error;
    struct simd_message *reply = simd_call(client, "world.step", world, NULL, &error);
    if (!reply)
        errx(1, "%s", error.message);
    simd_message_free(reply);
}

static const struct simd_frame *read_new(struct simd_reader *reader) {
    const struct simd_frame *frame;
    if (simd_read(reader, &frame, NULL) != SIMD_NEW)
        errx(1, "there is no new frame");
    return frame;
}

static size_t time_steps(struct simd_client *client, struct simd_reader *reader) {
    for (size_t k = 0; k < STEPS; k++) {
        const double start_ns = now_ns();
        step(client);
        read_new(reader);
        times_ns[k] = now_ns() - start_ns;
    }
    return STEPS;
}

static void *step_now_and_then(void *client) {
    for (int k = 0; k < WAKE_UPS; k++) {
        usleep(SLEEP_US);
        step(client);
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
        simd_wait(reader, -1);
        frame = read_new(reader);
        times_ns[count++] = now_ns() - (double)frame->due_ns;
    } while (frame->step < last_step);
    pthread_join(stepper, NULL);
    return count;
}

int main(int argc, char **argv) {
    if (argc != 3)
        errx(2, "usage: latency step|wake WORLD");
    world = argv[2];
    struct simd_error error;
    struct simd_client *client = simd_connect(NULL, &error);
    struct simd_reader *reader = client ? simd_reader_open(client, world, &error) : NULL;
    if (!reader)
        errx(1, "%s", error.message);
    const size_t count = (strcmp(argv[1], "wake") == 0 ? time_wake_ups : time_steps)(client, reader);
    printf("%g %g\n", percentile(times_ns, count, 50) / 1000, percentile(times_ns, count, 99) / 1000);
    simd_reader_close(reader);
    simd_disconnect(client);
    return 0;
}
