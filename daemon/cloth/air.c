#include "daemon/cloth/air.h"

#include "daemon/cloth/particles/schedule.h"
#include "kernels/list.h"

#include <string.h>
#include <sys/param.h>

static bool meets_smoke(const struct particle_system *system, const struct scene *scene) {
    return system->cloth_count > 0 && scene->smoke.cells[0] > 0;
}

// Nodes that a cut appends feel no flow until the smoke next steps.
static bool make_room(struct cloth *cloth, struct error *error) {
    const size_t room = cloth->air.load.flow ? (size_t)(cloth->air.load.load - cloth->air.load.flow) : 0;
    if (room >= cloth->padded_count)
        return true;
    if (!LIST_RESERVE(&cloth->air.start, cloth->padded_count))
        return FAIL_OUT_OF_MEMORY(error);
    struct quad *both = device_allocate(cloth->device, 2 * cloth->air.start.room * sizeof *both);
    if (!both)
        return FAIL_OUT_OF_MEMORY(error);
    const struct air_load old = cloth->air.load;
    cloth->air.load = (struct air_load){both, both + cloth->air.start.room};
    struct quad *passing;
    bool kept = NEW(passing, room) || FAIL_OUT_OF_MEMORY(error);
    for (int part = 0; kept && part < 2; part++) {
        device_download(cloth->device, passing, part ? old.load : old.flow, room * sizeof *both);
        kept = device_wait(cloth->device, error);
        device_upload(cloth->device, both + part * cloth->air.start.room, passing, room * sizeof *both);
    }
    free(passing);
    device_release(cloth->device, old.flow);
    return kept;
}

// Without the memory for it, the cloth leaves its smoke behind.
void cloth_air_note_teleport(struct cloth *cloth) {
    const size_t count = cloth->rest.mesh.node_count, known = cloth->air.start.count;
    cloth->air.start.count = 0;
    if (!cloth->air.load.flow || cloth->air.teleported_from.count > 0 ||
        !LIST_RESERVE(&cloth->air.teleported_from, count))
        return;
    cloth->air.teleported_from.count = count;
    memcpy(cloth->air.teleported_from.items, cloth->host.base, count * sizeof(struct quad));
    memcpy(cloth->air.teleported_from.items, cloth->air.start.items, known * sizeof(struct quad));
}

// Notes where those nodes are that have no start in this period yet: at first all, and later any that a cut
// adds.
static bool complete_start(struct cloth *cloth, struct error *error) {
    const size_t count = cloth->rest.mesh.node_count, known = cloth->air.start.count;
    if (known == count)
        return true;
    if (!make_room(cloth, error))
        return false;
    device_download(cloth->device, cloth->air.start.items + known, cloth->nodes.base + known,
                    (count - known) * sizeof(struct quad));
    cloth->air.start.count = count;
    if (cloth->air.teleported_from.count != count) // it was cut after a teleport, and leaves its smoke behind
        cloth->air.teleported_from.count = 0;
    return true;
}

bool cloth_air_note_start(const struct particle_system *system, const struct scene *scene,
                          struct error *error) {
    for (uint32_t k = 0; k < system->cloth_count; k++)
        if (meets_smoke(system, scene) && !complete_start(system->cloths[k], error))
            return false;
    return true;
}

bool cloth_air_fill_coupling(const struct particle_system *system, const struct scene *scene,
                             struct coupling *coupling, struct error *error) {
    coupling->colliders.count = 0;
    for (uint32_t k = 0; k < system->collider_count; k++)
        if (system->colliders[k]->shape.kind != SHAPE_NONE &&
            !LIST_APPEND(&coupling->colliders, system->colliders[k]))
            return FAIL_OUT_OF_MEMORY(error);
    coupling->shells.count = 0;
    if (!coupling->closes_period)
        return true;
    for (uint32_t k = 0; k < system->cloth_count; k++) {
        struct cloth *cloth = system->cloths[k];
        const struct mesh *mesh = &cloth->rest.mesh;
        const struct coupled_shell shell = {
            .node_count = mesh->node_count,
            .padded_count = cloth->padded_count,
            .triangle_count = mesh->triangle_count,
            .triangles = mesh->triangles,
            .before = cloth->air.start.items,
            .after = cloth->host.base,
            .teleported_from = cloth->air.teleported_from.count ? cloth->air.teleported_from.items : NULL,
            .positions = cloth->nodes.base,
            .air_load = cloth->air.load};
        cloth->air.teleported_from.count = cloth->air.start.count = 0;
        if (meets_smoke(system, scene) && !LIST_APPEND(&coupling->shells, shell))
            return FAIL_OUT_OF_MEMORY(error);
    }
    return true;
}

