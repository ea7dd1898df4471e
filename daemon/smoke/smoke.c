// The order of the smoke's step. advance() is the outline: the host places the walls and emitters, and then
// each substep moves the air (advection, forces, viscosity, projection) and its contents (emission,
// transport, diffusion, burning).
#include "daemon/smoke/smoke.h"

#include "daemon/revision.h"
#include "daemon/smoke/solve/diffusion.h"
#include "daemon/smoke/solve/fine_transport.h"
#include "daemon/smoke/solve/pressure.h"
#include "daemon/smoke/solve/transport.h"
#include "daemon/smoke/solve/velocity.h"
#include "daemon/smoke/sources/emitters.h"

#include <assert.h>
#include <stdlib.h>

bool smoke_is_coloured(const struct scene *scene) {
    for (const struct emitter_def *def = scene->emitters; def < scene->emitters + scene->emitter_count; def++)
        if (def->has_color)
            return true;
    return scene->smoke.fire.has_color;
}

bool smoke_has_fuel(const struct scene *scene) {
    for (const struct emitter_def *def = scene->emitters; def < scene->emitters + scene->emitter_count; def++)
        if (def->has_fuel)
            return true;
    return scene->smoke.has_fire || scene->smoke.publish_fuel || scene->smoke.publish_flame;
}

size_t smoke_footprint(const struct scene *scene) {
    const struct smoke_grid grid = grid_of(&scene->smoke);
    // An estimate for the host's lists, which grow with the surfaces and with the rows of cells. It allows
    // for a few surfaces, and one byte for each cell.
    const size_t lists =
        grid_values(&grid) + (obstacles_are_in(scene) ? 768 : 256) * (size_t)grid.cells[1] * grid.cells[2];
    return sizeof(struct smoke) + air_footprint(&scene->smoke) + obstacles_footprint(scene, &grid) +
           colliders_footprint(scene) + tracked_shapes_footprint(scene) + lists +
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
    smoke->placement_revision = smoke->revision = revision_next();
    return smoke;
}

bool smoke_make_room(struct smoke *smoke, const struct scene *scene) {
    return (scene->cloth_count == 0 || air_allocate_cloth(&smoke->air)) &&
           (!smoke_has_fuel(scene) || air_allocate_fuel(&smoke->air)) &&
           (!smoke_is_coloured(scene) || air_allocate_pigments(&smoke->air)) &&
           (!obstacles_are_in(scene) || obstacles_allocate_fixed(&smoke->obstacles, &smoke->air));
}

struct smoke_extras smoke_lacks(const struct smoke *smoke) {
    const struct air *air = &smoke->air;
    return (struct smoke_extras){!air->settled_pressure, !air->flame, !air_has_pigments(air),
                                 !smoke->obstacles.fixed};
}

void smoke_release_extras(struct smoke *smoke, struct smoke_extras extras) {
    if (extras.of_cloth)
        air_release_cloth(&smoke->air);
    if (extras.of_fuel)
        air_release_fuel(&smoke->air);
    if (extras.of_colour)
        air_release_pigments(&smoke->air);
    if (extras.of_obstacles)
        obstacles_release_fixed(&smoke->obstacles);
}

void smoke_destroy(struct smoke *smoke) {
    if (!smoke)
        return;
    struct device *device = smoke->air.device;
    trails_free(&smoke->trails, device);
    fire_free(&smoke->fire, device);
    tracked_shapes_free(&smoke->tracked);
    emitter_means_free(&smoke->emitter_means);
    free((void *)smoke->surfaces.items);
    balance_free(&smoke->balance, device);
    containers_free(&smoke->containers, device);
    components_free(&smoke->components);
    obstacles_free(&smoke->obstacles, device);
    shells_free(&smoke->shells, device);
    colliders_free(&smoke->colliders);
    air_destroy(&smoke->air);
    free(smoke);
}

// Draws the moving surfaces into the flags. Containers are found from the last step's walls, so none is
// looked for if the grid's boundary types have changed since. They are found and packed where they were
// before the grid moved, since it may leave that place behind.
static bool redraw_walls(struct smoke *smoke, const struct coupling *coupling, const struct grid_move *move,
                         bool has_same_faces) {
    struct air *air = &smoke->air;
    struct obstacles *obstacles = &smoke->obstacles;
    if (has_same_faces) {
        colliders_note_leaps(&smoke->colliders, coupling, &smoke->containers);
        shells_note_leaps(&smoke->shells, &smoke->containers);
    }
    if (!containers_find(&smoke->containers, &smoke->components, &air->grid, obstacles->flags, move))
        return false;
    if (move->is_any)
        obstacles_shift(obstacles, air, move->shift);
    obstacles_begin(obstacles, air);
    colliders_add_moving(&smoke->colliders, obstacles, air);
    shells_add_moving(&smoke->shells, obstacles, air);
    smoke->components.is_current = false;
    return containers_pack(&smoke->containers, &smoke->components, air, obstacles->flags, move);
}

