#include "daemon/cloth/step.h"

#include "daemon/cloth/air.h"
#include "daemon/cloth/carrying.h"
#include "daemon/cloth/collision/collision.h"
#include "daemon/cloth/loads.h"
#include "daemon/cloth/particles/lifecycle.h"
#include "daemon/cloth/particles/schedule.h"
#include "daemon/cloth/pressure.h"
#include "daemon/cloth/sewing.h"
#include "daemon/cloth/sleep.h"
#include "daemon/cloth/teleport.h"
#include "daemon/geometry/pose.h"
#include "kernels/list.h"

#include <assert.h>
#include <string.h>

#define EACH_ISLAND(island, islands)                    \
    for (struct island *island = (islands)->list.items; \
         (island) < (islands)->list.items + (islands)->list.count; (island)++)

static void weigh(struct cloth *cloth, const struct particle_system *system) {
    DEVICE_RUN(cloth->device, weigh_nodes, cloth_range(cloth, 1), cloth->nodes, (float)cloth->fabric.density);
    for (uint32_t k = 0; k < system->pin_count; k++)
        if (system->pins[k]->cloth == cloth)
            pin_hold(system->pins[k]);
    if (system_skin_of(system, cloth))
        skin_hold(system_skin_of(system, cloth));
    cloth->weighings++;
    cloth->mass_changes++;
    cloth->needs_weighing = false;
}

static bool read_paint(struct cloth *cloth, const struct cloth_def *def, struct error *error) {
    if (!paint_maps_update(&cloth->paint, &cloth->rest, cloth->padded_count, def, cloth->device))
        return FAIL_OUT_OF_MEMORY(error);
    if (cloth->weighed_paint == cloth->paint.revision)
        return true;
    cloth->weighed_paint = cloth->paint.revision;
    cloth->needs_weighing = true;
    DEVICE_RUN(cloth->device, paint_nodes, cloth_range(cloth, 1), cloth->nodes, cloth->paint.on_device);
    return cloth->method->paint(cloth->method_state, cloth, error);
}

static bool read_skin(const struct particle_system *system, struct cloth *cloth, const struct scene *scene,
                      struct error *error) {
    struct skin *skin = system->skins[cloth->index];
    cloth->air.carried_wind = (point){0};
    const struct cloth_def *def = &scene->cloths[cloth->index];
    if (!skin || sewing_is_under_way(system, cloth))
        return cloth->is_carried.count == 0 || cloth_carry(cloth, def, NULL, error);
    return skin_bind(skin, scene, error) && skin_begin_step(skin, def, 1 / scene->rate, error);
}

static bool read_scene(const struct particle_system *system, const struct scene *scene, struct error *error) {
    for (uint32_t k = 0; k < system->cloth_count; k++) {
        struct cloth *cloth = system->cloths[k];
        const struct cloth_def *def = &scene->cloths[k];
        cloth->needs_weighing |= cloth->fabric.density != def->fabric.density;
        cloth->fabric = def->fabric;
        if (sewing_is_under_way(system, cloth)) // so that it slides to where it fits
            cloth->fabric.friction = 0;
        if (!read_skin(system, cloth, scene, error) || !read_paint(cloth, def, error) ||
            !(pressure_begin_step(system, cloth, def) || FAIL_OUT_OF_MEMORY(error)))
            return false;
        cloth_divide_step(cloth, def->substeps, 1 / scene->rate);
        if (cloth->needs_weighing)
            weigh(cloth, system);
    }
    for (uint32_t k = 0; k < system->pin_count; k++) {
        const struct pose pose = pose_in_world(scene, &scene->pins[k].placement);
        pin_set_goal(system->pins[k], &scene->pins[k], &pose);
    }
    return sewing_begin_step(system, scene) || FAIL_OUT_OF_MEMORY(error);
}

static struct step_plan plan_for(const struct cloth *cloth, const struct particle_system *system,
                                 const struct scene *scene) {
    return (struct step_plan){
        1 / scene->rate, cloth->schedule.substeps, cloth->schedule.outer_substeps, scene,
        .gravity = sewing_is_under_way(system, cloth) ? (point){0} : point_of(scene->gravity)};
}

