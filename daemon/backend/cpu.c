#include "daemon/backend/cpu.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

// How many passes are still queued after one that workers can share. It is more than a substep of cloth has.
enum { PASSES_BETWEEN_SHARES = 100 };

struct cpu_device {
    struct device device;
    cpu_kernel *const *kernels;
    uint32_t passes_to_queue; // see cpu_run_at_once()
};

static void cpu_close(struct device *device) {
    if (device->pool)
        pool_count_user(device->pool, false);
    free(device);
}

static void *cpu_allocate(struct device *device, size_t bytes) {
    (void)device;
    void *memory;
    if (posix_memalign(&memory, bytes >= HUGE_PAGE ? HUGE_PAGE : CACHE_LINE, bytes) != 0)
        return NULL;
    if (bytes >= HUGE_PAGE) // stencils over large grids otherwise miss the TLB on every row
        madvise(memory, bytes / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return memset(memory, 0, bytes);
}

static void cpu_release(struct device *device, void *memory) {
    (void)device;
    free(memory);
}

static void cpu_copy(struct device *device, void *to, const void *from, size_t bytes) {
    (void)device;
    memcpy(to, from, bytes);
}

static void cpu_run(struct device *device, const struct pass *passes, uint32_t count) {
    const struct cpu_device *cpu = (struct cpu_device *)device;
    pool_run(device->pool, cpu->kernels, passes, count);
}

// Queueing a pass can cost more than running it. It pays only where tiles stay in the cache from one pass to
// the next, or where it keeps workers in their job until the next pass that they can share.
static bool cpu_run_at_once(struct device *device, const struct pass *pass) {
    struct cpu_device *cpu = (struct cpu_device *)device;
    if (pool_may_share(pass) && pool_has_spare_thread(device->pool))
        cpu->passes_to_queue = PASSES_BETWEEN_SHARES;
    if (cpu->passes_to_queue > 0) {
        cpu->passes_to_queue--;
        return false;
    }
    if (pass->tiles.count > 1)
        return false;
    device_flush(device);
    if (!device->is_abandoned)
        pool_run_alone(cpu->kernels, pass);
    return true;
}

static bool cpu_wait(struct device *device, struct error *error) {
    (void)device, (void)error;
    return true;
}

static const struct device_type cpu_type = {
    .name = "cpu",
    .is_host = true,
    .close = cpu_close,
    .allocate = cpu_allocate,
    .release = cpu_release,
    .upload = cpu_copy,
    .download = cpu_copy,
    .run = cpu_run,
    .run_at_once = cpu_run_at_once,
    .wait = cpu_wait,
};

struct device *cpu_open(struct pool *pool, cpu_kernel *const *kernels) {
    struct cpu_device *cpu = calloc(1, sizeof *cpu);
    if (!cpu)
        return NULL;
    cpu->device.type = &cpu_type;
    cpu->device.pool = pool;
    cpu->kernels = kernels;
    if (pool)
        pool_count_user(pool, true);
    return &cpu->device;
}

const struct cpu_width *cpu_choose_width(const char *cap, struct error *error) {
#ifdef __x86_64__
    static const struct cpu_width widths[] = {
        {"baseline", cpu_kernels_baseline}, {"avx2", cpu_kernels_avx2}, {"avx512", cpu_kernels_avx512}};
    const bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq");
    const int widest = has_avx512 ? 2 : __builtin_cpu_supports("avx2") ? 1 : 0;
#else
    static const struct cpu_width widths[] = {
        {"baseline", cpu_kernels_baseline}, {"avx2", NULL}, {"avx512", NULL}};
    const int widest = 0;
#endif
    if (!cap || !*cap)
        return &widths[widest];
    for (int k = 0; k < 3; k++)
        if (strcmp(cap, widths[k].name) == 0)
            return &widths[k < widest ? k : widest];
    error_set(error, ERROR_INVALID, "SIMD_CPU is \"%s\"; it must be baseline, avx2 or avx512", cap);
    return NULL;
}
