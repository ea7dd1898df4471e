#include "daemon/cloth/contact/batch.h"

#include "kernels/list.h"

#include <string.h>

static bool sort_touches(struct batch *batch, const struct search *search) {
    batch->touch_count = 0;
    batch->deepest_overlap = 0;
    for (int k = 0; k < 4; k++)
        batch->groups[k].touches.count = batch->groups[k].nodes.count = 0;
    for (const struct finds *finds = search->finds; finds < search->finds + SEARCH_SHARES; finds++)
        for (size_t k = 0; k < finds->touches.count && batch->touch_count < search->most_touches; k++) {
            const struct touch *touch = &finds->touches.items[k];
            struct touch_group *group = &batch->groups[touch->corners - 1];
            struct touch_nodes nodes;
            memcpy(&nodes, touch->nodes, sizeof nodes);
            if (!LIST_APPEND(&group->touches, touch) || !LIST_APPEND(&group->nodes, nodes))
                return false;
            batch->deepest_overlap = greater(batch->deepest_overlap, -touch->gap);
            batch->touch_count++;
        }
    return true;
}

static bool make_room(struct batch *batch) {
    if (!LIST_RESERVE(&batch->staging, batch->block_count) ||
        !LIST_RESERVE(&batch->staged_impulses, batch->block_count))
        return false;
    if (batch->device->type->is_host) {
        batch->blocks = batch->staging.items;
        batch->impulses = batch->staged_impulses.items;
    } else if (batch->block_count > batch->block_room) {
        device_release(batch->device, batch->blocks);
        device_release(batch->device, batch->impulses);
        batch->blocks = device_allocate(batch->device, batch->staging.room * sizeof *batch->blocks);
        batch->impulses = device_allocate(batch->device, batch->staging.room * sizeof *batch->impulses);
        batch->block_room = batch->blocks && batch->impulses ? batch->staging.room : 0;
        return batch->block_room > 0;
    }
    return true;
}

static void pack_group(const struct touch_group *group, struct contact_block *blocks, uint32_t padding_node) {
    const struct colouring *colouring = &group->colouring;
    for (size_t colour = 1; colour < colouring->first_slots.count; colour++) {
        struct contact_block *last = &blocks[colouring->first_slots.items[colour] / MAX_LANES - 1];
        memset(last, 0, sizeof *last);
        for (int k = 0; k < 4 * MAX_LANES; k++)
            last->nodes[k / MAX_LANES][k % MAX_LANES] = padding_node;
    }
    for (size_t index = 0; index < group->touches.count; index++) {
        const struct touch *touch = group->touches.items[index];
        struct contact_block *block = &blocks[colouring->slots.items[index] / MAX_LANES];
        const uint32_t lane = colouring->slots.items[index] % MAX_LANES;
        for (int k = 0; k < 4; k++) {
            block->nodes[k][lane] = touch->nodes[k];
            block->weights[k][lane] = touch->weights[k];
        }
        for (int axis = 0; axis < 3; axis++) {
            block->normal[axis][lane] = touch->normal[axis];
            block->travel[axis][lane] = touch->travel[axis];
            block->anchor[axis][lane] = touch->anchor[axis];
        }
        block->offset[lane] = touch->gap - point_dot(touch->normal, touch->anchor);
        block->friction[lane] = touch->friction;
    }
}

bool batch_fill(struct batch *batch, const struct search *search, struct device *device, uint32_t node_count,
                uint32_t padding_node) {
    batch->device = device;
    batch->block_count = 0;
    if (!sort_touches(batch, search))
        return false;
    for (uint32_t corners = 1; corners <= 4; corners++) {
        struct touch_group *group = &batch->groups[corners - 1];
        if (!colouring_run(&group->colouring, group->nodes.items, sizeof *group->nodes.items,
                           (uint32_t)group->nodes.count, corners, node_count))
            return false;
        batch->obstacle_blocks = group->first_block = batch->block_count;
        batch->block_count += colouring_slot_count(&group->colouring) / MAX_LANES;
    }
    if (batch->block_count == 0)
        return true;
    if (!make_room(batch))
        return false;
    for (const struct touch_group *group = batch->groups; group < batch->groups + 4; group++)
        pack_group(group, batch->staging.items + group->first_block, padding_node);
    memset(batch->staged_impulses.items, 0, batch->obstacle_blocks * sizeof *batch->impulses);
    if (!device->type->is_host) {
        device_upload(device, batch->blocks, batch->staging.items,
                      batch->block_count * sizeof *batch->blocks);
        device_upload(device, batch->impulses, batch->staged_impulses.items,
                      batch->obstacle_blocks * sizeof *batch->impulses);
    }
    return true;
}

void batch_sweep(const struct batch *batch, struct sweep sweep, float progress) {
    for (int corners = 4; corners > 0; corners--) {
        const struct touch_group *group = &batch->groups[corners - 1];
        const uint32_t *first_slots = group->colouring.first_slots.items;
        for (size_t colour = 0; colour + 1 < group->colouring.first_slots.count; colour++) {
            const uint32_t block = group->first_block + first_slots[colour] / MAX_LANES;
            const struct range range = {(int32_t)(first_slots[colour + 1] - first_slots[colour]), 1, 1,
                                        1 + 0.7f * (float)corners};
            DEVICE_RUN(batch->device, keep_apart, range, sweep, batch->blocks + block,
                       corners < 4 ? (float_row(*)[3])(batch->impulses + block) : NULL, corners, progress);
        }
    }
}

void batch_fetch_impulses(const struct batch *batch) {
    if (!batch->device->type->is_host)
        device_download(batch->device, batch->staged_impulses.items, batch->impulses,
                        batch->obstacle_blocks * sizeof *batch->impulses);
}

void batch_pay(const struct batch *batch, const struct cast *cast) {
    for (const struct touch_group *group = batch->groups; group < batch->groups + 3; group++)
        for (size_t index = 0; index < group->touches.count; index++) {
            const uint32_t slot = group->colouring.slots.items[index];
            const struct impulse_block *block =
                &batch->staged_impulses.items[group->first_block + slot / MAX_LANES];
            for (int axis = 0; axis < 3; axis++)
                cast->obstacles[group->touches.items[index]->obstacle]->impulse[axis] -=
                    block->impulse[axis][slot % MAX_LANES];
        }
}

void batch_release(struct batch *batch) {
    for (struct touch_group *group = batch->groups; group < batch->groups + 4; group++) {
        free(group->touches.items);
        free(group->nodes.items);
        colouring_release(&group->colouring);
    }
    if (batch->device && !batch->device->type->is_host) {
        device_release(batch->device, batch->blocks);
        device_release(batch->device, batch->impulses);
    }
    free(batch->staging.items);
    free(batch->staged_impulses.items);
}
