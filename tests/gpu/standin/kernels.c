// Modules, and the running of kernels: blocks in a shuffled order, and the threads of each likewise.
#include "daemon/backend/processor.h"
#include "kernels/list.h"
#include "tests/gpu/standin/internal.h"

#include <fenv.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FATBIN_MAGIC = (int)0xba55ed50, MAX_GRID_HEIGHT = 65535, MAX_BLOCK_DEPTH = 64 };

struct kernel {
    const char *name;
    void (*function)(const void *args, struct item item);
    size_t args_bytes, compiled_bytes; // these differ only in a kernel that a test has replaced
};

#define THREAD(name)                                                \
    static void thread_##name(const void *args, struct item item) { \
        name(args, item);                                           \
    }
KERNELS(THREAD, THREAD)

#define DESCRIBE(name) {#name, thread_##name, sizeof(struct name##_args), sizeof(struct name##_args)},
static struct kernel kernels[] = {KERNELS(DESCRIBE, DESCRIBE){0}};

struct CUfunc_st {
    const struct kernel *kernel;
};

struct CUmod_st {
    struct object object;
    const char *image;
    size_t image_bytes;
    struct CUfunc_st functions[KERNEL_COUNT + 1];
};

void standin_replace_kernel(uint32_t kernel, void (*function)(const void *args, struct item item),
                            size_t args_bytes) {
    kernels[kernel].function = function;
    kernels[kernel].args_bytes = args_bytes;
}

CUresult standin_cuModuleLoadData(CUmodule *module, const void *image) {
    CALL(NEEDS_CONTEXT);
    const struct {
        int32_t magic;
        uint16_t version, header_bytes;
        uint64_t bytes;
    } *header = image;
    if ((uintptr_t)image % 8 != 0 || header->magic != FATBIN_MAGIC)
        return CUDA_ERROR_INVALID_IMAGE;
    *module = object_create(MODULE, sizeof **module);
    (*module)->image = image;
    (*module)->image_bytes = header->header_bytes + header->bytes;
    return CUDA_SUCCESS;
}

CUresult standin_cuModuleUnload(CUmodule module) {
    CALL(NEEDS_CONTEXT);
    if (!object_is(module, MODULE))
        misuse("cuModuleUnload of what is not a module");
    object_destroy(module);
    return CUDA_SUCCESS;
}

// The size that the module's PTX declares for a parameter, or 0.
static size_t parameter_bytes(CUmodule module, const char *entry, int index) {
    char declaration[128];
    const size_t length = (size_t)snprintf(declaration, sizeof declaration, " %s_param_%d[", entry, index);
    const char *found = memmem(module->image, module->image_bytes, declaration, length);
    return found ? strtoul(found + length, NULL, 10) : 0;
}

CUresult standin_cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    CALL(NEEDS_CONTEXT);
    if (!object_is(module, MODULE))
        return CUDA_ERROR_INVALID_HANDLE;
    if (!parameter_bytes(module, name, 0))
        return CUDA_ERROR_NOT_FOUND;
    const struct kernel *kernel = kernels;
    while (kernel->name && strcmp(kernel->name, name + strlen("simd_")) != 0)
        kernel++;
    if (parameter_bytes(module, name, 0) != kernel->compiled_bytes ||
        parameter_bytes(module, name, 1) != sizeof(struct launch))
        misuse("%s has other parameters in the PTX than here; are both from the same source?", name);
    *function = &module->functions[kernel - kernels];
    (*function)->kernel = kernel;
    return CUDA_SUCCESS;
}

static bool is_loaded(CUfunction function) {
    for (struct object *object = objects; object; object = object->next)
        if (object->kind == MODULE && object->context == current &&
            function >= ((CUmodule)object)->functions &&
            function < ((CUmodule)object)->functions + KERNEL_COUNT)
            return true;
    return false;
}

static uint64_t volume(struct extent extent) {
    return (uint64_t)extent.x * extent.y * extent.z;
}

CUresult invocation_create(const CUDA_KERNEL_NODE_PARAMS_v1 *shape, struct invocation **invocation) {
    const struct extent grid = {shape->gridDimX, shape->gridDimY, shape->gridDimZ},
                        block = {shape->blockDimX, shape->blockDimY, shape->blockDimZ};
    if (!is_loaded(shape->func))
        return CUDA_ERROR_INVALID_HANDLE;
    if (volume(grid) == 0 || grid.x > INT32_MAX || grid.y > MAX_GRID_HEIGHT || grid.z > MAX_GRID_HEIGHT ||
        volume(block) == 0 || volume(block) > BLOCK_THREADS || block.z > MAX_BLOCK_DEPTH ||
        shape->sharedMemBytes || shape->extra || !shape->kernelParams)
        return CUDA_ERROR_INVALID_VALUE;
    const size_t args_bytes = shape->func->kernel->args_bytes, bytes = sizeof **invocation + args_bytes;
    *invocation = must_allocate(bytes);
    **invocation =
        (struct invocation){bytes, shape->func, grid, block, *(struct launch *)shape->kernelParams[1]};
    memcpy((*invocation)->args, shape->kernelParams[0], args_bytes);
    return CUDA_SUCCESS;
}