static bool copy_teleport(struct cloth *cloth, struct archive *archive, struct error *error) {
    if (archive_is_reading(archive) && archive_has(archive, "teleported_from")) {
        if (!LIST_RESERVE(&cloth->air.teleported_from, cloth->rest.mesh.node_count))
            return FAIL_OUT_OF_MEMORY(error);
        cloth->air.teleported_from.count = cloth->rest.mesh.node_count;
    }
    return cloth->air.teleported_from.count != cloth->rest.mesh.node_count ||
           cloth_archive_by_vertex(cloth, cloth->air.teleported_from.items, "teleported_from", 3, archive);
}

// Within a period. Nodes that were appended in the last step start where they are.
static bool copy_start(struct cloth *cloth, struct archive *archive) {
    const size_t count = cloth->rest.mesh.node_count, known = cloth->air.start.count;
    if (!archive_includes(archive, "air_start", known > 0))
        return true;
    if (archive_is_reading(archive))
        cloth->air.start.count = count;
    else
        memcpy(cloth->air.start.items + known, cloth->host.base + known,
               (count - known) * sizeof(struct quad));
    return cloth_archive_by_vertex(cloth, cloth->air.start.items, "air_start", 3, archive);
}

bool cloth_air_archive(struct cloth *cloth, struct archive *archive, struct error *error) {
    if (!archive_includes(archive, "air_flow", cloth->air.load.flow != NULL))
        return true;
    return make_room(cloth, error) && copy_teleport(cloth, archive, error) && copy_start(cloth, archive) &&
           cloth_archive_quads(cloth, cloth->air.load.flow, "air_flow", 4, archive, error) &&
           cloth_archive_quads(cloth, cloth->air.load.load, "air_load", 4, archive, error);
}

static void blow(struct cloth *cloth, const struct scene *scene, float seconds) {
    const struct smoke_def *smoke = &scene->smoke;
    struct blow_air_args args = {.nodes = cloth->nodes,
                                 .rings = cloth->rings,
                                 .exposure =
                                     (float)(scene->air.density / 2 * seconds / cloth->fabric.density),
                                 .density = (float)cloth->fabric.density,
                                 .seconds = seconds,
                                 .is_steady = cloth->method->takes_steady_air,
                                 .painted = cloth->paint.on_device};
    if (smoke->cells[0] > 0)
        args.air_load = cloth->air.load;
    for (int axis = 0; axis < 3; axis++) {
        args.wind[axis] = (float)scene->air.wind[axis] + cloth->air.carried_wind[axis];
        args.grid_low[axis] = cloth->air.grid_origin[axis];
        args.grid_high[axis] = (float)(args.grid_low[axis] + smoke->cells[axis] * smoke->cell_size);
    }
    cloth_absorb(cloth);
    DEVICE_RUN_TILES(cloth->device, place_nodes, cloth_tiles(cloth), 0.7f, cloth->nodes);
    device_queue(cloth->device, KERNEL_ID_blow_air, cloth_range(cloth, 4), &args, sizeof args);
}

// A steady acceleration can be kept through several short outer substeps, and friction can hold cloth against
// it.
void cloth_air_blow(struct cloth *cloth, const struct scene *scene, uint32_t outer) {
    const struct cloth_schedule *schedule = &cloth->schedule;
    const uint32_t fitting = (uint32_t)(LONGEST_OUTER_SUBSTEP * scene->rate * schedule->outer_substeps),
                   span = cloth->method->takes_steady_air ? MAX(fitting, 1) : 1;
    const uint32_t substeps = cloth_outer_start(cloth, MIN(outer + span, schedule->outer_substeps)) -
                              cloth_outer_start(cloth, outer);
    if (scene->air.density > 0 && outer % span == 0)
        blow(cloth, scene, (float)(substeps / (scene->rate * schedule->substeps)));
    if (scene->air.density == 0 && outer == 0) {
        cloth_absorb(cloth);
        DEVICE_RUN_TILES(cloth->device, clear_quads, cloth_tiles(cloth), 0.2f, cloth->nodes.air);
    }
}
