#include "daemon/cloth/xpbd/threads.h"

#include "kernels/list.h"

void threads_release(struct threads *threads, struct device *device) {
    elements_release(&threads->elements, device);
    device_release(device, threads->marks);
    *threads = (struct threads){0};
}

void threads_tune(struct threads *threads, const struct cloth *cloth, struct sweep sweep,
                  struct modulus stretch) {
    struct elements *elements = &threads->elements;
    const struct range all = {(int32_t)elements_slot_count(elements), 1, 1, .item_ns = 2};
    if (elements->weighing != cloth->weighings || threads->tuning.compliance != stretch.compliance ||
        threads->tuning.damping != stretch.damping)
        DEVICE_RUN(cloth->device, tune_threads, all, sweep, elements->table, elements->blocks, stretch);
    threads->tuning = stretch;
    elements_weigh(elements, cloth, sweep);
}

void threads_sweep(const struct threads *threads, const struct cloth *cloth, struct sweep sweep,
                   enum colour_kind kind) {
    EACH_COLOUR (pass, &threads->elements, kind)
        DEVICE_RUN_TILES(cloth->device, stretch_threads, pass.tiles, is_bundled(&sweep) ? 1.2f : 2.5f, sweep,
                         pass.table, pass.blocks, threads->tuning.damping > 0, threads->goes_slack);
}

bool threads_begin_limits(struct threads *threads, struct device *device) {
    const uint32_t blocks = elements_slot_count(&threads->elements) / MAX_LANES;
    if (!threads->marks && !(threads->marks = device_allocate(device, blocks * sizeof *threads->marks)))
        return false;
    DEVICE_RUN(device, clear_marks, ((struct range){(int32_t)blocks, 1, 1, .item_ns = 0.3f}), threads->marks);
    return true;
}

// The sweep's own stretch grows with the width of the mesh, and only the worst of it is worth taking up.
static float strain_limit(const struct cloth *cloth) {
    return greater(0.02f, lesser(0.001f * sqrtf((float)cloth->sheet.mesh.node_count), 0.06f));
}

void threads_limit(const struct threads *threads, const struct cloth *cloth, struct sweep sweep,
                   enum colour_kind kind, bool begins_round) {
    EACH_COLOUR (pass, &threads->elements, kind) {
        const struct taut_threads taut = {sweep,
                                          pass.table,
                                          pass.blocks,
                                          threads->marks + pass.tiles.starts[0] / MAX_LANES,
                                          cloth->rounds_begun,
                                          1 + strain_limit(cloth)};
        if (begins_round)
            DEVICE_RUN_TILES(cloth->device, find_taut_threads, pass.tiles, 0.7f, taut);
        DEVICE_RUN_TILES(cloth->device, limit_threads, pass.tiles, 0.3f, taut);
    }
}
