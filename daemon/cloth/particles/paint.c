#include "daemon/cloth/particles/paint.h"

#include "daemon/list.h"
#include "daemon/revision.h"

#include <string.h>

// A time scale goes with the square root of mass over stiffness. Hinges that shrink also turn faster.
static void find_time_factors(struct paint_maps *paint, uint32_t node_count) {
    for (enum paint which = PAINT_STRETCH; which <= PAINT_BEND; which++) {
        float least = INFINITY;
        for (uint32_t node = 0; node < node_count; node++) {
            const float shrink = which == PAINT_BEND ? paint->by_node[PAINT_SHRINK][node] : 1;
            least = lesser(least, paint->by_node[PAINT_DENSITY][node] * shrink * shrink /
                                      paint->by_node[which][node]);
        }
        paint->time_factors[which] = sqrtf(least);
    }
}

static bool send(struct paint_maps *paint, const struct rest_mesh *rest, uint32_t padded_count,
                 struct device *device) {
    struct quad *painted;
    if (!NEW(painted, padded_count))
        return false;
    for (uint32_t node = 0; node < padded_count; node++) {
        const bool is_real = node < rest->mesh.node_count;
        const float density = is_real ? paint->by_node[PAINT_DENSITY][node] : 1;
        painted[node] = (struct quad){1 / density, is_real ? sqrtf(paint->by_node[PAINT_FRICTION][node]) : 1,
                                      0, is_real ? rest->area[node] * density : 0};
    }
    if (paint->sources[PAINT_COUNT] != rest->revision) {
        device_release(device, paint->on_device);
        paint->on_device = device_allocate(device, padded_count * sizeof *painted);
    }
    if (paint->on_device)
        device_upload(device, paint->on_device, painted, padded_count * sizeof *painted);
    free(painted);
    return paint->on_device != NULL;
}

bool paint_maps_update(struct paint_maps *paint, const struct rest_mesh *rest, uint32_t padded_count,
                       const struct cloth_def *def, struct device *device) {
    uint64_t sources[PAINT_COUNT + 1] = {[PAINT_COUNT] = rest->revision};
    bool is_painted = paint->on_device != NULL;
    for (int which = 0; which < PAINT_COUNT; which++)
        is_painted |= (sources[which] = def->paint[which].revision) != 0;
    if (!is_painted || memcmp(sources, paint->sources, sizeof sources) == 0)
        return true;
    const struct array plain = {&(float){1}, 1, 0};
    for (int which = 0; which < PAINT_COUNT; which++) {
        if (!RESIZE(paint->by_node[which], rest->mesh.node_count))
            return false;
        rest_mesh_spread(rest, def->paint[which].data ? &def->paint[which] : &plain, paint->by_node[which]);
    }
    find_time_factors(paint, rest->mesh.node_count);
    if (!send(paint, rest, padded_count, device))
        return false;
    memcpy(paint->sources, sources, sizeof sources);
    paint->revision = revision_next();
    return true;
}

void paint_maps_release(struct paint_maps *paint, struct device *device) {
    for (int which = 0; which < PAINT_COUNT; which++)
        free(paint->by_node[which]);
    device_release(device, paint->on_device);
}