struct invocation *invocation_copy(const struct invocation *invocation) {
    return memcpy(must_allocate(invocation->bytes), invocation, invocation->bytes);
}

CUresult standin_cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                                CUstream stream, void **parameters, void **extra) {
    CALL(NEEDS_CONTEXT);
    const CUDA_KERNEL_NODE_PARAMS_v1 shape = {function, grid_x,  grid_y,       grid_z,     block_x,
                                              block_y,  block_z, shared_bytes, parameters, extra};
    struct task task = {.kind = TASK_KERNEL};
    const CUresult result = invocation_create(&shape, &task.invocation);
    return result == CUDA_SUCCESS ? stream_add(stream, task) : result;
}

// Visits each of `count` places once: from a random one, by a random stride that shares no factor with it.
struct shuffle {
    uint64_t count, place, stride;
};

static struct shuffle shuffle_of(uint64_t count) {
    static unsigned seed = 1;
    struct shuffle shuffle = {count, (uint64_t)rand_r(&seed) % count, (uint64_t)rand_r(&seed) % count};
    for (;; shuffle.stride++) {
        uint64_t divisor = count;
        for (uint64_t rest = shuffle.stride, next; rest; divisor = rest, rest = next)
            next = divisor % rest;
        if (divisor == 1)
            return shuffle;
    }
}

static struct extent shuffle_next(struct shuffle *shuffle, struct extent extent) {
    const uint64_t place = shuffle->place = (shuffle->place + shuffle->stride) % shuffle->count;
    return (struct extent){(uint32_t)(place % extent.x), (uint32_t)(place / extent.x % extent.y),
                           (uint32_t)(place / extent.x / extent.y)};
}

static void run_threads(const struct invocation *invocation) {
    struct shuffle blocks = shuffle_of(volume(invocation->grid)),
                   order = shuffle_of(volume(invocation->block));
    struct extent threads[BLOCK_THREADS];
    for (uint64_t k = 0; k < order.count; k++)
        threads[k] = shuffle_next(&order, invocation->block);
    for (uint64_t done = 0; done < blocks.count; done++) {
        const struct extent block = shuffle_next(&blocks, invocation->grid);
        struct item item;
        for (uint64_t k = 0; k < order.count; k++)
            if (launch_item(invocation->launch, block, invocation->block, threads[k], &item))
                invocation->function->kernel->function(invocation->args, item);
    }
}

// The build makes a misaligned access trap.
static const int fault_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP};
enum { FAULT_SIGNALS = sizeof fault_signals / sizeof *fault_signals };
static _Thread_local sigjmp_buf *escape;

static void on_fault(int number) {
    if (escape)
        siglongjmp(*escape, number);
    signal(number, SIG_DFL); // another thread's own crash, which happens again on return
}

static CUresult run_guarded(const struct invocation *invocation) {
    sigjmp_buf here;
    CUresult result = CUDA_SUCCESS;
    switch (sigsetjmp(here, 0)) {
    case 0:
        escape = &here;
        run_threads(invocation);
        result = CUDA_SUCCESS;
        break;
    case SIGSEGV:
    case SIGBUS:
        result = CUDA_ERROR_ILLEGAL_ADDRESS;
        break;
    default:
        result = CUDA_ERROR_MISALIGNED_ADDRESS;
    }
    escape = NULL;
    return result;
}

static CUresult run_as_a_gpu(const struct invocation *invocation) {
    const struct sigaction catching = {.sa_handler = on_fault, .sa_flags = SA_NODEFER};
    struct sigaction before[FAULT_SIGNALS];
    for (int k = 0; k < FAULT_SIGNALS; k++)
        sigaction(fault_signals[k], &catching, &before[k]);
    const uint64_t mode = float_mode();
    set_float_mode(mode | FLUSH_DENORMALS);
    const char *misrounded = getenv("SIMD_STANDIN_MISROUND");
    if (misrounded && strcmp(misrounded, invocation->function->kernel->name) == 0)
        fesetround(FE_TOWARDZERO);
    const CUresult result = run_guarded(invocation);
    fesetround(FE_TONEAREST);
    set_float_mode(mode);
    for (int k = 0; k < FAULT_SIGNALS; k++)
        sigaction(fault_signals[k], &before[k], NULL);
    return result;
}

// A GPU cannot follow a pointer to the host, so each argument that looks like one is bent out of the
// address space. Padding may look like one too, and comes to no harm.
CUresult invocation_run(struct invocation *invocation) {
    const struct kernel *kernel = invocation->function->kernel;
    for (size_t offset = 0; offset + sizeof(uint64_t) <= kernel->args_bytes; offset += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, invocation->args + offset, sizeof word);
        word |= (uint64_t)memory_is_the_hosts(word) << 54;
        memcpy(invocation->args + offset, &word, sizeof word);
    }
    const CUresult result = run_as_a_gpu(invocation);
    if (result != CUDA_SUCCESS)
        fprintf(stderr, "CUDA stand-in: %s touched memory that is not the device's, or misaligned\n",
                kernel->name);
    return result;
}
