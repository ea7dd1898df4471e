// Preloaded, it counts a process's allocations, those inside libc and other libraries too. The count is a
// uint64 in the file that SIMD_TALLY names.
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): glibc's own names for them
void *__libc_malloc(size_t bytes);
void *__libc_calloc(size_t count, size_t bytes);
void *__libc_realloc(void *old, size_t bytes);
void *__libc_memalign(size_t alignment, size_t bytes);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static _Atomic uint64_t *tally;

__attribute__((constructor)) static void map_tally(void) {
    const char *path = getenv("SIMD_TALLY");
    const int file = path ? open(path, O_RDWR) : -1;
    tally = mmap(NULL, sizeof *tally, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (file < 0 || tally == MAP_FAILED)
        abort();
    close(file);
}

static void *counted(void *memory) {
    if (tally)
        ++*tally;
    return memory;
}

void *malloc(size_t bytes) {
    return counted(__libc_malloc(bytes));
}

void *calloc(size_t count, size_t bytes) {
    return counted(__libc_calloc(count, bytes));
}

void *realloc(void *old, size_t bytes) {
    return counted(__libc_realloc(old, bytes));
}

void *aligned_alloc(size_t alignment, size_t bytes) {
    return counted(__libc_memalign(alignment, bytes));
}

int posix_memalign(void **memory, size_t alignment, size_t bytes) {
    *memory = counted(__libc_memalign(alignment, bytes));
    return *memory ? 0 : ENOMEM;
}
