#include "daemon/backend/pool.h"
#include "tests/unit/unit.h"

#include <pthread.h>

enum { BLOCKS = 97, PASSES = 300, CALLERS = 3, ROUNDS = 20 };

static const int thread_counts[] = {1, 2, 3, 5, 9, 20}; // the last two fill more than one row of seats

struct relay {
    const uint32_t *from;
    uint32_t *to;
};

// Reads a far block of the last pass, so a pass that starts early, or a block that is skipped, shows.
static void relay_blocks(const struct pass *pass, int64_t first, int64_t end) {
    const struct relay *relay = pass->args;
    for (int64_t block = first; block < end; block++)
        relay->to[block] += relay->from[BLOCKS - 1 - block] + 1;
}

static void *run_relay(void *pool) {
    static cpu_kernel *const kernels[] = {relay_blocks};
    uint32_t cells[2][BLOCKS] = {{0}}, expected[2] = {0};
    const struct relay relays[2] = {{cells[0], cells[1]}, {cells[1], cells[0]}};
    struct pass passes[PASSES];
    for (int k = 0; k < PASSES; k++) {
        const float item_ns[] = {0.1f, 0.1f, 1, 3, 500}; // from too small to share, to many chunks
        passes[k] = (struct pass){.range = {MAX_LANES, BLOCKS, 1, item_ns[k % 5]}, .args = &relays[k % 2]};
    }
    for (int round = 0; round < ROUNDS; round++) {
        pool_run(pool, kernels, passes, PASSES);
        for (int k = 0; k < PASSES; k++)
            expected[1 - k % 2] += expected[k % 2] + 1;
    }
    for (int block = 0; block < BLOCKS; block++)
        ck_assert(cells[0][block] == expected[0] && cells[1][block] == expected[1]);
    return NULL;
}

START_TEST(passes_run_whole_and_in_order_for_callers_that_compete) {
    struct pool *pool = pool_create(thread_counts[_i]);
    pthread_t callers[CALLERS];
    for (int k = 0; k < CALLERS; k++)
        ck_assert_int_eq(pthread_create(&callers[k], NULL, run_relay, pool), 0);
    for (int k = 0; k < CALLERS; k++)
        pthread_join(callers[k], NULL);
    run_relay(pool);
    pool_destroy(pool);
}
END_TEST

static void halve_smallest(const struct pass *pass, int64_t first, int64_t end) {
    volatile float smallest = 0x1p-126f;
    float *const *halves = pass->args;
    for (int64_t block = first; block < end; block++)
        (*halves)[block] = smallest / 2;
}

START_TEST(denormals_are_flushed_in_kernels_and_only_there) {
    static cpu_kernel *const kernels[] = {halve_smallest};
    float halves[BLOCKS], *args = halves;
    const struct pass pass = {.range = {MAX_LANES, BLOCKS, 1, 1000}, .args = &args};
    struct pool *pool = pool_create(3);
    pool_run(pool, kernels, &pass, 1);
    for (int block = 0; block < BLOCKS; block++)
        ck_assert(halves[block] == 0);
    halve_smallest(&pass, 0, 1);
    ck_assert(halves[0] > 0);
    pool_destroy(pool);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, passes_run_whole_and_in_order_for_callers_that_compete, 0,
                        sizeof thread_counts / sizeof *thread_counts);
    tcase_add_test(tests, denormals_are_flushed_in_kernels_and_only_there);
}
