// Union-find, alone and from several threads at once, and floats as ordered words.
#include "kernels/atomics.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

#include <float.h>
#include <pthread.h>

enum { MEMBERS = 100000, MOST_JOINS = 2 * MEMBERS, THREADS = 4 };

static uint32_t parents[MEMBERS], joins[MOST_JOINS][2], join_count;
static pthread_barrier_t start;

// From scattered pairs to nearly one set. Members may be joined twice, or to themselves.
static void choose_joins(int seed) {
    random_state = (uint64_t)seed;
    join_count = MOST_JOINS / 8 * (1 + (uint32_t)seed % 8);
    for (uint32_t k = 0; k < join_count; k++) {
        joins[k][0] = random_below(MEMBERS);
        joins[k][1] = (joins[k][0] + random_below(seed < 8 ? MEMBERS : 8)) % MEMBERS;
    }
    for (uint32_t member = 0; member < MEMBERS; member++)
        parents[member] = member;
}

// The reference spreads the lowest label along the joins until nothing changes.
static void assert_roots_are_the_lowest_members(void) {
    static uint32_t labels[MEMBERS];
    for (uint32_t member = 0; member < MEMBERS; member++)
        labels[member] = member;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (uint32_t k = 0; k < join_count; k++) {
            uint32_t *first = &labels[joins[k][0]], *second = &labels[joins[k][1]];
            has_changed |= *first != *second;
            *first = *second = *first < *second ? *first : *second;
        }
    }
    uint32_t wrong = 0;
    for (uint32_t member = 0; member < MEMBERS; member++)
        wrong += find_root(parents, member) != labels[member];
    ck_assert_uint_eq(wrong, 0);
}

START_TEST(the_lowest_member_of_each_set_ends_as_its_root) {
    choose_joins(_i);
    for (uint32_t k = 0; k < join_count; k++)
        join_sets(parents, joins[k][0], joins[k][1]);
    assert_roots_are_the_lowest_members();
}
END_TEST

static void *join_a_share(void *first) {
    pthread_barrier_wait(&start);
    for (uint32_t k = *(const uint32_t *)first; k < join_count; k += THREADS)
        join_sets(parents, joins[k][0], joins[k][1]);
    return NULL;
}

START_TEST(threads_that_join_at_once_lose_no_join) {
    choose_joins(_i);
    pthread_t threads[THREADS];
    uint32_t firsts[THREADS];
    pthread_barrier_init(&start, NULL, THREADS);
    for (uint32_t k = 0; k < THREADS; k++) {
        firsts[k] = k;
        ck_assert_int_eq(pthread_create(&threads[k], NULL, join_a_share, &firsts[k]), 0);
    }
    for (uint32_t k = 0; k < THREADS; k++)
        pthread_join(threads[k], NULL);
    pthread_barrier_destroy(&start);
    assert_roots_are_the_lowest_members();
}
END_TEST

START_TEST(ordered_words_rise_with_their_floats) {
    static const float rising[] = {-INFINITY,       -FLT_MAX, -2,           -1,      -FLT_MIN,
                                   -FLT_TRUE_MIN,   0,        FLT_TRUE_MIN, FLT_MIN, 1,
                                   1 + FLT_EPSILON, FLT_MAX,  INFINITY};
    for (size_t k = 0; k < sizeof rising / sizeof *rising; k++) {
        ck_assert_uint_gt(ordered_word(rising[k]), k > 0 ? ordered_word(rising[k - 1]) : 0);
        ck_assert_mem_eq(&(float){float_of_ordered(ordered_word(rising[k]))}, &rising[k], sizeof(float));
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_lowest_member_of_each_set_ends_as_its_root, 0, 16);
    tcase_add_loop_test(tests, threads_that_join_at_once_lose_no_join, 0, 16);
    tcase_add_test(tests, ordered_words_rise_with_their_floats);
}
