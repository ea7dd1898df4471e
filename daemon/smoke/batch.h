// A list that the host fills afresh in each step, often for kernels to read. It keeps its memory, and
// remembers a failure to get more, so that visitors can add to it and their caller can check once.
#pragma once

#include "daemon/backend/device.h"

struct batch {
    void *items;
    uint32_t count;
    size_t room;
    bool failed; // memory ran out, and an item was dropped
    void *on_device;
    size_t device_bytes;
};

// Zero is an empty batch.
#define BATCH_OF(type)      \
    union {                 \
        struct batch batch; \
        struct {            \
            type *items;    \
            uint32_t count; \
        };                  \
    }

#define BATCH_ADD(typed, ...)                                                                   \
    do {                                                                                        \
        if ((typed)->count < (typed)->batch.room ||                                             \
            batch_reserve(&(typed)->batch, (size_t)(typed)->count + 1, sizeof *(typed)->items)) \
            (typed)->items[(typed)->count++] = __VA_ARGS__;                                     \
    } while (0)

#define BATCH_UPLOAD(typed, device) batch_upload(&(typed)->batch, device, sizeof *(typed)->items)
#define BATCH_DOWNLOAD(typed, device) \
    device_download(device, (typed)->items, (typed)->batch.on_device, (typed)->count * sizeof *(typed)->items)

// These two set `failed`, and return false, when memory runs out.
bool batch_reserve(struct batch *batch, size_t count, size_t item_bytes);
bool batch_upload(struct batch *batch, struct device *device, size_t item_bytes);

void batch_free(struct batch *batch, struct device *device);

// An item for each of `count` entries.
static inline struct range batch_range(uint32_t count, float item_ns) {
    return (struct range){(int32_t)count, 1, 1, item_ns};
}
