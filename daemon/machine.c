#include "daemon/machine.h"

#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <uv.h>

// Finds the first line that starts with `prefix`, and leaves it in `line` without its newline.
static bool read_line(const char *path, const char *prefix, char line[PATH_MAX]) {
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool is_found = false;
    while (!is_found && fgets(line, PATH_MAX, file))
        is_found = strncmp(line, prefix, strlen(prefix)) == 0;
    fclose(file);
    if (is_found)
        line[strcspn(line, "\n")] = '\0';
    return is_found;
}

// A limit's file holds "max" or an amount, and for a CPU quota then the period that the amount is for.
static uint64_t read_limit(const char *mount, const char *group, const char *name) {
    char path[2 * PATH_MAX], line[PATH_MAX], *rest;
    snprintf(path, sizeof path, "%s%s/%s", mount, group, name);
    if (!read_line(path, "", line))
        return UINT64_MAX;
    const uint64_t amount = strtoull(line, &rest, 10), period = strtoull(rest, NULL, 10);
    return rest == line ? UINT64_MAX : amount / MAX(period, 1);
}

struct cgroup_limits cgroup_limits_read(const char *membership, const char *mount) {
    static const char unified[] = "0::";
    struct cgroup_limits limits = {UINT64_MAX, UINT64_MAX};
    char line[PATH_MAX];
    if (!read_line(membership, unified, line))
        return limits;
    char *group = line + strlen(unified);
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        const uint64_t cpus = read_limit(mount, group, "cpu.max"),
                       fatal_bytes = read_limit(mount, group, "memory.max"),
                       throttled_bytes = read_limit(mount, group, "memory.high");
        limits.cpus = MIN(limits.cpus, MAX(cpus, 1));
        limits.memory_bytes = MIN(limits.memory_bytes, MIN(fatal_bytes, throttled_bytes));
    }
    return limits;
}

static struct cgroup_limits own_limits(void) {
    return cgroup_limits_read("/proc/self/cgroup", "/sys/fs/cgroup");
}

uint32_t machine_cpus(void) {
    cpu_set_t allowed; // too small only on a machine with over CPU_SETSIZE of them
    const uint64_t quota = own_limits().cpus, count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                                                          ? CPU_COUNT(&allowed)
                                                          : CPU_SETSIZE;
    return (uint32_t)MIN(count, quota);
}

// libuv knows the limit of a cgroup v1, and that of v2 only from version 1.45.
uint64_t machine_memory_bytes(void) {
    const uint64_t total = uv_get_total_memory(), v1 = uv_get_constrained_memory() ?: UINT64_MAX,
                   v2 = own_limits().memory_bytes;
    return MIN(total, MIN(v1, v2));
}
