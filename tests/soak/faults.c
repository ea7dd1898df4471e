// Turns the daemon into simd_faulty, which goes wrong on demand. The linker routes calls through here.
//
//     SIMD_FAULT_COUNTER=FILE  holds an int64. Each allocation takes 1 off, and the one that reaches 0 fails.
//     SIMD_FAULT_GRAVITY=X     a step crashes if the first component of gravity is X.
//     SIMD_FAULT_STALL=FILE    holds an int64. Each point at which a step yields takes 1 off. The one that
//                              takes it to 0 waits until it is changed, and the clock then jumps a second.
//     SIMD_FAULT_NO_WORK=1     steps count as no work, however long they take, so they bring no checkpoint.
//     SIMD_FAULT_NO_TIME=1     the worlds' clock stands still, so no request becomes overdue.
#include "daemon/backend/device.h"
#include "daemon/solvers/solvers.h"
#include "daemon/world/storage/checkpointer.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static _Atomic int64_t *countdown, *stall_countdown;
static _Atomic uint64_t skipped_ns;
static _Thread_local bool is_stepping;
static _Thread_local struct yield worlds_yield;
static double fatal_gravity = NAN;
static bool ignores_work, stops_clock;

static _Atomic int64_t *map_counter(const char *path) {
    if (!path)
        return NULL;
    const int file = open(path, O_RDWR);
    _Atomic int64_t *counter = mmap(NULL, sizeof *counter, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    return counter;
}

__attribute__((constructor)) static void read_environment(void) {
    const char *gravity = getenv("SIMD_FAULT_GRAVITY");
    if (gravity)
        fatal_gravity = strtod(gravity, NULL);
    ignores_work = getenv("SIMD_FAULT_NO_WORK") != NULL;
    stops_clock = getenv("SIMD_FAULT_NO_TIME") != NULL;
    stall_countdown = map_counter(getenv("SIMD_FAULT_STALL"));
    countdown = map_counter(getenv("SIMD_FAULT_COUNTER"));
}

static void stall_if_due(void) {
    if (!stall_countdown || !is_stepping || --*stall_countdown != 0)
        return;
    while (*stall_countdown == 0)
        usleep(1000);
    skipped_ns += 1000000000;
}

static bool stall_and_yield(void *context) {
    (void)context;
    stall_if_due();
    return !worlds_yield.attend || worlds_yield.attend(worlds_yield.context);
}

static void forget_work(struct checkpointer *checkpointer) {
    if (ignores_work)
        checkpointer->work_ns = 0;
}

static bool end_step(bool has_stepped) {
    is_stepping = false;
    return has_stepped;
}

static bool must_fail(void) {
    const bool fails = countdown && --*countdown == 0;
    if (fails)
        errno = ENOMEM;
    return fails;
}

#define WRAP(result, name, parameters, body) \
    result __real_##name parameters;         \
    result __wrap_##name parameters;         \
    result __wrap_##name parameters {        \
        return body;                         \
    }
#define WRAP_ALLOCATOR(name, parameters, arguments) \
    WRAP(void *, name, parameters, must_fail() ? NULL : __real_##name arguments)

// clang-format off
WRAP_ALLOCATOR(malloc, (size_t bytes), (bytes))
WRAP_ALLOCATOR(calloc, (size_t count, size_t bytes), (count, bytes))
WRAP_ALLOCATOR(realloc, (void *old, size_t bytes), (old, bytes))
WRAP_ALLOCATOR(reallocarray, (void *old, size_t count, size_t bytes), (old, count, bytes))
WRAP_ALLOCATOR(aligned_alloc, (size_t alignment, size_t bytes), (alignment, bytes))
WRAP_ALLOCATOR(XXH3_createState, (void), ())
WRAP(void *, mmap, (void *place, size_t bytes, int protection, int flags, int file, off_t offset),
     must_fail() ? MAP_FAILED : __real_mmap(place, bytes, protection, flags, file, offset))
WRAP(bool, solvers_step, (struct solvers *solvers, const struct scene *scene, uint64_t step, struct allowance allowance,
                          struct error *error),
     scene->gravity[0] == fatal_gravity ? (abort(), false)
         : end_step((is_stepping = true) && __real_solvers_step(solvers, scene, step, allowance, error)))
WRAP(void, device_begin_yielding, (struct device *device, struct yield yield),
     (worlds_yield = yield, __real_device_begin_yielding(device, (struct yield){stall_and_yield, NULL})))
WRAP(bool, checkpointer_tend, (struct checkpointer *checkpointer, struct world *world, uint64_t now_ns),
     (forget_work(checkpointer), __real_checkpointer_tend(checkpointer, world, now_ns)))
WRAP(uint64_t, clock_now_ns, (void), stops_clock ? 1 : __real_clock_now_ns() + skipped_ns)
// clang-format on
