#include "daemon/cloth/contact/batch.h"

#include "kernels/list.h"

#include <string.h>

static bool take_touches(struct batch *batch, const struct search *search, bool of_obstacles) {
    for (const struct finds *finds = search->finds; finds < search->finds + SEARCH_SHARES; finds++)
        for (size_t k = 0; k < finds->touches.count && batch->touch_count < search->most_touches; k++) {
            const struct touch *touch = &finds->touches.items[k];
            struct touch_group *group = &batch->groups[touch->corners - 1];
            if ((touch->obstacle != NO_INDEX) != of_obstacles)
                continue;
            if (!LIST_APPEND(&group->touches, touch) || !LIST_APPEND(&group->elements, touch->element))
                return false;
            batch->deepest_overlap = greater(batch->deepest_overlap, -touch->gap);
            batch->touch_count++;
        }
    return true;
}

static bool sort_touches(struct batch *batch, const struct search *search) {
    batch->touch_count = 0;
    batch->deepest_overlap = 0;
    for (int k = 0; k < 4; k++)
        batch->groups[k].touches.count = batch->groups[k].elements.count = 0;
    return take_touches(batch, search, true) && take_touches(batch, search, false);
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

static void pack_group(const struct batch *batch, const struct touch_group *group) {
    const struct colouring *colouring = &group->colouring;
    const uint32_t *starts = colouring->colours.starts.items;
    struct contact_block *blocks = batch->staging.items + group->first_block;
    for (size_t part = 0; part + 1 < colouring->colours.starts.count; part++) {
        if (starts[part + 1] == starts[part])
            continue;
        struct contact_block *last = &blocks[colours_part_end(&colouring->colours, part) / MAX_LANES - 1];
        const uint32_t padding = batch->padding_nodes.items[part % batch->padding_nodes.count];
        memset(last, 0, sizeof *last);
        for (int k = 0; k < 4 * MAX_LANES; k++)
            last->nodes[k / MAX_LANES][k % MAX_LANES] = padding;
    }
    for (size_t index = 0; index < group->touches.count; index++) {
        const struct touch *touch = group->touches.items[index];
        struct contact_block *block = &blocks[colouring->slots.items[index] / MAX_LANES];
        const uint32_t lane = colouring->slots.items[index] % MAX_LANES;
        for (int k = 0; k < 4; k++) {
            block->nodes[k][lane] = touch->element.nodes[k];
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

bool batch_begin_step(struct batch *batch, const struct island *island) {
    batch->device = island->cloths[0]->device;
    batch->family = island->count == 1 ? (const void *)island->cloths[0] : island;
    batch->padding_nodes.count = 0;
    for (uint32_t k = 0; k < island->count; k++) {
        struct cloth *cloth = island->cloths[k];
        cloth->first_tile = (uint32_t)batch->padding_nodes.count;
        for (uint32_t tile = 0; tile < cloth->tile_count; tile++)
            if (!LIST_APPEND(&batch->padding_nodes, cloth->first + cloth_padding_node(cloth, tile)))
                return false;
    }
    return true;
}

bool batch_fill(struct batch *batch, const struct search *search, uint32_t node_count) {
    struct device *device = batch->device;
    batch->block_count = 0;
    if (!sort_touches(batch, search))
        return false;
    for (uint32_t corners = 1; corners <= 4; corners++) {
        struct touch_group *group = &batch->groups[corners - 1];
        group->colouring.gap = device_tile_gap(device, sizeof(struct contact_block));
        if (!colouring_run(&group->colouring, group->elements.items, group->elements.count, corners,
                           node_count, (uint32_t)batch->padding_nodes.count))
            return false;
        group->first_block = batch->block_count;
        batch->block_count += colours_slot_count(&group->colouring.colours) / MAX_LANES;
    }
    batch->obstacle_blocks = batch->groups[3].first_block; // four corners are always cloth against cloth
    if (batch->block_count == 0)
        return true;
    if (!make_room(batch))
        return false;
    for (const struct touch_group *group = batch->groups; group < batch->groups + 4; group++)
        pack_group(batch, group);
    memset(batch->staged_impulses.items, 0, batch->obstacle_blocks * sizeof *batch->impulses);
    if (!device->type->is_host) {
        device_upload(device, batch->blocks, batch->staging.items,
                      batch->block_count * sizeof *batch->blocks);
        device_upload(device, batch->impulses, batch->staged_impulses.items,
                      batch->obstacle_blocks * sizeof *batch->impulses);
    }
    return true;
}

static void sweep_group(const struct batch *batch, int corners, enum colour_kind kind, struct sweep sweep,
                        float progress) {
    const struct touch_group *group = &batch->groups[corners - 1];
    const struct colours *colours = &group->colouring.colours;
    for (uint32_t colour = colours->first[kind]; colour < colours->first[kind + 1]; colour++) {
        const struct tiles tiles = colour_tiles(colours, colour, batch->family);
        const uint32_t block = group->first_block + tiles.starts[0] / MAX_LANES;
        DEVICE_RUN_TILES(batch->device, keep_apart, tiles, 1.5f + (float)corners, sweep,
                         batch->blocks + block,
                         corners < 4 ? (float_row(*)[3])(batch->impulses + block) : NULL, corners, progress);
    }
}

// Seams come first, where they join those of the substep before; and the tiles join the next one's.
void batch_sweep(const struct batch *batch, struct sweep sweep, float progress) {
    for (int corners = 4; corners > 0; corners--)
        sweep_group(batch, corners, SEAM_COLOURS, sweep, progress);
    for (int corners = 4; corners > 0; corners--)
        sweep_group(batch, corners, INNER_COLOURS, sweep, progress);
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
        free(group->elements.items);
        colouring_release(&group->colouring);
    }
    if (batch->device && !batch->device->type->is_host) {
        device_release(batch->device, batch->blocks);
        device_release(batch->device, batch->impulses);
    }
    free(batch->padding_nodes.items);
    free(batch->staging.items);
    free(batch->staged_impulses.items);
}
