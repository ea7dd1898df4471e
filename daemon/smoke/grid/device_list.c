#include "daemon/smoke/grid/device_list.h"

#include "daemon/list.h"

bool device_list_reserve(struct device_list *list, size_t count, size_t item_bytes) {
    if (count <= list->room || list_grow(&list->items, &list->room, count, item_bytes))
        return true;
    list->failed = true;
    return false;
}

bool device_list_upload(struct device_list *list, struct device *device, size_t item_bytes) {
    if (list->count * item_bytes > list->device_bytes) {
        device_release(device, list->on_device);
        list->on_device = device_allocate(device, list->room * item_bytes);
        list->device_bytes = list->on_device ? list->room * item_bytes : 0;
        list->failed |= !list->on_device;
    }
    if (!list->failed)
        device_upload(device, list->on_device, list->items, list->count * item_bytes);
    return !list->failed;
}

void device_list_free(struct device_list *list, struct device *device) {
    device_release(device, list->on_device);
    free(list->items);
}
