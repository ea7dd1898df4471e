// The prefix sum, and thinning a list to fit.
#include "kernels/scan.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

#include <string.h>

enum { MOST_ITEMS = 5000 };

static void check_scan(uint32_t count, uint32_t group_size, uint32_t spare_groups) {
    static struct scan_item items[MOST_ITEMS + 2], expected[MOST_ITEMS + 2], group_sums[MOST_ITEMS + 8];
    static uint32_t order[MOST_ITEMS + 8];
    const uint32_t groups = count / group_size + 1 + spare_groups;
    memset(group_sums, 0xa5, groups * sizeof *group_sums);
    for (int list = 0; list < SCAN_COUNTS; list++) {
        for (uint32_t k = 0, sum = 0; k <= count; k++) {
            expected[k].counts[list] = sum;
            sum += items[k].counts[list] = random_below(2 << 5 * list);
        }
        expected[count + 1].counts[list] = items[count + 1].counts[list] = UINT32_MAX; // a sentinel
    }
    const struct scan scan = {items, group_sums, &count, group_size};
    random_order(order, groups);
    for (uint32_t k = 0; k < groups; k++)
        sum_groups(&(struct sum_groups_args){scan}, (struct item){(int32_t)order[k], 0, 0});
    random_order(order, groups);
    for (uint32_t k = 0; k < groups; k++)
        scan_groups(&(struct scan_groups_args){scan}, (struct item){(int32_t)order[k], 0, 0});
    ck_assert_msg(memcmp(items, expected, (count + 2) * sizeof *items) == 0, "%u items in groups of %u",
                  count, group_size);
}

START_TEST(every_short_list_is_summed_in_groups_of_every_size) {
    for (uint32_t count = 0; count <= 40; count++)
        for (uint32_t group_size = 1; group_size <= count + 2; group_size++)
            check_scan(count, group_size, _i);
}
END_TEST

START_TEST(a_long_list_is_summed_in_any_order_of_its_groups) {
    random_state = (uint64_t)_i;
    const uint32_t count = random_below(MOST_ITEMS), group_size = 1 + random_below(100);
    check_scan(count, group_size, random_below(8));
}
END_TEST

START_TEST(a_list_that_fits_is_not_thinned) {
    for (uint32_t wanted = 0; wanted <= 20; wanted++)
        for (uint32_t place = 0; place <= wanted; place++)
            ck_assert_uint_eq(thinned_place(place, wanted, 20), place);
}
END_TEST

// An item is kept if the next one falls in another place.
START_TEST(thinning_fills_the_room_exactly_and_evenly) {
    for (uint32_t wanted = 1; wanted <= 60; wanted++)
        for (uint32_t room = 0; room < wanted; room++) {
            uint32_t kept = 0;
            for (uint32_t place = 0, run = 1; place < wanted; place++, run++) {
                ck_assert_uint_eq(thinned_place(place, wanted, room), kept);
                if (thinned_place(place + 1, wanted, room) == kept)
                    continue;
                ck_assert_double_lt(fabs(run - (double)wanted / room), 1);
                kept++;
                run = 0;
            }
            ck_assert_uint_eq(kept, room);
            ck_assert_uint_eq(thinned_place(wanted, wanted, room), room);
        }
}
END_TEST

START_TEST(thinning_a_huge_list_does_not_overflow) {
    ck_assert_uint_eq(thinned_place(3000000000, 4000000000, 1000000000), 750000000);
    ck_assert_uint_eq(thinned_place(UINT32_MAX, UINT32_MAX, UINT32_MAX - 1), UINT32_MAX - 1);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, every_short_list_is_summed_in_groups_of_every_size, 0, 3);
    tcase_add_loop_test(tests, a_long_list_is_summed_in_any_order_of_its_groups, 0, 20);
    tcase_add_test(tests, a_list_that_fits_is_not_thinned);
    tcase_add_test(tests, thinning_fills_the_room_exactly_and_evenly);
    tcase_add_test(tests, thinning_a_huge_list_does_not_overflow);
}