static bool finish_walls(struct smoke *smoke) {
    return obstacles_finish(&smoke->obstacles, &smoke->components, &smoke->air) &&
           shells_soften(&smoke->obstacles, &smoke->components, &smoke->air);
}

static bool place_emitters(struct smoke *smoke, const struct scene *scene) {
    struct visibility *visibility = &smoke->trails.coverage.samples.visibility;
    visibility->surfaces.count = 0;
    for (uint32_t k = 0; k < smoke->colliders.placed.count; k++)
        DEVICE_LIST_ADD(&visibility->surfaces, &smoke->colliders.placed.items[k].after);
    for (uint32_t k = 0; k < smoke->shells.shapes.count; k++)
        if (smoke->shells.shapes.items[k].meets_grid)
            DEVICE_LIST_ADD(&visibility->surfaces, &smoke->shells.shapes.items[k].after);
    return trails_place(&smoke->trails, smoke->tracked.of[TRACKED_EMITTERS].items, scene, &smoke->air,
                        smoke->obstacles.flags);
}

// All of a step's work on the host. Surfaces stand where the step ends, and push the air at their mean
// velocity.
static bool lay_out_step(struct smoke *smoke, const struct scene *scene, const struct coupling *coupling,
                         struct error *error) {
    struct air *air = &smoke->air;
    const struct grid_move move = follower_keep_up(&smoke->follower, scene);
    const struct smoke_def def = follower_locate(&smoke->follower, scene);
    const bool has_same_faces = !air_configure(air, &def, scene_smoke_period(scene) / scene->rate);
    smoke->colliders.is_drawn &= has_same_faces && !(move.is_any && smoke->obstacles.fixed);
    if (move.is_any)
        smoke->placement_revision = revision_next();
    bool changed;
    const bool has_walls = shells_place(&smoke->shells, coupling, air, &changed) &&
                           colliders_place(&smoke->colliders, coupling, &smoke->obstacles, air, &changed) &&
                           (!changed || redraw_walls(smoke, coupling, &move, has_same_faces));
    if (has_walls && move.is_any)
        follower_shift_air(&smoke->follower, air, move.shift);
    return (has_walls && (!changed || finish_walls(smoke)) && place_emitters(smoke, scene) &&
            fire_plan(&smoke->fire, &smoke->components, air, smoke->obstacles.flags) &&
            balance_plan(&smoke->balance, &smoke->components, air, &smoke->obstacles,
                         &smoke->trails.lists[TRAIL_SINKS])) ||
           FAIL(error, ERROR_LIMIT, "out of memory for the smoke's obstacles and emitters");
}

static void move_air(struct smoke *smoke, const struct scene *scene) {
    struct air *air = &smoke->air;
    velocity_advect(air, scene);
    velocity_accelerate(air, scene);
    obstacles_drag(&smoke->obstacles, air);
    if (air->def.viscosity > 0)
        diffusion_of_velocity(air, smoke->obstacles.wetted.list.on_device, smoke->obstacles.wetted.count);
    else
        velocity_bound(air, &air->velocity);
    emitters_hold_velocity(&smoke->trails, scene, air);
    obstacles_push(&smoke->obstacles, air);
    shells_yield(&smoke->obstacles, air);

    float *b = pressure_begin(air);
    emitters_draw_air(&smoke->trails, air, b);
    fire_expand(&smoke->fire, air, b);
    balance_draw_air(&smoke->balance, air, b);
    pressure_project(air, b);
    shells_sum_pressure_jumps(&smoke->obstacles, air);
    velocity_bound(air, &air->velocity);
}

struct carrying {
    struct smoke *smoke;
    const struct scene *scene;
    const struct transport *transport;
};

// Emitters act in each substep of transport, so that fast air draws a streak from them and not a row of
// puffs.
static void carry(void *context) {
    const struct carrying *carrying = context;
    struct smoke *smoke = carrying->smoke;
    emitters_emit(&smoke->trails, carrying->scene, &smoke->air);
    transport_substep(carrying->transport, &smoke->air);
    emitters_drain(&smoke->trails, &smoke->air, carrying->transport);
    balance_drain(&smoke->balance, &smoke->air, carrying->transport);
}

// Smoke decays and air cools once in a step, in its last substep.
static double fading_seconds(const struct air *air, uint32_t substep) {
    return substep + 1 == air->substeps ? air->step_seconds : 0;
}