static bool bears_on_a_collider(const struct island *island) {
    const struct cloth_contact *contact = &island->cloths[0]->contact;
    for (size_t k = 0; k < contact->loads.count; k++)
        for (int axis = 0; axis < 3; axis++)
            if (contact->loads.items[k].load.force[axis] != 0)
                return true;
    return false;
}

// The cloths of an island take their substeps together, so each gets the largest number that any of them
// needs.
static void share_substeps(const struct island *island, double seconds) {
    double thickness = INFINITY;
    for (uint32_t k = 0; k < island->cloth_count; k++)
        thickness = fmin(thickness, island->cloths[k]->fabric.thickness);
    uint32_t substeps = island->dynamics ? dynamics_least_substeps(island->dynamics, seconds, thickness) : 0;
    for (uint32_t k = 0; k < island->cloth_count; k++)
        substeps =
            island->cloths[k]->schedule.substeps > substeps ? island->cloths[k]->schedule.substeps : substeps;
    for (uint32_t k = 0; k < island->cloth_count; k++) {
        struct cloth_schedule *schedule = &island->cloths[k]->schedule;
        schedule->substeps = substeps;
        schedule->outer_substeps = even_parts(substeps, schedule->outer_substeps);
        schedule->outer_substeps_begun = 0;
    }
}

static void aim_pins(const struct particle_system *system, const struct cloth *cloth,
                     const struct step_plan *plan, uint32_t first, uint32_t end) {
    for (uint32_t k = 0; k < system->pin_count; k++)
        if (system->pins[k]->cloth == cloth)
            pin_aim(system->pins[k], plan, first, end);
}

static void begin_outer_substep(const struct particle_system *system, struct cloth *cloth,
                                const struct step_plan *plan) {
    struct cloth_schedule *schedule = &cloth->schedule;
    const uint32_t first = cloth_outer_start(cloth, schedule->outer_substeps_begun),
                   end = cloth_outer_start(cloth, ++schedule->outer_substeps_begun);
    schedule->outer_seconds = (float)(plan->seconds * (end - first) / plan->substeps);
    aim_pins(system, cloth, plan, first, end);
    if (schedule->outer_substeps_begun == schedule->outer_substeps && cloth->method->begin_outer_substep) {
        cloth_expose(cloth, NULL);
        DEVICE_RUN_TILES(cloth->device, copy_quads, cloth_tiles(cloth), 0.5f, cloth->nodes.mean_velocity,
                         cloth->nodes.displacement);
    }
    cloth_air_blow(cloth, plan->scene, schedule->outer_substeps_begun - 1);
    if (cloth->method->begin_outer_substep)
        cloth->method->begin_outer_substep(cloth->method_state, cloth, schedule->outer_seconds);
}

// One substep of the island's cloths, and then of what ties them to each other and to their skins.
static void take_substep(const struct island *island, const struct particle_system *system,
                         uint32_t substep) {
    struct cloth *const *cloths = island->cloths;
    for (uint32_t k = 0; k < island->cloth_count; k++) {
        pressure_push(cloths[k], (float)(cloths[k]->plan.seconds / cloths[k]->plan.substeps));
        cloths[k]->method->substep(cloths[k]->method_state, cloths[k], &cloths[k]->plan);
    }
    for (uint32_t k = 0; k < island->seam_count; k++) {
        const struct cloth *first = island->seams[k]->cloths[0];
        seam_pull(island->seams[k], &first->plan,
                  substep == cloth_outer_start(first, first->schedule.outer_substeps_begun - 1));
    }
    for (uint32_t k = 0; k < island->cloth_count; k++)
        if (system_skin_of(system, cloths[k]))
            skin_limit(system_skin_of(system, cloths[k]),
                       (float)(substep + 1) / (float)cloths[k]->plan.substeps);
}

