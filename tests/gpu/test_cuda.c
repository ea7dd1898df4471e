// The CUDA backend's host code on the stand-in driver, with kernels of the test's own.
#include "daemon/backend/cohort.h"
#include "daemon/backend/cuda.h"
#include "daemon/backend/cuda/stream.h"
#include "tests/gpu/standin/standin.h"
#include "tests/unit/unit.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { STIR, TOUCH, COUNT_DOWN, CELLS = 200 };

struct stir {
    uint32_t *cells;
    uint32_t width, height, addend, unused;
};

// Its result shows the order of passes, and any item that is run twice or not at all.
static void stir(const void *args, struct item item) {
    const struct stir *stirred = args;
    uint32_t *cell = stirred->cells + item.x + stirred->width * (item.y + stirred->height * item.z);
    *cell = *cell * 3 + stirred->addend;
}

static void touch(const void *args, struct item item) {
    (void)item;
    **(volatile char *const *)args = 1;
}

static void count_down(const void *args, struct item item) {
    (void)item;
    --**(uint32_t *const *)args;
}

static struct error error;

static struct device *open_on(int32_t ordinal, size_t free_bytes) {
    standin_replace_kernel(STIR, stir);
    standin_replace_kernel(TOUCH, touch);
    standin_replace_kernel(COUNT_DOWN, count_down);
    return cuda_open(ordinal, (struct cuda_needs){.free_bytes = free_bytes}, &error);
}

static struct device *open_device(void) {
    struct device *device = open_on(-1, 0);
    ck_assert_msg(device, "%s", error.message);
    return device;
}

static void close_device(struct device *device, void *memory) {
    device_release(device, memory);
    device_close(device);
    ck_assert_int_eq(standin_count_objects(), 0);
    cuda_shut_down();
}

static void queue_stir(struct device *device, uint32_t *cells, struct range range, uint32_t addend) {
    const struct stir args = {cells, (uint32_t)range.x, (uint32_t)range.y, addend, 0};
    device_queue(device, STIR, range, &args, sizeof args);
}

// Queues a list of passes over the first `width` cells, and does the same to `expected`.
static void stir_list(struct device *device, uint32_t *cells, uint32_t *expected, int passes, int width,
                      uint32_t last_addend) {
    for (int pass = 0; pass < passes; pass++) {
        const uint32_t addend = pass == passes - 1 ? last_addend : (uint32_t)pass;
        queue_stir(device, cells, (struct range){width, 1, 1, 1}, addend);
        for (int k = 0; k < width; k++)
            expected[k] = expected[k] * 3 + addend;
    }
    device_flush(device);
}

static void assert_holds(struct device *device, const void *memory, const void *expected, size_t bytes) {
    void *found = malloc(bytes);
    device_download(device, found, memory, bytes);
    ck_assert_msg(device_wait(device, &error), "%s", error.message);
    ck_assert(memcmp(found, expected, bytes) == 0);
    free(found);
}

static const struct range ranges[] = {{1, 1, 1, 1},    {1000, 1, 1, 1},    {37, 5, 3, 1},     {1, 1, 300, 1},
                                      {2, 130, 70, 1}, {17, 262200, 2, 1}, {1, 1, 4200000, 1}};

START_TEST(every_item_of_a_range_runs_once) {
    struct device *device = open_device();
    const size_t count = (size_t)ranges[_i].x * (size_t)ranges[_i].y * (size_t)ranges[_i].z;
    uint32_t *cells = device_allocate(device, count * sizeof *cells),
             *expected = malloc(count * sizeof *cells);
    queue_stir(device, cells, ranges[_i], 0x01010101);
    assert_holds(device, cells, memset(expected, 1, count * sizeof *cells), count * sizeof *cells);
    free(expected);
    close_device(device, cells);
}
END_TEST

// Adds up the amounts of one kind in the stand-in's log, and empties it.
static long take_logged(const char *path, const char *kind) {
    FILE *log = fopen(path, "r");
    ck_assert_ptr_nonnull(log);
    long total = 0;
    for (char line[64]; fgets(line, sizeof line, log);)
        total += strncmp(line, kind, strlen(kind)) == 0 ? strtol(line + strlen(kind), NULL, 10) : 0;
    fclose(log);
    ck_assert_int_eq(truncate(path, 0), 0);
    return total;
}

