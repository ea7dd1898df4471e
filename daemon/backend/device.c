#include "daemon/backend/device.h"

#include "daemon/backend/pool.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

// The most work, in ns of one CPU core, that goes by without a yield. A GPU is about 100 times as fast.
static const float cpu_slice_ns = 3e7f, gpu_slice_ns = 4e9f;

void device_close(struct device *device) {
    if (device)
        device->type->close(device);
}

void *device_allocate(struct device *device, size_t bytes) {
    return device->type->allocate(device, bytes ? bytes : 1);
}

void *device_clone(struct device *device, const void *from, size_t bytes) {
    void *memory = device_allocate(device, bytes);
    if (memory)
        device_upload(device, memory, from, bytes);
    return memory;
}

void device_release(struct device *device, void *memory) {
    if (!memory)
        return;
    device_flush(device);
    device->type->release(device, memory);
}

void device_upload(struct device *device, void *to, const void *from, size_t bytes) {
    if (bytes == 0)
        return;
    device_flush(device);
    device->type->upload(device, to, from, bytes);
}

void device_download(struct device *device, void *to, const void *from, size_t bytes) {
    if (bytes == 0)
        return;
    device_flush(device);
    device->type->download(device, to, from, bytes);
}

void *device_map(struct device *device, void *memory, size_t bytes, struct error *error) {
    if (device->type->is_host)
        return device_wait(device, error) ? memory : NULL;
    void *copy;
    if (posix_memalign(&copy, DEVICE_ALIGNMENT, bytes ? bytes : 1) != 0) {
        error_set(error, ERROR_LIMIT, "out of memory");
        return NULL;
    }
    device_download(device, copy, memory, bytes);
    if (device_wait(device, error))
        return copy;
    free(copy);
    return NULL;
}

void device_unmap(struct device *device, void *memory, void *mapped, size_t bytes) {
    if (!mapped || mapped == memory)
        return;
    device_upload(device, memory, mapped, bytes);
    free(mapped);
}

// Copies only if the bytes differ. One step's passes are mostly the last one's, and memory that is not
// written stays in the caches of all the threads.
static inline __attribute__((always_inline)) void renew(void *kept, const void *wanted, size_t bytes) {
    if (memcmp(kept, wanted, bytes) != 0)
        memcpy(kept, wanted, bytes);
}

static void end_slice(struct device *device) {
    device_flush(device);
    if (!device->type->is_host)
        device->type->catch_up(device);
    device->pending_ns = 0;
}

// Estimates of cost can be far too low, so a slice also ends after this many passes that ran at once.
enum { SLICE_PASSES = 256 };

static void count_towards_yield(struct device *device, float ns) {
    device->pending_ns += ns + cpu_slice_ns / SLICE_PASSES;
    if (device->pending_ns > cpu_slice_ns) {
        device->pending_ns = 0;
        device_yield(device);
    }
}

static void enqueue(struct device *device, struct pass pass, float ns) {
    assert(pass.args_bytes <= QUEUE_ARGS_BYTES);
    if (device->loop_depth == 0 && device->pending_ns > (device->type->is_host ? cpu_slice_ns : gpu_slice_ns))
        end_slice(device);
    if (device->pass_count == QUEUE_PASSES || device->args_bytes + pass.args_bytes > QUEUE_ARGS_BYTES)
        device_flush(device);
    void *kept = device->args + device->args_bytes;
    renew(kept, pass.args, pass.args_bytes);
    pass.args = kept;
    renew(&device->passes[device->pass_count++], &pass, sizeof pass);
    device->args_bytes += (pass.args_bytes + 15) / 16 * 16;
    device->pending_ns += ns;
}

static inline void submit(struct device *device, const struct pass *pass, float ns) {
    if (pass->range.x <= 0 || pass->range.y <= 0 || pass->range.z <= 0)
        return;
    if (device->type->run_at_once && device->type->run_at_once(device, pass))
        count_towards_yield(device, ns);
    else
        enqueue(device, *pass, ns);
}

void device_queue(struct device *device, uint32_t kernel, struct range range, const void *args,
                  size_t bytes) {
    submit(device, &(struct pass){kernel, (uint32_t)bytes, range, .args = args}, range_ns(range));
}

void device_queue_list(struct device *device, uint32_t kernel, struct list_range list, const void *args,
                       size_t bytes) {
    assert(list.capacity % MAX_LANES == 0);
    if (device_list_is_empty(device, list.count))
        return;
    // The pool never shares out a pass that costs nothing.
    const struct range range = {(int32_t)list.capacity, 1, 1,
                                list.scatters ? 0 : list.expected_ns / (float)list.capacity};
    submit(device, &(struct pass){kernel, (uint32_t)bytes, range, .args = args, .count = list.count},
           list.expected_ns);
}