static bool begin_step(const struct island *island, const struct particle_system *system,
                       const struct scene *scene) {
    for (uint32_t k = 0; k < island->cloth_count; k++) {
        struct cloth *cloth = island->cloths[k];
        cloth->plan = plan_for(cloth, system, scene);
        cloth->plan.is_supported = bears_on_a_collider(island);
        if (system_skin_of(system, cloth))
            skin_aim(system_skin_of(system, cloth), &scene->cloths[cloth->index].skin, &cloth->plan);
        if (!cloth->method->begin_step(cloth->method_state, cloth, &cloth->plan))
            return false;
    }
    for (uint32_t k = 0; k < island->seam_count; k++)
        seam_aim(island->seams[k], &island->seams[k]->cloths[0]->plan);
    return true;
}

static bool advance(struct island *island, const struct particle_system *system, const struct scene *scene,
                    struct error *error) {
    struct cloth *const *cloths = island->cloths;
    if (!begin_step(island, system, scene))
        return FAIL_OUT_OF_MEMORY(error);
    const struct step_plan *shared = &cloths[0]->plan;
    if (cloths[0]->method->whole_step) {
        aim_pins(system, cloths[0], shared, 0, shared->substeps);
        return cloths[0]->method->whole_step(cloths[0]->method_state, cloths[0], shared, error);
    }
    struct collision collision;
    const bool collides = collision_is_needed(island, scene);
    if (collides && !collision_begin_step(&collision, system->collision, island, shared))
        return FAIL_OUT_OF_MEMORY(error);
    for (uint32_t k = 0;
         !collides && system->collision && system->collision->node_forces && k < island->cloth_count; k++)
        DEVICE_RUN_TILES(cloths[k]->device, clear_quads, cloth_tiles(cloths[k]), 0.2f,
                         system->collision->node_forces + cloths[k]->first);
    for (uint32_t substep = 0; substep < shared->substeps; substep++) {
        if (cloths[0]->device->is_abandoned)
            return device_wait(cloths[0]->device, error);
        for (uint32_t k = 0; k < island->cloth_count; k++)
            if (substep == cloth_outer_start(cloths[k], cloths[k]->schedule.outer_substeps_begun))
                begin_outer_substep(system, cloths[k], shared);
        if (collides)
            collision_before_substep(&collision, substep);
        carrying_substep(island, system, substep);
        take_substep(island, system, substep);
        if (collides)
            collision_after_substep(&collision, substep);
    }
    carrying_substep(island, system, shared->substeps);
    if (collides)
        collision_end_step(&collision);
    for (uint32_t k = 0; k < island->seam_count; k++)
        seam_land(island->seams[k]);
    return true;
}

// Puts the held nodes on their targets, and the step's displacements into `base`.
static void land(struct cloth *cloth, const struct particle_system *system, bool meets_bodies) {
    cloth_absorb(cloth);
    if (system_skin_of(system, cloth))
        skin_land(system_skin_of(system, cloth));
    for (uint32_t k = 0; k < system->pin_count; k++)
        if (system->pins[k]->cloth == cloth)
            pin_land(system->pins[k], &cloth->plan);
    // Forces that act once in each outer substep make the velocity ripple, even at rest. So the published
    // velocity is the mean over the last outer substep. A body or a tool whose load needs ballast makes a
    // slower ripple, and then the mean is over the whole step.
    float per_second = cloth->method->begin_outer_substep ? 1 / cloth->schedule.outer_seconds : 0;
    if (meets_bodies && cloth->contact.wants_ballast) {
        DEVICE_RUN_TILES(cloth->device, clear_quads, cloth_tiles(cloth), 0.2f, cloth->nodes.mean_velocity);
        per_second = (float)(1 / cloth->plan.seconds);
    }
    DEVICE_RUN_TILES(cloth->device, rebase_nodes, cloth_tiles(cloth), 1.5f, cloth->nodes, per_second,
                     SPEED_LIMIT, cloth->summary.diverged);
    device_download(cloth->device, &cloth->summary.has_diverged, cloth->summary.diverged,
                    sizeof cloth->summary.has_diverged);
}