START_TEST(a_frame_is_one_launch_and_only_the_pages_that_changed_are_sent_again) {
    char path[] = "/tmp/simd-test-XXXXXX";
    close(mkstemp(path));
    setenv("SIMD_STANDIN_LOG", path, 1);
    struct device *device = open_device();
    uint32_t *cells = device_allocate(device, CELLS * sizeof *cells), expected[CELLS] = {0};
    for (uint32_t frame = 0; frame < 5; frame++) {
        stir_list(device, cells, expected, 3000, CELLS, frame + 5000);
        device_send_exports(device);
        assert_holds(device, cells, expected, sizeof expected);
        const long sent = take_logged(path, "to_device");
        ck_assert(frame == 0 ? sent > 100 * IMAGE_PAGE : sent == IMAGE_PAGE);
    }
    ck_assert_int_eq(standin_count_calls("cuLaunchCooperativeKernel"), 5);
    close_device(device, cells);
    unlink(path);
}
END_TEST

START_TEST(a_step_of_any_length_goes_in_launches_and_an_image_of_bounded_size) {
    setenv("SIMD_STANDIN_MEMORY", "40000000", 1);
    struct device *device = open_device();
    uint32_t *cell = device_allocate(device, sizeof *cell), expected = 0;
    stir_list(device, cell, &expected, 500000, 1, 1);
    assert_holds(device, cell, &expected, sizeof expected);
    ck_assert_int_gt(standin_count_calls("cuLaunchCooperativeKernel"), 25);
    close_device(device, cell);
}
END_TEST

struct countdown {
    struct device *device;
    uint32_t *words; // the turns that are left, and a cell
};

// More passes than the device's queue holds.
static void queue_turn(void *context) {
    const struct countdown *countdown = context;
    stir_list(countdown->device, countdown->words + 1, &(uint32_t){0}, QUEUE_PASSES + 5, 1, 7);
    device_queue(countdown->device, COUNT_DOWN, ranges[0], &countdown->words, sizeof countdown->words);
}

static bool abandon(void *context) {
    return --*(int *)context > 0;
}

START_TEST(a_loop_turns_on_the_device_and_is_never_abandoned_halfway) {
    struct device *device = open_device();
    uint32_t expected[2] = {(uint32_t)_i, 0}, *words = device_clone(device, expected, sizeof expected);
    device_begin_yielding(device, (struct yield){abandon, &(int){1}});
    device_loop(device, words, 0, queue_turn, &(struct countdown){device, words});
    ck_assert(device_end_yielding(device));
    for (; expected[0] > 0; expected[0]--)
        for (uint32_t pass = 0; pass < QUEUE_PASSES + 5; pass++)
            expected[1] = expected[1] * 3 + (pass == QUEUE_PASSES + 4 ? 7 : pass);
    assert_holds(device, words, expected, sizeof expected);
    ck_assert_int_eq(standin_count_calls("cuStreamSynchronize"), 1);
    close_device(device, words);
}
END_TEST

enum { INNER_TURNS = 3 };

// `words` holds the outer loop's turns, the inner loop's and a cell. So small an upload is part of the
// program.
static void queue_outer_turn(void *context) {
    const struct countdown *outer = context;
    device_upload(outer->device, outer->words + 1, &(uint32_t){INNER_TURNS}, sizeof(uint32_t));
    device_loop(outer->device, outer->words + 1, 0, queue_turn,
                &(struct countdown){outer->device, outer->words + 1});
    device_queue(outer->device, COUNT_DOWN, ranges[0], &outer->words, sizeof outer->words);
}

START_TEST(a_loop_within_a_loop_needs_no_wait) {
    struct device *device = open_device();
    uint32_t expected[3] = {(uint32_t)_i, 0, 0}, *words = device_clone(device, expected, sizeof expected);
    device_loop(device, words, 0, queue_outer_turn, &(struct countdown){device, words});
    for (; expected[0] > 0; expected[0]--)
        for (uint32_t pass = 0; pass < INNER_TURNS * (QUEUE_PASSES + 5); pass++)
            expected[2] =
                expected[2] * 3 + ((pass + 1) % (QUEUE_PASSES + 5) == 0 ? 7 : pass % (QUEUE_PASSES + 5));
    assert_holds(device, words, expected, sizeof expected);
    ck_assert_int_eq(standin_count_calls("cuStreamSynchronize"), 1);
    close_device(device, words);
}
END_TEST

