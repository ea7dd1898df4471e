#include "daemon/smoke/batch.h"

#include "daemon/list.h"

bool batch_reserve(struct batch *batch, size_t count, size_t item_bytes) {
    if (count <= batch->room || list_grow(&batch->items, &batch->room, count, item_bytes))
        return true;
    batch->failed = true;
    return false;
}

bool batch_upload(struct batch *batch, struct device *device, size_t item_bytes) {
    if (batch->count * item_bytes > batch->device_bytes) {
        device_release(device, batch->on_device);
        batch->on_device = device_allocate(device, batch->room * item_bytes);
        batch->device_bytes = batch->on_device ? batch->room * item_bytes : 0;
        batch->failed |= !batch->on_device;
    }
    if (!batch->failed)
        device_upload(device, batch->on_device, batch->items, batch->count * item_bytes);
    return !batch->failed;
}

void batch_free(struct batch *batch, struct device *device) {
    device_release(device, batch->on_device);
    free(batch->items);
}
