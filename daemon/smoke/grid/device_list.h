// A list that the host fills afresh in each step, often for kernels to read. It keeps its memory, and
// remembers a failure to get more, so that visitors can add to it and their caller can check once.
#pragma once

#include "daemon/backend/device.h"
#include "kernels/smoke/sources/runs.h"

struct device_list {
    void *items;
    uint32_t count;
    size_t room;
    bool failed; // memory ran out, and an item was dropped
    void *on_device;
    size_t device_bytes;
};

// Zero is an empty list.
#define DEVICE_LIST(type)        \
    union {                      \
        struct device_list list; \
        struct {                 \
            type *items;         \
            uint32_t count;      \
        };                       \
    }

typedef DEVICE_LIST(struct cell_run) cell_runs;

#define DEVICE_LIST_ADD(typed, ...)                                                                  \
    do {                                                                                             \
        if (((typed)->items && (typed)->count < (typed)->list.room) ||                               \
            device_list_reserve(&(typed)->list, (size_t)(typed)->count + 1, sizeof *(typed)->items)) \
            (typed)->items[(typed)->count++] = __VA_ARGS__;                                          \
    } while (0)

#define DEVICE_LIST_UPLOAD(typed, device) device_list_upload(&(typed)->list, device, sizeof *(typed)->items)
#define DEVICE_LIST_DOWNLOAD(typed, device) \
    device_download(device, (typed)->items, (typed)->list.on_device, (typed)->count * sizeof *(typed)->items)

// These two set `failed`, and return false, when memory runs out.
bool device_list_reserve(struct device_list *list, size_t count, size_t item_bytes);
bool device_list_upload(struct device_list *list, struct device *device, size_t item_bytes);

void device_list_free(struct device_list *list, struct device *device);

// An item for each of `count` entries.
static inline struct range device_list_range(uint32_t count, float item_ns) {
    return (struct range){(int32_t)count, 1, 1, item_ns};
}