static void note_crossings(const struct island *island) {
    for (uint32_t k = 0; k < island->cloth_count; k++)
        island->cloths[k]->contact.crossings = k == 0 ? island->tally.crossings : 0;
}

// False when memory runs out.
static bool note_contact(const struct island *island, double seconds, struct contact_figures *figures) {
    const struct collision_tally *tally = &island->tally;
    uint32_t leaves = 0;
    note_crossings(island);
    for (uint32_t k = 0; k < island->cloth_count; k++) {
        struct cloth_contact *contact = &island->cloths[k]->contact;
        contact->contacts = k == 0 ? tally->most_contacts : 0;
        contact->may_be_tangled =
            tally->crossings || tally->collider_crossings || tally->buried_nodes || tally->has_yielded;
        contact->has_yielded = tally->has_yielded != 0;
        contact->wants_ballast = tally->wants_ballast != 0;
        contact->loads.count = 0;
        leaves += island->cloths[k]->bvh.view.leaf_count;
    }
    assert(leaves > 0);
    figures->searches += (tally->searched_leaves + leaves - 1) / leaves;
    figures->crossings_undone += tally->crossings_undone;
    figures->overflowed |= tally->overflowed || tally->has_missed_crossings;
    for (uint32_t k = 0; k < island->collider_count; k++) {
        struct collider_load load = {.collider = island->colliders[k].index};
        for (int part = 0; part < 6; part++)
            (part < 3 ? load.load.force : load.load.torque)[part % 3] =
                (float)((double)(int64_t)island->impulses[k][part] * island->impulse_unit / seconds);
        if (!LIST_APPEND(&island->cloths[0]->contact.loads, load))
            return false;
    }
    return true;
}

// Takes in what the device has sent about an island that was awake.
static bool take_results(const struct island *island, const struct particle_system *system,
                         const struct scene *scene, struct contact_figures *figures, struct error *error) {
    for (uint32_t k = 0; k < island->cloth_count; k++) {
        if (island->cloths[k]->summary.has_diverged)
            return cloth_fail_diverged(island->cloths[k], error);
        for (uint32_t pin = 0; pin < system->pin_count; pin++)
            if (system->pins[pin]->cloth == island->cloths[k]) {
                const struct pose reached = pose_in_world(scene, &scene->pins[pin].placement);
                pin_end_step(system->pins[pin], &reached, 1 / scene->rate);
            }
    }
    for (uint32_t k = 0; k < island->seam_count; k++)
        seam_end_step(island->seams[k], &island->cloths[0]->plan);
    return note_contact(island, 1 / scene->rate, figures) || FAIL_OUT_OF_MEMORY(error);
}

static bool step_island(struct stepper *stepper, struct island *island, const struct particle_system *system,
                        const struct scene *scene, struct error *error) {
    const bool has_smoke = scene->smoke.cells[0] > 0;
    share_substeps(island, 1 / scene->rate);
    sleep_begin_step(island, system, scene);
    if (!island->is_asleep &&
        !((!island->dynamics || carrying_begin_step(&stepper->dynamics, island, system, scene, error)) &&
          advance(island, system, scene, error)))
        return false;
    for (uint32_t k = 0; k < island->cloth_count; k++) {
        if (!island->is_asleep)
            land(island->cloths[k], system, island->dynamics != NULL);
        if (!island->is_asleep || has_smoke)
            cloth_survey(island->cloths[k], has_smoke);
    }
    return true;
}

static bool step_bodies_alone(struct dynamics *dynamics, const struct particle_system *system,
                              const struct scene *scene, struct error *error) {
    const uint32_t substeps = dynamics_least_substeps(dynamics, 1 / scene->rate, INFINITY);
    if (!dynamics_begin_step(dynamics, system_rigid_scene(system), scene, 0, 0, error))
        return false;
    for (uint32_t substep = 0; substep < substeps; substep++)
        dynamics_substep(dynamics, substep, substeps, 1 / scene->rate);
    dynamics_land(dynamics);
    return true;
}

