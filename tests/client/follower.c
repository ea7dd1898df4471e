// A renderer's loop on the shared library, for the tests. It prints a line for each frame and each
// ending of the world that it is given, and exits once that reaches a step.
#include "client/lib/client.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    struct simd_error error = {.message = "usage: follower WORLD LAST_STEP [record [PATIENCE_MS]]"};
    struct simd_client *client = argc >= 3 ? simd_connect(NULL, &error) : NULL;
    struct simd_reader *reader = client ? simd_reader_open(client, argv[1], &error) : NULL;
    simd_disconnect(client);
    bool is_done = false;
    const int patience_ms = argc > 4 ? (int)strtol(argv[4], NULL, 10) : 0;
    const bool is_ready = reader && (argc == 3 || simd_record(reader, patience_ms, &error));
    while (is_ready && !is_done && simd_wait(reader, -1)) {
        const struct simd_frame *frame;
        const enum simd_status status = simd_read(reader, &frame, &error);
        if (status == SIMD_FAILED)
            break;
        const struct simd_field *pose = simd_find(frame, "ball.pose");
        printf("%s %" PRIu64 " %" PRIu64 " %g\n", status == SIMD_GONE ? "gone" : "frame", frame->step,
               frame->epoch, pose ? *(const float *)pose->data : 0);
        fflush(stdout);
        is_done = frame->step >= strtoull(argv[2], NULL, 10);
    }
    simd_reader_close(reader);
    if (!is_done)
        fprintf(stderr, "%s\n", error.message);
    return !is_done;
}
