// The daemon's writer against the library's reader. Every word of a frame follows from the frame's number, so
// a mixture of two frames shows.
#include "tests/client/publisher.h"
#include "tests/unit/unit.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FRAMES = 1000000, FIELDS = 3, READERS = 3, STOPPED_READERS = 2 };

struct tally {
    _Atomic long accepted, torn, failed;
};

// The sizes differ from frame to frame, and grow so that the segment must.
static void expect_fields(uint64_t number, struct filling fields[FIELDS]) {
    const uint32_t value = (uint32_t)number, growth = number < 30000 ? 0 : number < 60000 ? 400 : 800;
    fields[0] = (struct filling){"cloth.positions", 200 + growth * (value % 64 == 0) + value % 3, value, 0};
    fields[1] = (struct filling){"cloth.triangles", 64, value / 16, number / 16 + 1};
    fields[2] = (struct filling){"smoke.density", 100, ~value, 0};
}

static void publish_next(struct segment *segment) {
    const struct frame_header *newest = segment_newest(segment);
    struct filling fields[FIELDS];
    expect_fields(newest ? newest->number + 1 : 1, fields);
    publish(segment, fields, FIELDS);
}

static bool is_whole(const struct simd_frame *frame) {
    struct filling expected[FIELDS];
    expect_fields(frame->number, expected);
    bool whole = frame->step == frame->number && frame->field_count == FIELDS;
    for (int i = 0; whole && i < FIELDS; i++) {
        const struct simd_field *field = &frame->fields[i];
        const uint32_t *values = field->data;
        whole = field->shape[0] == expected[i].count && values[0] == expected[i].value &&
                memcmp(values, values + 1, field->bytes - sizeof *values) == 0;
    }
    return whole;
}

static void take_frame(struct simd_reader *reader, bool copies, struct tally *tally) {
    const struct simd_frame *frame;
    const enum simd_status status = (copies ? simd_read : simd_peek)(reader, &frame, NULL);
    if (status == SIMD_FAILED)
        tally->failed++;
    if (status != SIMD_NEW)
        return;
    const bool whole = is_whole(frame);
    if (copies || simd_intact(reader)) {
        tally->accepted++;
        tally->torn += !whole;
    }
}

static bool goes_on(const struct tally *tally) {
    return tally->accepted < FRAMES && tally->torn == 0;
}

static void judge(const struct tally *tally) {
    ck_assert_msg(tally->torn == 0, "a torn frame was accepted, among the first %ld", tally->accepted);
    ck_assert_int_eq(tally->failed, 0);
}

static struct segment *create_segment(void) {
    struct error error;
    struct segment *segment = segment_create(1, false, &error);
    ck_assert_msg(segment, "%s", error.message);
    publish_next(segment);
    return segment;
}

// Selecting again makes a reader take even a frame that it has, so it is nearly always in mid-copy.
static pid_t start_reader(struct segment *segment, bool copies, struct tally *tally) {
    const pid_t child = fork();
    ck_assert_int_ge(child, 0);
    if (child > 0)
        return child;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    struct simd_reader *reader = open_reader(segment);
    while (reader && goes_on(tally) && simd_select(reader, NULL, 0, NULL))
        take_frame(reader, copies, tally);
    _exit(reader == NULL);
}

START_TEST(reader_processes_some_stopped_accept_no_torn_frame) {
    struct tally *tally =
        mmap(NULL, sizeof *tally, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    ck_assert(tally != MAP_FAILED);
    struct segment *segment = create_segment();
    pid_t readers[READERS];
    for (int i = 0; i < READERS; i++)
        readers[i] = start_reader(segment, i != 0, tally);
    siginfo_t ended = {0};
    for (int round = 0; waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && !ended.si_pid;
         round++) {
        kill(readers[round / 2 % STOPPED_READERS], round % 2 ? SIGCONT : SIGSTOP);
        for (int i = 0; i < 100; i++)
            publish_next(segment);
    }
    int failed_readers = 0;
    for (int i = 0, status = 0; i < READERS; i++) {
        kill(readers[i], SIGCONT);
        failed_readers += waitpid(readers[i], &status, 0) < 0 || status != 0;
    }
    segment_destroy(segment);
    judge(tally);
    ck_assert_int_eq(failed_readers, 0);
    ck_assert_int_ge(tally->accepted, FRAMES);
}
END_TEST

static struct segment *interrupting_segment;
static volatile sig_atomic_t is_reading, interruptions;

static void lap_the_reader(int signal) {
    (void)signal;
    for (int i = 0; is_reading && i < SLOT_COUNT + interruptions % 3; i++)
        publish_next(interrupting_segment);
    interruptions += is_reading;
}

// Here every frame is a new one, and the reader is stopped at any instruction however busy the machine is: a
// timer interrupts it, and the writer goes round the ring before it may go on.
START_TEST(a_reader_lapped_in_mid_copy_accepts_no_torn_frame) {
    interrupting_segment = create_segment();
    struct simd_reader *reader = open_reader(interrupting_segment);
    ck_assert(reader);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = lap_the_reader, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    struct tally tally = {0};
    while (goes_on(&tally) && tally.failed < FRAMES) {
        publish_next(interrupting_segment);
        is_reading = true;
        take_frame(reader, true, &tally);
        is_reading = false;
    }
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    simd_reader_close(reader);
    segment_destroy(interrupting_segment);
    judge(&tally);
    ck_assert_int_gt(interruptions, 50);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, reader_processes_some_stopped_accept_no_torn_frame);
    tcase_add_test(tests, a_reader_lapped_in_mid_copy_accepts_no_torn_frame);
}
