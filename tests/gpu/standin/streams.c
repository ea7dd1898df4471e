// A stream does nothing until the host waits for it, and then another stream works only as far as an
// event obliges it to. A missing wait therefore always reads stale data.
#include "tests/gpu/standin/internal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct CUstream_st {
    struct object object;
    struct task *first, *last;
    uint64_t added, done;
    bool has_had_kernels;
};

struct CUevent_st {
    struct object object;
    CUstream stream; // NULL if it has captured no work
    uint64_t count;
};

CUresult stream_add(CUstream stream, struct task task) {
    if (!object_is(stream, STREAM)) {
        free(task.invocation);
        return CUDA_ERROR_INVALID_HANDLE;
    }
    struct task *kept = memcpy(must_allocate(sizeof task), &task, sizeof task);
    *(stream->first ? &stream->last->next : &stream->first) = kept;
    stream->last = kept;
    stream->added++;
    stream->has_had_kernels |= task.kind == TASK_KERNEL;
    return CUDA_SUCCESS;
}

static void work_until(CUstream stream, uint64_t count);

static CUresult copy(const struct task *task, enum kind to, enum kind from) {
    if (!memory_holds(to, task->to, task->bytes) || !memory_holds(from, task->from, task->bytes))
        return CUDA_ERROR_ILLEGAL_ADDRESS;
    memcpy(task->to, task->from, task->bytes);
    return CUDA_SUCCESS;
}

static CUresult perform(const struct task *task) {
    switch (task->kind) {
    case TASK_KERNEL:
        return invocation_run(task->invocation);
    case TASK_FILL:
        if (!memory_holds(DEVICE_MEMORY, task->to, task->bytes))
            return CUDA_ERROR_ILLEGAL_ADDRESS;
        memset(task->to, task->value, task->bytes);
        break;
    case TASK_UPLOAD:
        return copy(task, DEVICE_MEMORY, PINNED_MEMORY);
    case TASK_DOWNLOAD:
        return copy(task, PINNED_MEMORY, DEVICE_MEMORY);
    case TASK_WAIT:
        work_until(task->awaited, task->awaited_count);
        break;
    case TASK_HOST:
        task->host_function(task->to);
        break;
    }
    return current->poison;
}

static void work_until(CUstream stream, uint64_t count) {
    while (stream->done < count) {
        struct task *task = stream->first;
        if (!current->poison)
            current->poison = perform(task);
        stream->first = task->next;
        stream->done++;
        free(task->invocation);
        free(task);
    }
}

static CUresult finish(CUstream stream) {
    if (!stream->first)
        return current->poison;
    memory_reveal();
    work_until(stream, stream->added);
    if (!memory_conceal()) {
        fputs("CUDA stand-in: a kernel wrote just outside an allocation\n", stderr);
        current->poison = CUDA_ERROR_ILLEGAL_ADDRESS;
    }
    return current->poison;
}

static CUresult finish_all(void) {
    for (struct object *object = objects; object; object = object->next)
        if (object->kind == STREAM && object->context == current)
            finish((CUstream)object);
    return current->poison;
}

static void log_wait(const char *awaited) {
    const char *path = getenv("SIMD_STANDIN_WAITS");
    if (!path)
        return;
    FILE *log = fopen(path, "a");
    if (!log)
        misuse("cannot write to %s", path);
    fprintf(log, "%s\n", awaited);
    fclose(log);
}

CUresult standin_cuCtxSynchronize(void) {
    CALL(NEEDS_CONTEXT);
    log_wait("context");
    return finish_all();
}

CUresult standin_cuStreamCreate(CUstream *stream, unsigned flags) {
    CALL(NEEDS_CONTEXT);
    if (flags != CU_STREAM_NON_BLOCKING)
        misuse("a blocking stream would wait on the default stream");
    *stream = object_create(STREAM, sizeof **stream);
    return CUDA_SUCCESS;
}

CUresult standin_cuStreamDestroy(CUstream stream) {
    CALL(NEEDS_CONTEXT);
    if (!object_is(stream, STREAM))
        misuse("cuStreamDestroy of what is not a stream");
    finish_all(); // since others may be waiting on it
    for (struct object *object = objects; object; object = object->next)
        if (object->kind == EVENT && ((CUevent)object)->stream == stream)
            ((CUevent)object)->stream = NULL;
    object_destroy(stream);
    return CUDA_SUCCESS;
}

CUresult standin_cuStreamSynchronize(CUstream stream) {
    CALL(NEEDS_CONTEXT);
    if (!object_is(stream, STREAM))
        return CUDA_ERROR_INVALID_HANDLE;
    log_wait(stream->has_had_kernels ? "kernels" : "copies");
    return finish(stream);
}

CUresult standin_cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
    CALL(NEEDS_CONTEXT);
    if (flags != 0 || !object_is(event, EVENT))
        return flags ? CUDA_ERROR_INVALID_VALUE : CUDA_ERROR_INVALID_HANDLE;
    if (!event->stream)
        return CUDA_SUCCESS;
    return stream_add(
        stream, (struct task){.kind = TASK_WAIT, .awaited = event->stream, .awaited_count = event->count});
}

CUresult standin_cuLaunchHostFunc(CUstream stream, CUhostFn function, void *argument) {
    CALL(NEEDS_CONTEXT);
    return stream_add(stream, (struct task){.kind = TASK_HOST, .host_function = function, .to = argument});
}

CUresult standin_cuEventCreate(CUevent *event, unsigned flags) {
    CALL(NEEDS_CONTEXT);
    if (flags & ~(unsigned)(CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING))
        return CUDA_ERROR_INVALID_VALUE;
    *event = object_create(EVENT, sizeof **event);
    return CUDA_SUCCESS;
}

CUresult standin_cuEventDestroy(CUevent event) {
    CALL(NEEDS_CONTEXT);
    if (!object_is(event, EVENT))
        misuse("cuEventDestroy of what is not an event");
    object_destroy(event);
    return CUDA_SUCCESS;
}

CUresult standin_cuEventRecord(CUevent event, CUstream stream) {
    CALL(NEEDS_CONTEXT);
    if (!object_is(event, EVENT) || !object_is(stream, STREAM))
        return CUDA_ERROR_INVALID_HANDLE;
    event->stream = stream;
    event->count = stream->added;
    return CUDA_SUCCESS;
}