static void move_contents(struct smoke *smoke, const struct scene *scene, uint32_t substep) {
    struct air *air = &smoke->air;
    const struct transport transport = transport_begin(air, obstacles_are_moving(&smoke->obstacles));
    if (substep == 0)
        redistribution_move_smoke(&smoke->obstacles.redistribution, air, &transport.debts);
    transport_plan(&transport, air, &smoke->trails.emitting, smoke->balance.fastest);
    transport_loop(air, carry, &(struct carrying){smoke, scene, &transport});
    balance_settle_debts(&smoke->balance, air, &transport);
    transport_end(&transport, air);
    diffusion_of_contents(air);
    if (substep + 1 == air->substeps) {
        containers_unpack(&smoke->containers, air);
        emitters_hold_whole(&smoke->trails, scene, air);
    }
    fire_burn(air);
    transport_fade(&transport, air, fading_seconds(air, substep));
    fine_transport_refine(air, air_substep_seconds(air));
}

// The step's one wait for the device, after which its sums go into the ledger and the figures.
static bool take_results(struct smoke *smoke, const struct scene *scene, struct error *error) {
    struct air *air = &smoke->air;
    struct substep_record records[MAX_AIR_SUBSTEPS];
    device_download(air->device, records, air->records + 1, air->substeps * sizeof *records);
    emitters_download_tallies(&smoke->trails, air);
    shells_download_pressures(&smoke->obstacles, air);
    if (!device_wait(air->device, error))
        return false;
    for (uint32_t substep = 0; substep < air->substeps; substep++) {
        if (!pressure_account(air, &records[substep].solve, error) ||
            !transport_account(air, &records[substep], fading_seconds(air, substep), error))
            return false;
        fire_account(air, records[substep].fire);
    }
    emitters_account(&smoke->trails, scene, air);
    redistribution_account(&smoke->obstacles.redistribution, air);
    containers_account(&smoke->containers, air);
    follower_account(&smoke->follower, air);
    return true;
}

static bool advance(struct smoke *smoke, const struct scene *scene, const struct coupling *coupling,
                    struct error *error) {
    struct air *air = &smoke->air;
    if (!lay_out_step(smoke, scene, coupling, error))
        return false;
    velocity_plan_substeps(air, emitters_held_speed(&smoke->trails, scene));
    air_begin_records(air);
    emitters_hold_whole(&smoke->trails, scene, air);
    for (uint32_t substep = 0; substep < air->substeps; substep++, air->record++) {
        move_air(smoke, scene);
        move_contents(smoke, scene, substep);
    }
    assert(air->scratch.count == SCRATCH_ARRAYS); // every borrowed array is back
    if (!take_results(smoke, scene, error))
        return false;
    air->steps++;
    return shells_find_loads(&smoke->shells, coupling, &smoke->obstacles, air, scene->air.density) ||
           FAIL_OUT_OF_MEMORY(error);
}

// If the smoke steps less often than the world, swaps in the tracked colliders, whose motion spans the
// smoke's whole period and not only the world's last step.
static bool span_period(struct smoke *smoke, struct coupling *coupling) {
    const struct tracked_list *tracked = &smoke->tracked.of[TRACKED_COLLIDERS];
    if (tracked->count == 0)
        return true;
    smoke->surfaces.count = 0;
    for (uint32_t k = 0; k < tracked->count; k++)
        if (tracked->items[k]->shape.kind != SHAPE_NONE && !LIST_APPEND(&smoke->surfaces, tracked->items[k]))
            return false;
    coupling->colliders.items = smoke->surfaces.items;
    return true;
}

bool smoke_step(struct smoke *smoke, const struct scene *scene, const struct coupling *coupling,
                struct error *error) {
    for (size_t k = 0; k < coupling->colliders.count; k++)
        if (coupling->colliders.items[k]->has_teleported)
            tracked_shapes_note_teleport(&smoke->tracked, scene, coupling->colliders.items[k]);
    if (!emitter_means_add_step(&smoke->emitter_means, scene))
        return FAIL_OUT_OF_MEMORY(error);
    smoke->has_just_stepped = coupling->closes_period;
    if (!coupling->closes_period)
        return true;
    const struct scene averaged = emitter_means_take(&smoke->emitter_means, scene);
    struct coupling spanned = *coupling;
    if (!tracked_shapes_begin_step(&smoke->tracked, scene) || !span_period(smoke, &spanned))
        return FAIL_OUT_OF_MEMORY(error);
    const bool has_advanced = advance(smoke, &averaged, &spanned, error);
    tracked_shapes_end_step(&smoke->tracked);
    smoke->revision = revision_next();
    return has_advanced;
}
