#include "daemon/cloth/air.h"

#include "kernels/list.h"

#include <string.h>

static bool meets_smoke(const struct cast *cast, const struct scene *scene) {
    return cast->cloth_count > 0 && scene->smoke.cells[0] > 0;
}

static bool fetch_all(const struct cast *cast, struct error *error) {
    for (uint32_t k = 0; k < cast->cloth_count; k++)
        cloth_fetch(cast->cloths[k]);
    return device_wait(cast->cloths[0]->device, error);
}

// A cloth that has outgrown its draught spends one step in still air.
static bool make_room(struct cloth *cloth) {
    if (cloth->draught.flow && cloth->start.room >= cloth->padded_count)
        return true;
    device_release(cloth->device, cloth->draught.flow);
    cloth->draught = (struct draught){0};
    if (!LIST_RESERVE(&cloth->start, cloth->padded_count))
        return false;
    struct quad *both = device_allocate(cloth->device, 2 * cloth->start.room * sizeof *both);
    if (both)
        cloth->draught = (struct draught){both, both + cloth->start.room};
    return both != NULL;
}

bool cloth_air_note_start(const struct cast *cast, const struct scene *scene, struct error *error) {
    if (!meets_smoke(cast, scene))
        return true;
    if (!fetch_all(cast, error))
        return false;
    for (uint32_t k = 0; k < cast->cloth_count; k++) {
        struct cloth *cloth = cast->cloths[k];
        if (!make_room(cloth))
            return FAIL_OUT_OF_MEMORY(error);
        cloth->start.count = cloth->sheet.mesh.node_count;
        memcpy(cloth->start.items, cloth->host.base, cloth->start.count * sizeof(struct quad));
    }
    return true;
}

bool cloth_air_list_sails(const struct cast *cast, const struct scene *scene, struct coupling *coupling,
                          struct error *error) {
    coupling->sails.count = 0;
    if (!meets_smoke(cast, scene))
        return true;
    for (uint32_t k = 0; k < cast->cloth_count; k++) {
        const struct cloth *cloth = cast->cloths[k];
        const struct mesh *mesh = &cloth->sheet.mesh;
        const struct sail sail = {.node_count = mesh->node_count,
                                  .padded_count = cloth->padded_count,
                                  .triangle_count = mesh->triangle_count,
                                  .triangles = mesh->triangles,
                                  .before = cloth->start.items,
                                  .after = cloth->host.base,
                                  .positions = cloth->nodes.base,
                                  .draught = cloth->draught};
        if (!LIST_APPEND(&coupling->sails, sail))
            return FAIL_OUT_OF_MEMORY(error);
    }
    return fetch_all(cast, error);
}

void cloth_air_blow(const struct cloth *cloth, const struct scene *scene, float seconds) {
    const struct smoke_def *smoke = &scene->smoke;
    struct blow_air_args args = {.nodes = cloth->nodes,
                                 .rings = cloth->rings,
                                 .exposure =
                                     (float)(scene->air.density / 2 * seconds / cloth->fabric.density),
                                 .density = (float)cloth->fabric.density,
                                 .seconds = seconds};
    if (smoke->cells[0] > 0)
        args.draught = cloth->draught;
    for (int axis = 0; axis < 3; axis++) {
        args.wind[axis] = (float)scene->air.wind[axis];
        args.grid_low[axis] = (float)smoke->origin[axis];
        args.grid_high[axis] = (float)(smoke->origin[axis] + smoke->cells[axis] * smoke->cell_size);
    }
    DEVICE_RUN_TILES(cloth->device, place_nodes, cloth_tiles(cloth), 0.7f, cloth->nodes);
    device_queue(cloth->device, KERNEL_ID_blow_air, cloth_range(cloth, 4), &args, sizeof args);
}