START_TEST(many_loops_that_could_outlast_a_launch_together_take_several) {
    enum { LOOPS = 24 };
    struct device *device = open_device();
    uint32_t *words = device_allocate(device, 2 * sizeof *words);
    for (int k = 0; k < LOOPS; k++) {
        device_loop(device, words, 3e9f, queue_turn, &(struct countdown){device, words});
        stir_list(device, words + 1, &(uint32_t){0}, 1, 1, 7);
    }
    ck_assert(device_wait(device, &error));
    ck_assert_int_ge(standin_count_calls("cuStreamSynchronize"), LOOPS / 6);
    close_device(device, words);
}
END_TEST

START_TEST(a_loop_that_could_outlast_a_launch_takes_one_for_each_turn) {
    enum { TURNS = 3 };
    struct device *device = open_device();
    uint32_t left = TURNS, *words = device_clone(device, (uint32_t[]){TURNS, 0}, 2 * sizeof(uint32_t));
    device_loop(device, words, 1e12f, queue_turn, &(struct countdown){device, words});
    ck_assert_int_eq(standin_count_calls("cuStreamSynchronize"), TURNS + 1);
    device_download(device, &left, words, sizeof left);
    ck_assert(device_wait(device, &error) && left == 0);
    close_device(device, words);
}
END_TEST

struct member {
    struct cohort *cohort;
    struct device *device;
    uint32_t *cell, expected, found;
    int steps;
};

static void *step_member(void *argument) {
    struct member *member = argument;
    cohort_enter(member->cohort);
    for (int step = 0; step < member->steps; step++) {
        stir_list(member->device, member->cell, &member->expected, 3, 1, (uint32_t)member->steps);
        device_download(member->device, &member->found, member->cell, sizeof member->found);
        if (!device_wait(member->device, &(struct error){0}))
            abort();
    }
    cohort_note_finished(member->cohort);
    cohort_enter(NULL);
    return NULL;
}

// They never lose patience, and each takes one step more than the last.
START_TEST(a_cohort_takes_each_step_in_one_launch_for_each_gpu) {
    enum { MEMBERS = 8 };
    setenv("SIMD_STANDIN_GPUS", _i ? "2" : "1", 1);
    struct cohort *cohort = cohort_create(MEMBERS, MEMBERS, UINT64_MAX / 4);
    struct member members[MEMBERS];
    pthread_t threads[MEMBERS];
    for (int k = 0; k < MEMBERS; k++) {
        members[k] = (struct member){cohort, open_device(), .steps = k + 1};
        members[k].cell = device_allocate(members[k].device, sizeof(uint32_t));
        ck_assert(device_wait(members[k].device, &error));
    }
    for (int k = 0; k < MEMBERS; k++)
        ck_assert_int_eq(pthread_create(&threads[k], NULL, step_member, &members[k]), 0);
    for (int k = 0; k < MEMBERS; k++)
        pthread_join(threads[k], NULL);
    cohort_release(cohort);
    // The last member has the card to itself for its last step, once the one before has finished.
    const long alone = standin_count_calls("cuLaunchCooperativeKernel");
    ck_assert_int_le(alone, _i ? 2 : 1);
    ck_assert(_i || standin_count_calls("cuLaunchKernel") + alone == MEMBERS);
    for (int k = 0; k < MEMBERS; k++) {
        ck_assert_uint_eq(members[k].found, members[k].expected);
        device_release(members[k].device, members[k].cell);
        device_close(members[k].device);
    }
    cuda_shut_down();
}
END_TEST

START_TEST(a_member_that_is_held_up_does_not_stop_the_others) {
    struct member member = {cohort_create(2, 2, 1000), open_device(), .steps = 3};
    member.cell = device_allocate(member.device, sizeof(uint32_t));
    step_member(&member);
    ck_assert_uint_eq(member.found, member.expected);
    cohort_release(member.cohort);
    close_device(member.device, member.cell);
}
END_TEST

START_TEST(copies_keep_their_order_and_stop_stalling_once_the_buffer_has_grown) {
    enum { PIECES = 300, BYTES = 1000 };
    static unsigned char piece[BYTES], seen[PIECES][BYTES];
    struct device *device = open_device();
    void *memory = device_allocate(device, BYTES);
    for (int round = 0; round < 4; round++) {
        const long stalls = standin_count_calls("cuStreamSynchronize");
        const int count = round < 3 ? PIECES : PIECES / 2;
        for (int k = 0; k < count; k++) {
            device_upload(device, memory, memset(piece, round + k, BYTES), BYTES);
            device_download(device, seen[k], memory, BYTES);
        }
        ck_assert(round < 3 || standin_count_calls("cuStreamSynchronize") == stalls);
        ck_assert(device_wait(device, &error));
        for (int k = 0; k < count; k++)
            ck_assert(memcmp(seen[k], memset(piece, round + k, BYTES), BYTES) == 0);
    }
    close_device(device, memory);
}
END_TEST

