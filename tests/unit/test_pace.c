#include "daemon/world/runner/pace.h"
#include "tests/unit/unit.h"

static const uint64_t ms = 1000000, start = 5000 * ms;

static uint32_t warnings_at(const struct pace *pace, uint64_t now_ns) {
    static struct status status;
    status_begin(&status);
    pace_describe(pace, &status, now_ns);
    return status.warning_count;
}

// Takes steps of 1 ms each, at a period of 10 ms, until one would have to wait. Returns how many.
static int catch_up(struct pace *pace, uint64_t now_ns) {
    int steps = 0;
    for (; pace_next_ns(pace, 10e6) <= now_ns; steps++)
        pace_advance(pace, 10e6, now_ns += ms);
    return steps;
}

START_TEST(deadlines_do_not_drift) {
    struct pace pace = {0};
    pace_start(&pace, start);
    for (int step = 0; step < 60 * 3600; step++)
        pace_advance(&pace, 1e9 / 60, pace_next_ns(&pace, 1e9 / 60) + 3 * ms);
    ck_assert_double_eq_tol((double)(pace.due_ns - start), 3600e9, 2);
    ck_assert_uint_eq(pace.times.overruns, 0);
}
END_TEST

START_TEST(a_short_stall_is_made_up) {
    struct pace pace = {0};
    pace_start(&pace, start);
    ck_assert_int_eq(catch_up(&pace, start + 50 * ms), 5);
    ck_assert_uint_eq(pace.due_ns, start + 50 * ms);
    ck_assert_uint_eq(pace.times.overruns, 4);
    ck_assert_uint_eq(warnings_at(&pace, start + 60 * ms), 0);
}
END_TEST

START_TEST(a_long_stall_is_given_up_with_a_warning_that_passes) {
    struct pace pace = {0};
    pace_start(&pace, start);
    ck_assert_int_eq(catch_up(&pace, start + 3000 * ms), 2);
    ck_assert_uint_eq(pace.times.overruns, 1);
    ck_assert_uint_eq(warnings_at(&pace, start + 3010 * ms), 1);
    ck_assert_uint_eq(warnings_at(&pace, start + 9000 * ms), 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, deadlines_do_not_drift);
    tcase_add_test(tests, a_short_stall_is_made_up);
    tcase_add_test(tests, a_long_stall_is_given_up_with_a_warning_that_passes);
}
