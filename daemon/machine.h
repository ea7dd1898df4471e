// How much of the machine this process may use, within its affinity and its cgroups' limits.
#pragma once

#include <stdint.h>

// At least 1. A CPU quota is rounded down, since threads that wait for each other would use it up.
uint32_t machine_cpus(void);

uint64_t machine_memory_bytes(void);

// Each is UINT64_MAX where there is no limit.
struct cgroup_limits {
    uint64_t cpus, memory_bytes;
};

// The tightest limits of a cgroup v2 and those above it. `membership` is a file like /proc/self/cgroup, and
// `mount` the folder of the hierarchy.
struct cgroup_limits cgroup_limits_read(const char *membership, const char *mount);
