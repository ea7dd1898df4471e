// A device is one world's place on a backend: memory that kernels use, and a queue of passes.
//
// Calls take effect in order, though not at once. Device memory may be out of the host's reach, so
// solvers do arithmetic on its pointers but never follow them. A failure is kept until device_wait().
#pragma once

#include "daemon/backend/pass.h"
#include "daemon/backend/pinned_frames.h"
#include "proto/error.h"

#include <stddef.h>
#include <stdint.h>

// A list whose length only the device knows.
struct list_range {
    uint32_t capacity; // a multiple of MAX_LANES
    // On the device. That many items run, rounded up to whole blocks and at most `capacity`.
    const uint32_t *count;
    float expected_ns; // of the whole pass, on one core; like `item_ns`, it never decides a result
    bool scatters;     // it calls accumulate() or its kin, which are atomic on a GPU and take one CPU thread
};

struct device;

// What a backend supplies. Each function does what the device_ function of its name promises.
struct device_type {
    const char *name;
    bool is_host; // device memory is plain host memory
    void (*close)(struct device *device);
    void *(*allocate)(struct device *device, size_t bytes);
    void (*release)(struct device *device, void *memory);
    void (*upload)(struct device *device, void *to, const void *from, size_t bytes);
    void (*download)(struct device *device, void *to, const void *from, size_t bytes);
    void (*run)(struct device *device, const struct pass *passes, uint32_t count);
    bool (*wait)(struct device *device, struct error *error);
    // These four may be NULL if `is_host`.
    void (*catch_up)(struct device *device); // waits for the passes, and keeps any failure for `wait`
    void *(*export_to)(struct device *device, void *host, size_t bytes);
    void (*send_exports)(struct device *device);
    bool (*wait_exports)(struct device *device, struct error *error);
    // These may be NULL. If `begin_loop` is, or is false, the host reads the condition before each turn.
    bool (*begin_loop)(struct device *device);
    void (*end_loop)(struct device *device, const uint32_t *while_set);
    void (*pin)(struct device *device, struct pinned_frames *frames);
    // May be NULL. Runs the queued passes and then this one; or is false if it is better to queue it.
    bool (*run_at_once)(struct device *device, const struct pass *pass);
};

// Lets a device's owner attend to other things in the middle of long work. `attend` is called on the owner's
// thread, some tens of milliseconds apart at most, and may take as long as it likes. False abandons the work.
struct yield {
    bool (*attend)(void *context);
    void *context;
};

enum { DEVICE_ALIGNMENT = 64, QUEUE_PASSES = 1024, QUEUE_ARGS_BYTES = 128 << 10, MOST_LOOP_DEPTH = 2 };

// The first member of each backend's own struct, zeroed but for `type`.
struct device {
    const struct device_type *type;
    struct pool *pool;   // for device_spread(); may be NULL
    struct error remark; // for the world's warnings, if it has a message
    struct yield yield;
    bool is_abandoned;   // passes are dropped, and device_wait() fails
    uint32_t loop_depth; // the passes of a loop must all reach the backend, with no wait among them
    const struct pinned_frames *frames; // see device_set_export_target(); may be NULL
    float pending_ns;                   // on one CPU core, of the passes that may not have run yet
    uint32_t pass_count, args_bytes;
    struct pass passes[QUEUE_PASSES];
    _Alignas(16) unsigned char args[QUEUE_ARGS_BYTES];
};

// Its memory must have been released. Accepts NULL.
void device_close(struct device *device);

// Zeroed memory, aligned to DEVICE_ALIGNMENT; NULL when there is none.
void *device_allocate(struct device *device, size_t bytes);

// New memory that holds a copy of `from`; NULL when there is none.
void *device_clone(struct device *device, const void *from, size_t bytes);

// Accepts NULL.
void device_release(struct device *device, void *memory);

// `from` may be reused on return.
void device_upload(struct device *device, void *to, const void *from, size_t bytes);

// `to` is filled by the time that device_wait() returns.
void device_download(struct device *device, void *to, const void *from, size_t bytes);

// Waits for the passes, and lets the host read and edit device memory: in place if it can, and otherwise in a
// copy. NULL on failure. device_unmap() must follow, with the `bytes` from the start that may have changed.
void *device_map(struct device *device, void *memory, size_t bytes, struct error *error);
void device_unmap(struct device *device, void *memory, void *mapped, size_t bytes);