// Only cuts, published strain and smoke look at the nodes on the host.
static void fetch_places(const struct particle_system *system, const struct scene *scene, bool smoke_steps) {
    for (uint32_t k = 0; k < system->cloth_count; k++) {
        const bool is_examined =
            cutting_threatens(scene, &scene->cloths[k]) || scene->cloths[k].publish_strain;
        system->cloths[k]->summary.has_places = false;
        if (is_examined || smoke_steps)
            cloth_fetch_places(system->cloths[k], is_examined);
    }
}

static bool step_all(struct stepper *stepper, const struct particle_system *system, const struct scene *scene,
                     bool smoke_steps, struct error *error) {
    struct dynamics *dynamics = &stepper->dynamics;
    if (!read_scene(system, scene, error))
        return false;
    carrying_weigh_pins(system, scene);
    if (!dynamics_foresee(dynamics, system_rigid_scene(system), scene, error) ||
        !islands_find(&stepper->islands, system, dynamics, scene, error))
        return false;
    EACH_ISLAND (island, &stepper->islands)
        if (!step_island(stepper, island, system, scene, error))
            return false;
    fetch_places(system, scene, smoke_steps);
    const struct island *with_bodies = stepper->islands.with_bodies;
    const bool bodies_sleep =
        with_bodies ? with_bodies->is_asleep : dynamics->count == 0 || bodies_are_calm(&system->bodies);
    if ((!with_bodies && !bodies_sleep && !step_bodies_alone(dynamics, system, scene, error)) ||
        !device_wait(dynamics->device, error) ||
        !dynamics_end_step(dynamics, system_rigid_scene(system), scene, bodies_sleep, error))
        return false;
    EACH_ISLAND (island, &stepper->islands) {
        for (uint32_t k = 0; k < island->cloth_count; k++)
            cloth_take_survey(island->cloths[k]);
        if (!island->is_asleep && !take_results(island, system, scene, &stepper->figures, error))
            return false;
        sleep_end_step(island, scene);
    }
    stepper->figures.bodies_overflowed = dynamics->contacts.has_overflowed;
    return true;
}

bool stepper_step(struct stepper *stepper, const struct particle_system *system, const struct scene *scene,
                  bool smoke_steps, struct error *error) {
    stepper->figures = (struct contact_figures){0};
    system_follow_animation_cuts(system, scene);
    for (uint32_t k = 0; k < system->collider_count; k++)
        if (!collider_begin_step(system->colliders[k], scene, &scene->colliders[k]))
            return FAIL_OUT_OF_MEMORY(error);
    if ((system->cloth_count > 0 || system->bodies.count > 0) &&
        !(cutting_note_start(system, scene, error) && step_all(stepper, system, scene, smoke_steps, error)))
        return false;
    loads_sum(system, scene);
    return true;
}

bool stepper_end_step(struct stepper *stepper, struct particle_system *system, const struct scene *scene,
                      struct allowance allowance, struct error *error) {
    if (!cutting_apply(&stepper->cutting, system, scene, allowance, error))
        return false;
    for (uint32_t k = 0; k < system->collider_count; k++)
        collider_end_step(system->colliders[k]);
    return true;
}

bool stepper_count_crossings(struct stepper *stepper, const struct particle_system *system,
                             const struct scene *scene, struct error *error) {
    if (system->cloth_count == 0)
        return true;
    if (!(sewing_begin_step(system, scene) || FAIL_OUT_OF_MEMORY(error)) ||
        !islands_find(&stepper->islands, system, NULL, scene, error))
        return false;
    EACH_ISLAND (island, &stepper->islands)
        if (system->collision && !collision_count_crossings(system->collision, island, scene))
            return FAIL_OUT_OF_MEMORY(error);
    if (!device_wait(system->cloths[0]->device, error))
        return false;
    EACH_ISLAND (island, &stepper->islands)
        note_crossings(island);
    return true;
}

void stepper_release(struct stepper *stepper) {
    islands_release(&stepper->islands);
    dynamics_release(&stepper->dynamics);
    cutting_release(&stepper->cutting);
}
