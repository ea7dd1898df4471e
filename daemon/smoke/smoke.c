#include "daemon/smoke/smoke.h"

#include "daemon/revision.h"
#include "daemon/smoke/solve/diffusion.h"
#include "daemon/smoke/solve/pressure.h"
#include "daemon/smoke/solve/transport.h"
#include "daemon/smoke/solve/velocity.h"

#include <stdlib.h>
#include <string.h>

size_t smoke_footprint(const struct scene *scene) {
    const struct smoke_grid grid = grid_of(&scene->smoke);
    // The lists grow with surfaces and with rows; this allows for a few of the first, and a byte a cell.
    const size_t lists = grid_values(&grid) + 256 * (size_t)grid.cells[1] * grid.cells[2];
    return sizeof(struct smoke) + air_footprint(&scene->smoke) + obstacles_footprint(scene, &grid) +
           colliders_footprint(scene) + lists +
           (scene->cloth_count > 0 ? grid_values(&grid) * sizeof(float) : 0);
}

struct smoke *smoke_create(struct device *device, const struct smoke_def *def) {
    struct smoke *smoke = calloc(1, sizeof *smoke);
    if (!smoke)
        return NULL;
    if (!air_create(&smoke->air, device, def) || !obstacles_create(&smoke->obstacles, &smoke->air)) {
        smoke_destroy(smoke);
        return NULL;
    }
    smoke->colliders.fixed_changed = true;
    smoke->placement_revision = revision_next();
    return smoke;
}

bool smoke_make_room(struct smoke *smoke, const struct scene *scene) {
    return (scene->cloth_count == 0 || air_admit_cloth(&smoke->air)) &&
           (!obstacles_are_in(scene) || obstacles_admit(&smoke->obstacles, &smoke->air));
}

void smoke_destroy(struct smoke *smoke) {
    if (!smoke)
        return;
    shells_free(&smoke->shells, smoke->air.device);
    components_free(&smoke->components, smoke->air.device);
    emitters_free(&smoke->emitters, smoke->air.device);
    obstacles_free(&smoke->obstacles, smoke->air.device);
    colliders_free(&smoke->colliders);
    air_destroy(&smoke->air);
    free(smoke);
}

static void list_surfaces(const struct smoke *smoke, struct visibility *visibility) {
    visibility->surfaces.count = 0;
    for (uint32_t k = 0; k < smoke->colliders.count; k++)
        DEVICE_LIST_ADD(&visibility->surfaces, &smoke->colliders.items[k].shape);
    for (uint32_t k = 0; k < smoke->shells.shapes.count; k++)
        if (smoke->shells.shapes.items[k].meets_grid)
            DEVICE_LIST_ADD(&visibility->surfaces, &smoke->shells.shapes.items[k].after);
}

// All of a step's work on the host: it moves the surfaces and the emitters, and uploads their lists.
static bool lay_out_step(struct smoke *smoke, const struct scene *scene, const struct coupling *coupling) {
    struct air *air = &smoke->air;
    struct obstacles *obstacles = &smoke->obstacles;
    if (air_configure(air, &scene->smoke, 1 / scene->rate))
        smoke->colliders.fixed_changed = true;
    bool changed;
    if (!shells_place(&smoke->shells, coupling, air, &changed) ||
        !colliders_advance(&smoke->colliders, scene, obstacles, air, &changed))
        return false;
    if (changed) {
        obstacles_begin(obstacles, air);
        colliders_add_moving(&smoke->colliders, obstacles, air);
        shells_add_moving(&smoke->shells, obstacles, air);
        smoke->components.is_current = false;
        if (!obstacles_finish(obstacles, air) || !shells_soften(obstacles, &smoke->components, air))
            return false;
    }
    list_surfaces(smoke, &smoke->emitters.samples.visibility);
    return emitters_place(&smoke->emitters, scene, air, obstacles->flags) &&
           components_balance(&smoke->components, air, obstacles, &smoke->emitters);
}

static bool move_air(struct smoke *smoke, const struct scene *scene, struct error *error) {
    struct air *air = &smoke->air;
    if (!air->is_bounded)
        velocity_bound(air, &air->velocity);
    velocity_advect(air);
    obstacles_drag(&smoke->obstacles, air);
    velocity_bound(air, &air->velocity);
    velocity_accelerate(air, scene);
    diffusion_of_velocity(air);
    emitters_hold_velocity(&smoke->emitters, scene, air);
    obstacles_push(&smoke->obstacles, air);
    shells_yield(&smoke->obstacles, air);

    float *b = pressure_begin(air);
    emitters_draw_air(&smoke->emitters, air, b);
    components_draw_air(&smoke->components, air, b);
    if (!pressure_project(air, error))
        return false;
    shells_feel(&smoke->obstacles, air);
    velocity_bound(air, &air->velocity);
    air->is_bounded = true;
    return true;
}

static bool move_contents(struct smoke *smoke, const struct scene *scene, struct error *error) {
    struct air *air = &smoke->air;
    float cells_per_speed;
    if (!transport_plan(air, &cells_per_speed, error))
        return false;
    for (uint32_t substep = 0; substep < air->transport_substeps; substep++) {
        transport_substep(air, substep, cells_per_speed);
        emitters_drain(&smoke->emitters, air, cells_per_speed);
        components_drain(&smoke->components, air, cells_per_speed);
    }
    diffusion_of_contents(air);
    emitters_finish(&smoke->emitters, scene, air);
    return transport_finish(air, error);
}

bool smoke_step(struct smoke *smoke, const struct scene *scene, const struct coupling *coupling,
                struct error *error) {
    struct air *air = &smoke->air;
    memset(air->is_capped, 0, sizeof air->is_capped);
    air->has_abandoned_smoke = false;
    if (!lay_out_step(smoke, scene, coupling))
        return FAIL(error, ERROR_LIMIT, "out of memory for the smoke's obstacles and emitters");
    emitters_emit(&smoke->emitters, scene, air);
    if (!move_air(smoke, scene, error) || !move_contents(smoke, scene, error))
        return false;
    emitters_account(&smoke->emitters, air);
    redistribution_account(&smoke->obstacles.redistribution, air);
    air->steps++;
    return shells_find_loads(&smoke->shells, coupling, &smoke->obstacles, air, scene->air.density) ||
           FAIL_OUT_OF_MEMORY(error);
}
