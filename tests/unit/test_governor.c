#include "daemon/backend/governor.h"
#include "tests/unit/unit.h"

enum { JOB_NS = 1000000, SLICE_NS = 4000000, JOBS = 20000 };

struct tally {
    uint64_t now_ns, lost_ns, thread_sum;
};

// Jobs on a machine with that many processors to spare. With more threads, each job loses a time slice.
static struct tally run_jobs(struct governor *governor, uint64_t start_ns, int spare) {
    struct tally tally = {.now_ns = start_ns};
    for (int job = 0; job < JOBS; job++) {
        const int threads = governor_threads(governor, tally.now_ns);
        const uint64_t lost_ns = threads > spare ? SLICE_NS : job % 100 == 0 ? SLICE_NS / 4 : 0;
        tally.now_ns += JOB_NS + lost_ns;
        tally.lost_ns += lost_ns;
        tally.thread_sum += (uint64_t)threads;
        if (threads > 1)
            governor_note(governor, threads, JOB_NS + lost_ns, lost_ns, tally.now_ns);
    }
    return tally;
}

static const struct { int most, spare; } machines[] = {{2, 1}, {4, 1}, {16, 15}, {16, 8}, {64, 20}};

START_TEST(threads_give_way_to_a_busy_neighbour_and_come_back_after_it) {
    const int most = machines[_i].most, spare = machines[_i].spare;
    struct governor governor;
    governor_init(&governor, most);
    const struct tally alone = run_jobs(&governor, 0, most);
    ck_assert_uint_eq(alone.thread_sum, (uint64_t)most * JOBS);
    const struct tally crowded = run_jobs(&governor, alone.now_ns, spare);
    ck_assert_uint_lt(crowded.lost_ns, (uint64_t)JOB_NS * JOBS / 10);
    ck_assert_uint_gt(crowded.thread_sum, (uint64_t)spare * JOBS * 3 / 4);
    ck_assert_uint_gt(run_jobs(&governor, crowded.now_ns, most).thread_sum, (uint64_t)most * JOBS * 9 / 10);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, threads_give_way_to_a_busy_neighbour_and_come_back_after_it, 0,
                        sizeof machines / sizeof *machines);
}