// Queues a kernel over a range, with the members of its argument struct:
//     DEVICE_RUN(device, cool, range, .heat = heat, .factor = 0.5f);
#define DEVICE_RUN(device, kernel, range, ...)                                            \
    device_queue(device, KERNEL_ID_##kernel, range, &(struct kernel##_args){__VA_ARGS__}, \
                 sizeof(struct kernel##_args))

void device_queue(struct device *device, uint32_t kernel, struct range range, const void *args, size_t bytes);

// As DEVICE_RUN, over a list that is cut into tiles. Only the host may have more than one.
#define DEVICE_RUN_TILES(device, kernel, tiles, item_ns, ...)                                            \
    device_queue_tiles(device, KERNEL_ID_##kernel, tiles, item_ns, &(struct kernel##_args){__VA_ARGS__}, \
                       sizeof(struct kernel##_args))

void device_queue_tiles(struct device *device, uint32_t kernel, struct tiles tiles, float item_ns,
                        const void *args, size_t bytes);

// As DEVICE_RUN, over a list whose length an earlier pass has left on the device. This pass must not change
// that length.
#define DEVICE_RUN_LIST(device, kernel, list, ...)                                            \
    device_queue_list(device, KERNEL_ID_##kernel, list, &(struct kernel##_args){__VA_ARGS__}, \
                      sizeof(struct kernel##_args))

void device_queue_list(struct device *device, uint32_t kernel, struct list_range list, const void *args,
                       size_t bytes);

// True only if a list is known to be empty without waiting, so that its passes need not be prepared.
static inline bool device_list_is_empty(const struct device *device, const uint32_t *count) {
    return device->type->is_host && device->pass_count == 0 && *count == 0;
}

// A loop whose condition only the device knows: while the word at `while_set` is not zero, runs the passes
// that `queue_turn` queues. Those passes must clear the word in a bounded number of turns. A backend may call
// `queue_turn` only once and repeat its passes, so it must queue the same each time, and do nothing else with
// the device but for one inner loop. `most_ns` estimates the longest that all the turns could take one CPU
// core: a loop that could run too long for one launch is led by the host.
void device_loop(struct device *device, const uint32_t *while_set, float most_ns,
                 void (*queue_turn)(void *context), void *context);

// Its even share of the host's threads, among the devices that are open now. It is raised to `least` if there
// are so many threads.
uint32_t device_threads(const struct device *device, uint32_t least);

// How many items to leave unused between tiles that passes write, where MAX_LANES items take `block_bytes`. A
// core prefetches to the end of a page, and would otherwise keep pulling the next tile's cache lines from the
// core that owns them.
uint32_t device_tile_gap(size_t block_bytes);

// A parallel loop on the host, which returns when it is done. Calls `task` for runs of the items 0 to count -
// 1, on as many threads as are free and worth it. Results must not depend on how the items fall into runs.
typedef void host_task(void *context, uint32_t first, uint32_t end);
void device_spread(struct device *device, host_task *task, void *context, uint32_t count, float item_ns);

// As device_spread(), for tasks that build things: they may allocate, clone and release device memory, and
// use the device in no other way. A task may call this again.
void device_spread_making(struct device *device, host_task *task, void *context, uint32_t count,
                          float item_ns);

// Hands the queued passes to the backend as one list.
void device_flush(struct device *device);

// Finishes all that was asked so far, but for exports. False if any of it failed.
bool device_wait(struct device *device, struct error *error);

// Between these two calls, long work calls `yield` now and then, and may be abandoned. device_end_yielding()
// is false if it was, and the device's memory then holds nothing of use.
void device_begin_yielding(struct device *device, struct yield yield);
bool device_end_yielding(struct device *device);

// Calls the yield hook. Long work on the host needs this, while passes yield by themselves. False if the work
// is abandoned.
bool device_yield(struct device *device);

// Exports carry published fields to the host while the next step runs. device_export() gives device
// memory for passes to fill, all of it, or NULL if there is none, which device_wait_exports() reports.
// device_send_exports() starts the copies, and `host` is filled once device_wait_exports() returns,
// which must be before the next device_export().
void *device_export(struct device *device, void *host, size_t bytes);
void device_send_exports(struct device *device);
bool device_wait_exports(struct device *device, struct error *error);

// Comes before a frame's first device_export(), and says that they all go to this memory. The device pins it
// if it can and nobody has tried, so as to write there itself.
void device_set_export_target(struct device *device, struct pinned_frames *frames);
