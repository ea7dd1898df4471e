// What the stand-in's files share. One lock covers all of it.
#pragma once

#include "kernels/launch.h"
#include "tests/gpu/standin/standin.h"

#include <cudaTypedefs.h>

// X(name, the version that brought this form of it, the version that brought the next, or 0)
#define STANDIN_FUNCTIONS(X)                        \
    X(cuInit, 2000, 0)                              \
    X(cuGetErrorString, 6000, 0)                    \
    X(cuDriverGetVersion, 2020, 0)                  \
    X(cuDeviceGet, 2000, 0)                         \
    X(cuDeviceGetAttribute, 2000, 0)                \
    X(cuDeviceGetCount, 2000, 0)                    \
    X(cuDeviceGetName, 2000, 0)                     \
    X(cuDevicePrimaryCtxRelease, 11000, 0)          \
    X(cuDevicePrimaryCtxRetain, 7000, 0)            \
    X(cuCtxSetCurrent, 4000, 0)                     \
    X(cuCtxSynchronize, 2000, 13000)                \
    X(cuEventCreate, 2000, 0)                       \
    X(cuEventDestroy, 4000, 0)                      \
    X(cuEventRecord, 2000, 0)                       \
    X(cuGraphAddKernelNode, 10000, 12000)           \
    X(cuGraphCreate, 10000, 0)                      \
    X(cuGraphDestroy, 10000, 0)                     \
    X(cuGraphExecDestroy, 10000, 0)                 \
    X(cuGraphExecKernelNodeSetParams, 10010, 12000) \
    X(cuGraphInstantiateWithFlags, 11040, 0)        \
    X(cuGraphLaunch, 10000, 0)                      \
    X(cuLaunchHostFunc, 10000, 0)                   \
    X(cuLaunchKernel, 4000, 0)                      \
    X(cuMemAlloc, 3020, 0)                          \
    X(cuMemFree, 3020, 0)                           \
    X(cuMemFreeHost, 2000, 0)                       \
    X(cuMemGetInfo, 3020, 0)                        \
    X(cuMemHostAlloc, 2020, 0)                      \
    X(cuMemcpyDtoHAsync, 3020, 0)                   \
    X(cuMemcpyHtoDAsync, 3020, 0)                   \
    X(cuMemsetD8Async, 3020, 0)                     \
    X(cuModuleGetFunction, 2000, 0)                 \
    X(cuModuleLoadData, 2000, 0)                    \
    X(cuModuleUnload, 2000, 0)                      \
    X(cuStreamCreate, 2000, 0)                      \
    X(cuStreamDestroy, 4000, 0)                     \
    X(cuStreamSynchronize, 2000, 0)                 \
    X(cuStreamWaitEvent, 3020, 0)

// Each is declared from the toolkit's own typedef, so a definition that differs does not compile.
#define DECLARE(name, since, until) __typeof__(*(PFN_##name##_v##since)0) standin_##name;
STANDIN_FUNCTIONS(DECLARE)
#undef DECLARE

struct CUctx_st {
    int retained;
    CUresult poison;
    size_t allocated_bytes;
};

enum kind { DEVICE_MEMORY, PINNED_MEMORY, STREAM, EVENT, GRAPH, EXECUTABLE, MODULE };

// The first member of all that the stand-in hands out.
struct object {
    struct object *next;
    enum kind kind;
    CUcontext context;
};

extern struct object *objects;
extern _Thread_local CUcontext current;

// Zeroed, and in the current context.
void *object_create(enum kind kind, size_t bytes);
void object_destroy(void *object);

// Whether a handle is a live one of that kind in the current context.
bool object_is(const void *handle, enum kind kind);

// Aborts with a message.
__attribute__((noreturn, format(printf, 1, 2))) void misuse(const char *format, ...);

// Aborts if there is no memory.
void *must_allocate(size_t bytes);

long setting(const char *name, long otherwise);

// Begins each function: holds the lock until it returns, and fails as the driver or a test would have it.
enum need { NEEDS_NOTHING, NEEDS_INIT, NEEDS_CONTEXT };
CUresult call_begin(const char *function, enum need need);
void call_end(const CUresult *entry);
#define CALL(need)                                                                        \
    __attribute__((cleanup(call_end))) const CUresult entry = call_begin(__func__, need); \
    if (entry != CUDA_SUCCESS)                                                            \
    return entry

// Whether the bytes lie in one live allocation of that kind.
bool memory_holds(enum kind kind, const void *start, size_t bytes);
bool memory_is_the_hosts(uint64_t address);

// Puts the context's device memory within reach, or takes it away again. Concealing is false if something
// has written just outside an allocation.
void memory_reveal(void);
bool memory_conceal(void);

// A kernel with its parameters, as one block that may be copied.
struct invocation {
    size_t bytes; // of this, with its arguments
    CUfunction function;
    struct extent grid, block;
    struct launch launch;
    _Alignas(16) unsigned char args[];
};

// Checks a launch as the driver does, and copies its parameters.
CUresult invocation_create(const CUDA_KERNEL_NODE_PARAMS_v1 *shape, struct invocation **invocation);
struct invocation *invocation_copy(const struct invocation *invocation);
CUresult invocation_run(struct invocation *invocation);

// One piece of a stream's work.
struct task {
    struct task *next;
    enum { TASK_KERNEL, TASK_FILL, TASK_UPLOAD, TASK_DOWNLOAD, TASK_WAIT, TASK_HOST } kind;
    struct invocation *invocation; // owned
    void *to;
    const void *from;
    size_t bytes;
    unsigned char value;
    CUstream awaited;
    uint64_t awaited_count;
    CUhostFn host_function; // called with `to`
};

CUresult stream_add(CUstream stream, struct task task);
