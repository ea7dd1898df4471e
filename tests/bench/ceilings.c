// What two threads can do on this machine with none of simd's code in the way. It prints a line for each
// figure: its name, and its value in the unit that ends the name.
#include "tests/bench/clock.h"

#include <err.h>
#include <linux/futex.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#if defined(__AVX512F__)
typedef float vector __attribute__((vector_size(64)));
#elif defined(__AVX__)
typedef float vector __attribute__((vector_size(32)));
#else
typedef float vector __attribute__((vector_size(16)));
#endif

enum {
    THREADS = 2,
    TRIES = 7,
    MEMORY_BYTES = 512 << 20, // for each thread, like the next
    CACHE_BYTES = 256 << 10,
    CHAINS = 14, // of operations that do not wait for one another; they fit in 16 registers
    ROUNDS = 1 << 22,
    BARRIERS = 20000,
    EXCHANGES = 500,
};

typedef void work(int thread);

static vector *arrays[THREADS];
static struct { _Alignas(128) atomic_uint count; } arrivals[THREADS];
static int sockets[THREADS];
static double samples_ns[EXCHANGES];
static _Atomic double woken_at_ns;
static atomic_uint wake_ups;

// Reads and writes MEMORY_BYTES in all, going round and round the first `bytes`.
static void stream(vector *array, size_t bytes) {
    for (size_t done = 0; done < MEMORY_BYTES; done += bytes) {
#pragma GCC unroll 8
        for (size_t k = 0; k < bytes / sizeof *array; k++)
            array[k] += 1;
        __asm__ volatile("" ::: "memory");
    }
}

static void stream_memory(int thread) {
    stream(arrays[thread], MEMORY_BYTES);
}

static void stream_cache(int thread) {
    stream(arrays[thread], CACHE_BYTES);
}

// As many additions as multiplications, and none fused, as in the kernels.
static void calculate(int thread) {
    vector chains[CHAINS];
    memcpy(chains, arrays[thread], sizeof chains);
    for (int round = 0; round < ROUNDS; round++) {
#pragma GCC unroll 14
        for (int k = 0; k < CHAINS; k++)
            chains[k] = chains[k] * 0.999f + 0.5f;
    }
    memcpy(arrays[thread], chains, sizeof chains);
}

static void meet(int thread) {
    for (int k = 0; k < BARRIERS; k++) {
        const unsigned count = ++arrivals[thread].count;
        for (unsigned spins = 0; arrivals[1 - thread].count < count; spins++)
            if (spins > 10000)
                sched_yield();
    }
}

static void exchange(int thread) {
    char byte = 0;
    for (int k = 0; k < EXCHANGES; k++) {
        const double start_ns = now_ns();
        if ((thread == 0 && write(sockets[0], &byte, 1) != 1) || read(sockets[thread], &byte, 1) != 1 ||
            (thread == 1 && write(sockets[1], &byte, 1) != 1))
            err(1, "cannot exchange a byte");
        if (thread == 0)
            samples_ns[k] = now_ns() - start_ns;
    }
}

static void wake(int thread) {
    for (unsigned k = 0, first = wake_ups / EXCHANGES * EXCHANGES; k < EXCHANGES; k++) {
        if (thread == 0) {
            usleep(1000);
            woken_at_ns = now_ns();
            wake_ups++;
            syscall(SYS_futex, &wake_ups, FUTEX_WAKE, 1, NULL, NULL, 0);
        } else {
            while (wake_ups == first + k)
                syscall(SYS_futex, &wake_ups, FUTEX_WAIT, first + k, NULL, NULL, 0);
            samples_ns[k] = now_ns() - woken_at_ns;
        }
    }
}

static void *second_thread(void *task) {
    (*(work **)task)(1);
    return NULL;
}

static double run_ns(work *task) {
    const double start_ns = now_ns();
    pthread_t other;
    if (pthread_create(&other, NULL, second_thread, (void *)&task) != 0)
        errx(1, "cannot start a thread");
    task(0);
    pthread_join(other, NULL);
    return now_ns() - start_ns;
}

static double best_ns(work *task) {
    double best = INFINITY;
    for (int k = 0; k < TRIES; k++) {
        const double ns = run_ns(task);
        best = ns < best ? ns : best;
    }
    return best;
}

static double median_us(work *task) {
    run_ns(task);
    return percentile(samples_ns, EXCHANGES, 50) / 1000;
}

int main(void) {
    for (int thread = 0; thread < THREADS; thread++) {
        arrays[thread] = mmap(NULL, MEMORY_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (arrays[thread] == MAP_FAILED)
            err(1, "cannot map %d bytes", MEMORY_BYTES);
        madvise(arrays[thread], MEMORY_BYTES, MADV_HUGEPAGE);
    }
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) != 0)
        err(1, "cannot make a socket");
    const double bytes = 2.0 * THREADS * MEMORY_BYTES;
    const double operations = 2.0 * THREADS * ROUNDS * CHAINS * sizeof(vector) / sizeof(float);
    printf("memory_bytes_per_ns %g\n", bytes / best_ns(stream_memory));
    printf("cache_bytes_per_ns %g\n", bytes / best_ns(stream_cache));
    printf("operations_per_ns %g\n", operations / best_ns(calculate));
    printf("barrier_ns %g\n", best_ns(meet) / BARRIERS);
    printf("exchange_us %g\n", median_us(exchange));
    printf("wake_us %g\n", median_us(wake));
    return 0;
}
