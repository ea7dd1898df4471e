#include "daemon/cloth/constraints/integrator.h"

#include "daemon/cloth/particles/method.h"
#include "kernels/list.h"

#include <sys/param.h>

bool integrator_create(struct integrator *integrator, const struct cloth *cloth, const uint32_t grid[2]) {
    size_t bytes = cloth->padded_count * sizeof(struct quad);
    if (simd_layout_suits(cloth, grid)) {
        if (!simd_layout_create(&integrator->layout, cloth, grid))
            return false;
        bytes = simd_layout_block_count(&integrator->layout) * sizeof(struct vector_block);
    }
    integrator->acceleration_bytes = bytes = roundup(bytes, MAX_LANES * sizeof(struct quad));
    return (integrator->mean_acceleration[OUTER_LEVEL] = device_allocate(cloth->device, bytes)) &&
           (integrator->mean_acceleration[MIDDLE_LEVEL] = device_allocate(cloth->device, bytes));
}

void integrator_release(struct integrator *integrator, struct device *device) {
    simd_layout_release(&integrator->layout, device);
    device_release(device, integrator->mean_acceleration[OUTER_LEVEL]);
    device_release(device, integrator->mean_acceleration[MIDDLE_LEVEL]);
}

static const void *middle_acceleration(const struct integrator *integrator) {
    return integrator->has_middle_level ? integrator->mean_acceleration[MIDDLE_LEVEL] : NULL;
}

void integrator_begin_step(struct integrator *integrator, bool has_middle_level) {
    integrator->has_middle_level = has_middle_level;
    if (simd_layout_is_used(&integrator->layout))
        simd_layout_begin_step(&integrator->layout, integrator->mean_acceleration[OUTER_LEVEL],
                               middle_acceleration(integrator));
}

struct sweep integrator_predict(struct integrator *integrator, struct cloth *cloth, point gravity,
                                float seconds) {
    struct simd_layout *layout = &integrator->layout;
    if (simd_layout_is_used(layout)) {
        simd_layout_gather(layout, cloth);
        DEVICE_RUN_TILES(cloth->device, predict_blocks, simd_layout_tiles(layout), 0.7f, layout->grid,
                         {gravity[0], gravity[1], gravity[2]}, cloth->unabsorbed, seconds);
    } else {
        DEVICE_RUN_TILES(cloth->device, predict_nodes, cloth_tiles(cloth), 0.7f, cloth->nodes,
                         {integrator->mean_acceleration[OUTER_LEVEL], middle_acceleration(integrator)},
                         {gravity[0], gravity[1], gravity[2]}, cloth->unabsorbed, seconds);
    }
    cloth->unabsorbed = 1 / seconds;
    return (struct sweep){cloth->nodes.displacement, cloth->nodes.reaction, 1 / seconds, layout->grid};
}

struct sweep integrator_extrapolate(struct integrator *integrator, struct cloth *cloth, float seconds) {
    struct simd_layout *layout = &integrator->layout;
    if (simd_layout_is_used(layout)) {
        simd_layout_gather(layout, cloth);
        DEVICE_RUN_TILES(cloth->device, extrapolate_blocks, simd_layout_tiles(layout), 0.7f, layout->grid,
                         cloth->unabsorbed, seconds);
        cloth->unabsorbed = 0;
    } else {
        cloth_absorb(cloth);
        DEVICE_RUN_TILES(cloth->device, extrapolate_nodes, cloth_tiles(cloth), 0.4f, cloth->nodes, seconds);
    }
    return (struct sweep){cloth->nodes.scratch, cloth->nodes.reaction, 1 / seconds, layout->grid};
}

void integrator_apply_impulses(const struct integrator *integrator, const struct cloth *cloth,
                               enum slow_level level, float seconds) {
    const struct simd_layout *layout = &integrator->layout;
    if (simd_layout_is_used(layout))
        DEVICE_RUN_TILES(cloth->device, apply_block_impulses, simd_layout_tiles(layout), 0.5f, layout->grid,
                         integrator->mean_acceleration[level], seconds);
    else
        DEVICE_RUN_TILES(cloth->device, apply_impulses, cloth_tiles(cloth), 0.5f, cloth->nodes,
                         integrator->mean_acceleration[level], seconds);
}

// Returns a level's mean acceleration as a device array by node. In the SIMD layout, it is first converted
// into the cloth's `scratch`.
static struct quad *unpack_acceleration(const struct integrator *integrator, const struct cloth *cloth,
                                        enum slow_level level) {
    const struct simd_layout *layout = &integrator->layout;
    if (!simd_layout_is_used(layout))
        return integrator->mean_acceleration[level];
    DEVICE_RUN_TILES(cloth->device, copy_block_vectors, simd_layout_tiles(layout), 1, layout->grid,
                     integrator->mean_acceleration[level], cloth->nodes.scratch, .into_blocks = false);
    return cloth->nodes.scratch;
}

// The inverse of unpack_acceleration(): sets a level's mean acceleration from an array by node.
static void pack_acceleration(const struct integrator *integrator, const struct cloth *cloth,
                              enum slow_level level, struct quad *by_node) {
    const struct simd_layout *layout = &integrator->layout;
    if (simd_layout_is_used(layout))
        DEVICE_RUN_TILES(cloth->device, copy_block_vectors, simd_layout_tiles(layout), 1, layout->grid,
                         integrator->mean_acceleration[level], by_node, .into_blocks = true);
    else if (by_node != integrator->mean_acceleration[level])
        DEVICE_RUN(cloth->device, copy_quads,
                   ((struct range){(int32_t)whole_blocks(cloth->stored_count), 1, 1, 0.3f}),
                   integrator->mean_acceleration[level], by_node);
}

void integrator_inherit(const struct integrator *integrator, const struct integrator *old,
                        const struct cloth *cloth) {
    const struct range quads = {(int32_t)(old->acceleration_bytes / sizeof(struct quad)), 1, 1, 0.3f};
    for (enum slow_level level = 0; level < SLOW_LEVELS; level++)
        DEVICE_RUN(cloth->device, copy_quads, quads, integrator->mean_acceleration[level],
                   old->mean_acceleration[level]);
}

void integrator_forget(const struct integrator *integrator, const struct cloth *cloth) {
    DEVICE_RUN(cloth->device, clear_quads, cloth_range(cloth, 0.2f), cloth->nodes.scratch);
    for (enum slow_level level = 0; level < SLOW_LEVELS; level++)
        pack_acceleration(integrator, cloth, level, cloth->nodes.scratch);
}

static bool archive_mean_acceleration(const struct integrator *integrator, const struct cloth *cloth,
                                      enum slow_level level, const char *name, struct archive *archive,
                                      struct error *error) {
    struct quad *by_node = unpack_acceleration(integrator, cloth, level);
    if (!cloth_archive_quads(cloth, by_node, name, 3, archive, error))
        return false;
    pack_acceleration(integrator, cloth, level, by_node);
    return true;
}

bool integrator_archive(const struct integrator *integrator, const struct cloth *cloth,
                        struct archive *archive, struct error *error) {
    return archive_mean_acceleration(integrator, cloth, OUTER_LEVEL, "steady_bending", archive, error) &&
           archive_mean_acceleration(integrator, cloth, MIDDLE_LEVEL, "steady_shear", archive, error);
}