START_TEST(a_copy_larger_than_the_buffer_goes_in_pieces) {
    const size_t count = 5000001;
    struct device *device = open_device();
    uint32_t *memory = device_allocate(device, count * sizeof *memory),
             *words = malloc(count * sizeof *words);
    for (uint32_t k = 0; k < count; k++)
        words[k] = k;
    device_upload(device, memory, words, count * sizeof *words);
    assert_holds(device, memory, words, count * sizeof *words);
    free(words);
    close_device(device, memory);
}
END_TEST

// Exports a field of `count` words, each `value`.
static void export_words(struct device *device, uint32_t *host, int count, uint32_t value) {
    uint32_t *room = device_export(device, host, (size_t)count * sizeof *host);
    if (!room)
        return;
    device_upload(device, room, memset(host, 0, (size_t)count * sizeof *host), (size_t)count * sizeof *host);
    queue_stir(device, room, (struct range){count, 1, 1, 1}, value);
}

START_TEST(exports_arrive_after_the_next_step_and_settle_into_their_memory) {
    enum { FIELDS = 20 };
    const bool is_large = _i % 2, is_pinned = _i / 2;
    const int count = is_large ? 14000 : 50;
    const size_t bytes = (size_t)FIELDS * (size_t)count * sizeof(uint32_t);
    uint32_t *host = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    setenv("SIMD_STANDIN_PINS_FILES", is_pinned ? "1" : "0", 1);
    struct device *device = open_device();
    struct pinned_frames frames = {.start = host, .bytes = bytes};
    uint32_t *cells = device_allocate(device, sizeof *cells), expected = 0;
    long allocations = 0;
    for (uint32_t frame = 1; frame <= 3; frame++) {
        allocations = standin_count_calls("cuMemAlloc");
        device_set_export_target(device, &frames);
        for (int field = 0; field < FIELDS; field++)
            export_words(device, host + field * count, count, 100 * frame + (uint32_t)field);
        device_send_exports(device);
        stir_list(device, cells, &expected, 2, 1, frame);
        assert_holds(device, cells, &expected, sizeof expected);
        // The step does not wait for a large frame, and only the card can have written a small one by now.
        ck_assert((host[0] != 0) == (is_pinned && !is_large));
        ck_assert(device_wait_exports(device, &error));
        for (int k = 0; k < FIELDS * count; k += count / 2)
            ck_assert_uint_eq(host[k], 100 * frame + (uint32_t)(k / count));
    }
    ck_assert_int_eq(standin_count_calls("cuMemAlloc"), allocations);
    ck_assert_int_eq(standin_count_calls("cuMemHostRegister"), 1);
    ck_assert_int_eq(standin_count_calls("cuLaunchHostFunc"), is_large && !is_pinned ? 3 : 0);
    pinned_frames_release(&frames);
    munmap(host, bytes);
    close_device(device, cells);
}
END_TEST

// True if it ran and was right; false if a lack of memory was reported.
static bool try_a_world(void) {
    struct device *device = open_on(-1, 0);
    if (!device)
        return false;
    uint32_t *cells = device_allocate(device, sizeof *cells), expected = 0, found = 0, field[CELLS];
    for (int round = 0; cells && round < 3; round++)
        stir_list(device, cells, &expected, 400, 1, 1);
    export_words(device, field, CELLS, 5);
    device_send_exports(device);
    device_download(device, &found, cells, cells ? sizeof found : 0);
    const bool ran = device_wait(device, &error) && device_wait_exports(device, &error) && cells;
    ck_assert(!ran || (found == expected && field[CELLS - 1] == 5));
    device_release(device, cells);
    device_close(device);
    return ran;
}

START_TEST(each_allocation_may_fail_without_a_leak_or_a_wrong_result) {
    int refusals = 0, survivals = 0;
    for (long nth = 1; nth == 1 || !standin_failure_is_pending(); nth++) {
        standin_fail(NULL, nth, CUDA_ERROR_OUT_OF_MEMORY);
        error.code = ERROR_LIMIT;
        *(try_a_world() ? &survivals : &refusals) += 1;
        ck_assert_int_eq(error.code, ERROR_LIMIT);
        ck_assert_int_eq(standin_count_objects(), 0);
        cuda_shut_down();
    }
    ck_assert_int_ge(refusals, 9);
    ck_assert_int_eq(survivals, 1);
}
END_TEST

