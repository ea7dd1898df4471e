#include "daemon/cloth/air.h"

#include "daemon/cloth/saving.h"
#include "kernels/list.h"

#include <string.h>

static bool meets_smoke(const struct cast *cast, const struct scene *scene) {
    return cast->cloth_count > 0 && scene->smoke.cells[0] > 0;
}

// Nodes that a cut appends spend their first step in still air.
static bool make_room(struct cloth *cloth, struct error *error) {
    const size_t room = cloth->draught.flow ? (size_t)(cloth->draught.load - cloth->draught.flow) : 0;
    if (room >= cloth->padded_count)
        return true;
    if (!LIST_RESERVE(&cloth->start, cloth->padded_count))
        return FAIL_OUT_OF_MEMORY(error);
    struct quad *both = device_allocate(cloth->device, 2 * cloth->start.room * sizeof *both);
    if (!both)
        return FAIL_OUT_OF_MEMORY(error);
    const struct draught old = cloth->draught;
    cloth->draught = (struct draught){both, both + cloth->start.room};
    bool kept = true;
    for (int part = 0; kept && part < 2; part++) {
        device_download(cloth->device, cloth->start.items, part ? old.load : old.flow, room * sizeof *both);
        kept = device_wait(cloth->device, error);
        device_upload(cloth->device, both + part * cloth->start.room, cloth->start.items,
                      room * sizeof *both);
    }
    device_release(cloth->device, old.flow);
    return kept;
}

bool cloth_air_note_start(const struct cast *cast, const struct scene *scene, struct error *error) {
    if (!meets_smoke(cast, scene))
        return true;
    if (!cast_fetch(cast, error))
        return false;
    for (uint32_t k = 0; k < cast->cloth_count; k++) {
        struct cloth *cloth = cast->cloths[k];
        if (!make_room(cloth, error))
            return false;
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
    return cast_fetch(cast, error);
}

bool cloth_air_archive(struct cloth *cloth, struct archive *archive, struct error *error) {
    if (!(archive_is_reading(archive) ? archive_has(archive, "air_flow") : cloth->draught.flow != NULL))
        return true;
    return make_room(cloth, error) &&
           cloth_archive_quads(cloth, cloth->draught.flow, "air_flow", 4, archive, error) &&
           cloth_archive_quads(cloth, cloth->draught.load, "air_load", 4, archive, error);
}

void cloth_air_blow(struct cloth *cloth, const struct scene *scene, float seconds) {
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
    cloth_absorb(cloth);
    DEVICE_RUN_TILES(cloth->device, place_nodes, cloth_tiles(cloth), 0.7f, cloth->nodes);
    device_queue(cloth->device, KERNEL_ID_blow_air, cloth_range(cloth, 4), &args, sizeof args);
}
