// The limits of cgroups, in a hierarchy that is made of plain files.
#include "daemon/machine.h"
#include "tests/unit/unit.h"

#include <ftw.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[] = "/tmp/simd-cgroups-XXXXXX";

static void put(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    ck_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void enter_hierarchy(const char *membership) {
    ck_assert(mkdtemp(folder) && chdir(folder) == 0);
    ck_assert(mkdir("a.slice", 0700) == 0 && mkdir("a.slice/b c.service", 0700) == 0);
    put("membership", membership);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void check_and_leave(uint64_t cpus, uint64_t memory_bytes) {
    const struct cgroup_limits limits = cgroup_limits_read("membership", folder);
    ck_assert(chdir("/") == 0 && nftw(folder, remove_entry, 4, FTW_DEPTH) == 0);
    ck_assert_uint_eq(limits.cpus, cpus);
    ck_assert_uint_eq(limits.memory_bytes, memory_bytes);
}

START_TEST(the_tightest_limit_at_any_level_holds) {
    enter_hierarchy("4:memory:/other\n0::/a.slice/b c.service\n");
    put("a.slice/b c.service/cpu.max", "250000 100000\n");
    put("a.slice/b c.service/memory.max", "max\n");
    put("a.slice/cpu.max", "400000 50000\n");
    put("a.slice/memory.high", "5000000000\n");
    put("memory.max", "6000000000\n");
    check_and_leave(2, 5000000000);
}
END_TEST

START_TEST(a_container_has_its_limits_at_the_root_and_at_least_one_cpu) {
    enter_hierarchy(_i ? "0::/\n" : "0::/seen/only/by/the/host\n");
    put("cpu.max", "50000 100000\n");
    put("memory.max", "1048576\n");
    check_and_leave(1, 1048576);
}
END_TEST

START_TEST(max_and_other_groups_limit_nothing) {
    enter_hierarchy(_i ? "0::/a.slice\n" : "1:cpu:/a.slice/b c.service\n");
    put("a.slice/cpu.max", "max 100000\n");
    put("a.slice/b c.service/cpu.max", "100000 100000\n");
    check_and_leave(UINT64_MAX, UINT64_MAX);
}
END_TEST

START_TEST(cpus_follow_the_affinity) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ck_assert_int_eq(sched_setaffinity(0, sizeof one, &one), 0);
    ck_assert_uint_eq(machine_cpus(), 1);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_tightest_limit_at_any_level_holds);
    tcase_add_loop_test(tests, a_container_has_its_limits_at_the_root_and_at_least_one_cpu, 0, 2);
    tcase_add_loop_test(tests, max_and_other_groups_limit_nothing, 0, 2);
    tcase_add_test(tests, cpus_follow_the_affinity);
}