START_TEST(a_refused_launch_fails_its_own_world_only) {
    struct device *device = open_device(), *other = open_device();
    uint32_t *cells = device_allocate(device, sizeof *cells), expected = 0;
    standin_fail("cuLaunchCooperativeKernel", 1, CUDA_ERROR_INVALID_VALUE);
    stir_list(device, cells, &expected, 3, 1, 1);
    ck_assert(device_wait(other, &error));
    ck_assert(!device_wait(device, &error));
    ck_assert_ptr_nonnull(strstr(error.message, "running kernels: invalid value"));
    expected = 0;
    stir_list(device, cells, &expected, 3, 1, 1); // the same program, whose pages never arrived
    assert_holds(device, cells, &expected, sizeof expected);
    device_close(other);
    close_device(device, cells);
}
END_TEST

START_TEST(worlds_spread_over_the_gpus_that_have_room) {
    setenv("SIMD_STANDIN_GPUS", "2", 1);
    setenv("SIMD_STANDIN_MEMORY", "1000", 1);
    struct device *first = open_device(), *second = open_device();
    void *in_first = device_allocate(first, 900), *in_second = device_allocate(second, 600);
    ck_assert(in_first && in_second && !device_allocate(second, 600));
    ck_assert(!open_on(0, 300) && error.code == ERROR_LIMIT);
    struct device *third = open_on(-1, 300);
    ck_assert_ptr_nonnull(third);
    ck_assert(!open_on(2, 0) && error.code == ERROR_UNAVAILABLE && strcmp(error.path, "device") == 0);
    device_release(first, in_first);
    device_close(first);
    device_close(third);
    close_device(second, in_second);
}
END_TEST

// Just past the end, just before the start, past the slack, freed memory, and the host's own.
START_TEST(a_stray_access_poisons_the_context_and_ends_the_process) {
    static char on_the_host;
    struct device *device = open_device();
    char *memory = device_allocate(device, 100), *freed = device_allocate(device, 100);
    device_release(device, freed);
    char *const targets[] = {memory + 100, memory - 1, memory + 128, freed, &on_the_host};
    ck_assert_ptr_nonnull(freopen("/dev/null", "w", stderr));
    device_queue(device, TOUCH, ranges[0], &targets[_i], sizeof *targets);
    device_wait(device, &error);
}
END_TEST

START_TEST(the_host_cannot_touch_device_memory) {
    struct device *device = open_device();
    volatile char *memory = device_allocate(device, 100);
    ck_assert(device_wait(device, &error));
    signal(SIGSEGV, SIG_DFL);
    *memory = 1;
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, every_item_of_a_range_runs_once, 0, sizeof ranges / sizeof *ranges);
    tcase_add_test(tests, a_frame_is_one_launch_and_only_the_pages_that_changed_are_sent_again);
    tcase_add_test(tests, a_step_of_any_length_goes_in_launches_and_an_image_of_bounded_size);
    tcase_add_loop_test(tests, a_loop_turns_on_the_device_and_is_never_abandoned_halfway, 0, 4);
    tcase_add_test(tests, many_loops_that_could_outlast_a_launch_together_take_several);
    tcase_add_loop_test(tests, a_loop_within_a_loop_needs_no_wait, 0, 4);
    tcase_add_test(tests, a_loop_that_could_outlast_a_launch_takes_one_for_each_turn);
    tcase_add_loop_test(tests, a_cohort_takes_each_step_in_one_launch_for_each_gpu, 0, 2);
    tcase_add_test(tests, a_member_that_is_held_up_does_not_stop_the_others);
    tcase_add_test(tests, copies_keep_their_order_and_stop_stalling_once_the_buffer_has_grown);
    tcase_add_test(tests, a_copy_larger_than_the_buffer_goes_in_pieces);
    tcase_add_loop_test(tests, exports_arrive_after_the_next_step_and_settle_into_their_memory, 0, 4);
    tcase_add_test(tests, each_allocation_may_fail_without_a_leak_or_a_wrong_result);
    tcase_add_test(tests, a_refused_launch_fails_its_own_world_only);
    tcase_add_test(tests, worlds_spread_over_the_gpus_that_have_room);
    tcase_add_loop_exit_test(tests, a_stray_access_poisons_the_context_and_ends_the_process, EXIT_FAILURE, 0,
                             5);
    tcase_add_test_raise_signal(tests, the_host_cannot_touch_device_memory, SIGSEGV);
}