void device_queue_tiles(struct device *device, uint32_t kernel, struct tiles tiles, float item_ns,
                        const void *args, size_t bytes) {
    assert(tiles.count == 1 || device->type->is_host);
    const uint32_t span = tiles.bounds[(tiles.count - 1) * tiles.stride + 1] - tiles.bounds[0];
    const struct range range = {(int32_t)span, 1, 1,
                                span > tiles.items ? item_ns * (float)tiles.items / (float)span : item_ns};
    submit(device,
           &(struct pass){kernel, (uint32_t)bytes, range, tiles.count > 1 ? tiles : (struct tiles){0},
                          .args = args},
           range_ns(range));
}

// Loops seldom come near their longest, so each counts as a part of that. A launch of many loops that all do
// can then take about this many slices.
enum { MOST_LAUNCH_SLICES = 4 };

void device_loop(struct device *device, const uint32_t *while_set, float most_ns,
                 void (*queue_turn)(void *context), void *context) {
    assert(device->loop_depth < MOST_LOOP_DEPTH);
    device_flush(device);
    if (!device->is_abandoned && (device->loop_depth > 0 || most_ns <= gpu_slice_ns) &&
        device->type->begin_loop && device->type->begin_loop(device)) {
        device->loop_depth++;
        queue_turn(context);
        device_flush(device);
        device->loop_depth--;
        device->type->end_loop(device, while_set);
        device->pending_ns += device->loop_depth == 0 ? most_ns / MOST_LAUNCH_SLICES : 0;
        return;
    }
    while (!device->is_abandoned) {
        uint32_t is_set = 0;
        device_download(device, &is_set, while_set, sizeof is_set);
        if (!device->type->is_host)
            device->type->catch_up(device);
        if (!is_set)
            return;
        queue_turn(context);
    }
}

uint32_t device_threads(const struct device *device, uint32_t least) {
    return device->pool ? (uint32_t)pool_fair_share(device->pool, (int)least) : 1;
}

uint32_t device_tile_gap(size_t block_bytes) {
    enum { PAGE_BYTES = 4096 };
    return (uint32_t)((PAGE_BYTES + block_bytes - 1) / block_bytes) * MAX_LANES;
}

struct spread {
    host_task *task;
    void *context;
};

static void run_spread(const struct pass *pass, int64_t first, int64_t end) {
    const struct spread *spread = pass->args;
    spread->task(spread->context, (uint32_t)first, (uint32_t)end);
}

void device_spread(struct device *device, host_task *task, void *context, uint32_t count, float item_ns) {
    static cpu_kernel *const kernels[] = {run_spread};
    const struct pass pass = {.range = {1, (int32_t)count, 1, item_ns},
                              .args = &(struct spread){task, context}};
    if (device->pool)
        pool_run(device->pool, kernels, &pass, 1);
    else
        task(context, 0, count);
}

void device_spread_making(struct device *device, host_task *task, void *context, uint32_t count,
                          float item_ns) {
    device_flush(device);
    // The tasks always run through the pool, so that denormals are flushed. Only host memory may be allocated
    // from any thread, so on a GPU a cost of zero keeps them on the caller's.
    device_spread(device, task, context, count, device->type->is_host ? item_ns : 0);
}

void device_flush(struct device *device) {
    if (device->pass_count == 0)
        return;
    if (!device->is_abandoned)
        device->type->run(device, device->passes, device->pass_count);
    device->pass_count = device->args_bytes = 0;
    device_yield(device);
}

bool device_wait(struct device *device, struct error *error) {
    device_flush(device);
    device->pending_ns = 0;
    return device->type->wait(device, error) &&
           (!device->is_abandoned || FAIL(error, ERROR_UNAVAILABLE, "the work was abandoned"));
}

void device_begin_yielding(struct device *device, struct yield yield) {
    device->yield = yield;
}

bool device_end_yielding(struct device *device) {
    device->yield = (struct yield){0};
    if (!device->is_abandoned)
        return true;
    device_wait(device, &(struct error){0}); // downloads may still be on their way to the host
    device->is_abandoned = false;
    return false;
}

bool device_yield(struct device *device) {
    if (device->yield.attend && !device->is_abandoned && device->loop_depth == 0)
        device->is_abandoned = !device->yield.attend(device->yield.context);
    return !device->is_abandoned;
}

void *device_export(struct device *device, void *host, size_t bytes) {
    return device->type->is_host ? host : device->type->export_to(device, host, bytes);
}

void device_send_exports(struct device *device) {
    device_flush(device);
    if (!device->type->is_host)
        device->type->send_exports(device);
    device->frames = NULL;
}

bool device_wait_exports(struct device *device, struct error *error) {
    return device->type->is_host || device->type->wait_exports(device, error);
}

void device_set_export_target(struct device *device, struct pinned_frames *frames) {
    if (!frames->has_been_tried && device->type->pin) {
        frames->has_been_tried = true;
        device->type->pin(device, frames);
    }
    device->frames = frames;
}
