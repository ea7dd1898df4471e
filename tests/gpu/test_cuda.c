// The CUDA backend's host code on the stand-in driver, with kernels of the test's own.
#include "daemon/backend/cuda.h"
#include "daemon/backend/cuda/graphs.h"
#include "tests/gpu/standin/standin.h"
#include "tests/unit/unit.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { STIR, TOUCH, CELLS = 200 };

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

static struct error error;

static struct device *open_on(int32_t ordinal, size_t free_bytes) {
    standin_replace_kernel(STIR, stir, sizeof(struct stir));
    standin_replace_kernel(TOUCH, touch, sizeof(char *));
    return cuda_open(ordinal, free_bytes, &error);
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

START_TEST(every_item_runs_once_even_past_the_limits_of_a_grid) {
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

START_TEST(a_list_that_repeats_becomes_a_graph_and_only_its_changes_are_patched) {
    struct device *device = open_device();
    uint32_t *cells = device_allocate(device, CELLS * sizeof *cells), expected[CELLS] = {0};
    for (uint32_t round = 0; round < 10; round++)
        stir_list(device, cells, expected, 6, CELLS, round);
    ck_assert_int_eq(standin_count_calls("cuLaunchKernel"), 6);
    ck_assert_int_eq(standin_count_calls("cuGraphLaunch"), 9);
    ck_assert_int_eq(standin_count_calls("cuGraphExecKernelNodeSetParams"), 8);
    stir_list(device, cells, expected, 6, 7, 9);
    stir_list(device, cells, expected, 6, CELLS, 9);
    ck_assert_int_eq(standin_count_calls("cuGraphCreate"), 1);
    ck_assert_int_eq(standin_count_calls("cuStreamSynchronize"), 0);
    assert_holds(device, cells, expected, sizeof expected);
    close_device(device, cells);
}
END_TEST

START_TEST(more_lists_than_slots_do_not_churn_and_idle_graphs_make_way) {
    struct device *device = open_device();
    uint32_t *cells = device_allocate(device, sizeof *cells), expected = 0;
    const long objects = standin_count_objects();
    for (int round = 0; round < 5; round++)
        for (int k = 0; k < GRAPH_SLOTS + 8; k++)
            stir_list(device, cells, &expected, GRAPH_MIN_PASSES + 1 + k, 1, 1);
    ck_assert_int_eq(standin_count_calls("cuGraphCreate"), GRAPH_SLOTS);
    for (int round = 0; round < GRAPH_IDLE_LISTS; round++)
        stir_list(device, cells, &expected, GRAPH_MIN_PASSES, 1, 1);
    ck_assert_int_eq(standin_count_calls("cuGraphCreate"), GRAPH_SLOTS + 1);
    ck_assert_int_eq(standin_count_objects(), objects + 2L * GRAPH_SLOTS);
    assert_holds(device, cells, &expected, sizeof expected);
    close_device(device, cells);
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

START_TEST(exports_overlap_the_next_step_and_settle_into_their_memory) {
    enum { FIELDS = 20 };
    const int count = _i ? 14000 : 50; // above and below the size that a driver thread delivers
    uint32_t *host = malloc((size_t)FIELDS * (size_t)count * sizeof *host);
    struct device *device = open_device();
    uint32_t *cells = device_allocate(device, sizeof *cells), expected = 0;
    long allocations = 0;
    for (uint32_t frame = 1; frame <= 3; frame++) {
        allocations = standin_count_calls("cuMemAlloc");
        for (int field = 0; field < FIELDS; field++)
            export_words(device, host + field * count, count, 100 * frame + (uint32_t)field);
        device_send_exports(device);
        stir_list(device, cells, &expected, 2, 1, frame);
        if (frame == 2)
            assert_holds(device, cells, &expected, sizeof expected);
        ck_assert_uint_eq(host[0], 0); // the step did not wait for them
        ck_assert(device_wait_exports(device, &error));
        for (int k = 0; k < FIELDS * count; k += count / 2)
            ck_assert_uint_eq(host[k], 100 * frame + (uint32_t)(k / count));
    }
    ck_assert_int_eq(standin_count_calls("cuMemAlloc"), allocations);
    ck_assert_int_eq(standin_count_calls("cuLaunchHostFunc"), _i ? 3 : 0);
    free(host);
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
        stir_list(device, cells, &expected, GRAPH_MIN_PASSES, 1, 1);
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
    ck_assert_int_ge(survivals, 6); // a graph that cannot be built is done without
}
END_TEST

START_TEST(a_refused_launch_fails_its_own_world_only) {
    struct device *device = open_device(), *other = open_device();
    uint32_t *cells = device_allocate(device, sizeof *cells), expected = 0;
    standin_fail("cuLaunchKernel", 2, CUDA_ERROR_INVALID_VALUE);
    stir_list(device, cells, &expected, 3, 1, 1);
    ck_assert(device_wait(other, &error));
    ck_assert(!device_wait(device, &error));
    ck_assert_ptr_nonnull(strstr(error.message, "launching kernels: invalid value"));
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
    tcase_add_loop_test(tests, every_item_runs_once_even_past_the_limits_of_a_grid, 0,
                        sizeof ranges / sizeof *ranges);
    tcase_add_test(tests, a_list_that_repeats_becomes_a_graph_and_only_its_changes_are_patched);
    tcase_add_test(tests, more_lists_than_slots_do_not_churn_and_idle_graphs_make_way);
    tcase_add_test(tests, copies_keep_their_order_and_stop_stalling_once_the_buffer_has_grown);
    tcase_add_test(tests, a_copy_larger_than_the_buffer_goes_in_pieces);
    tcase_add_loop_test(tests, exports_overlap_the_next_step_and_settle_into_their_memory, 0, 2);
    tcase_add_test(tests, each_allocation_may_fail_without_a_leak_or_a_wrong_result);
    tcase_add_test(tests, a_refused_launch_fails_its_own_world_only);
    tcase_add_test(tests, worlds_spread_over_the_gpus_that_have_room);
    tcase_add_loop_exit_test(tests, a_stray_access_poisons_the_context_and_ends_the_process, EXIT_FAILURE, 0,
                             5);
    tcase_add_test_raise_signal(tests, the_host_cannot_touch_device_memory, SIGSEGV);
}
