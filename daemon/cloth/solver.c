// The cloth solver as a world sees it.
#include "daemon/cloth/air.h"
#include "daemon/cloth/fields.h"
#include "daemon/cloth/footprint.h"
#include "daemon/cloth/methods.h"
#include "daemon/cloth/saving.h"
#include "daemon/cloth/sleep.h"
#include "daemon/cloth/state.h"
#include "daemon/cloth/step.h"
#include "daemon/cloth/teleport.h"
#include "daemon/cloth/warnings.h"

#include <string.h>

struct cloth_solver_state {
    struct device *device;
    struct particle_system system, prepared;
    bool has_prepared;
    struct stepper stepper;
};

static struct footprint footprint(const void *state, const struct scene *scene) {
    const struct cloth_solver_state *solver = state;
    return system_footprint(solver ? &solver->system : &(struct particle_system){0}, scene);
}

static void *create(struct device *device) {
    struct cloth_solver_state *solver;
    if (NEW(solver, 1))
        solver->device = solver->stepper.dynamics.device = device;
    return solver;
}

static void abandon(void *state) {
    struct cloth_solver_state *solver = state;
    system_release(&solver->prepared, solver->device);
    solver->has_prepared = false;
}

static void destroy(void *state) {
    struct cloth_solver_state *solver = state;
    abandon(solver);
    system_release(&solver->system, solver->device);
    stepper_release(&solver->stepper);
    free(solver);
}

static bool prepare(void *state, const struct scene *next, struct error *error) {
    struct cloth_solver_state *solver = state;
    solver->has_prepared = cloth_methods_admit(solver->device, next, error) &&
                           system_create(&solver->prepared, &solver->system, next, solver->device, error);
    if (!solver->has_prepared)
        abandon(solver);
    return solver->has_prepared;
}

// For two scenes with the same cloths.
static bool meet_the_same(const struct scene *previous, const struct scene *next) {
    if (previous->collider_count != next->collider_count)
        return false;
    for (uint32_t k = 0; k < next->collider_count; k++)
        if (previous->colliders[k].sharp != next->colliders[k].sharp)
            return false;
    for (uint32_t k = 0; k < next->cloth_count; k++) {
        const struct cloth_def *before = &previous->cloths[k], *after = &next->cloths[k];
        if (before->self_collision != after->self_collision || before->ignore.count != after->ignore.count)
            return false;
        for (uint32_t name = 0; name < after->ignore.count; name++)
            if (strcmp(before->ignore.items[name], after->ignore.items[name]) != 0)
                return false;
    }
    return true;
}

static void commit(void *state, const struct scene *previous, const struct scene *next, bool teleport) {
    struct cloth_solver_state *solver = state;
    const struct particle_system old = solver->system;
    solver->system = solver->prepared;
    solver->prepared = old;
    const bool disturbs = !previous || teleport || scene_sets_state(next) ||
                          solver->system.store != old.store || solver->system.collision != old.collision ||
                          !meet_the_same(previous, next) || !system_has_same_ties(&solver->system, &old);
    if (disturbs || (old.collider_count > 0 && memcmp(solver->system.colliders, old.colliders,
                                                      old.collider_count * sizeof *old.colliders) != 0))
        solver->system.bodies.calm_seconds = 0;
    abandon(solver);
    system_take_over(&solver->system);
    if (teleport && previous)
        system_teleport(&solver->system, previous, next);
    system_set_states(&solver->system, next);
    if (disturbs) {
        struct error left_for_the_next_step;
        system_disturb(&solver->system);
        stepper_count_crossings(&solver->stepper, &solver->system, next, &left_for_the_next_step);
    }
}

static bool step(void *state, const struct scene *scene, struct coupling *coupling, struct error *error) {
    struct cloth_solver_state *solver = state;
    for (uint32_t k = 0; k < solver->system.cloth_count; k++)
        solver->system.cloths[k]->air.grid_origin = point_of(coupling->grid_origin);
    return cloth_air_note_start(&solver->system, scene, error) &&
           stepper_step(&solver->stepper, &solver->system, scene,
                        scene->smoke.cells[0] > 0 && coupling->closes_period, error) &&
           cloth_air_fill_coupling(&solver->system, scene, coupling, error);
}

static bool end_step(void *state, const struct scene *scene, struct allowance allowance,
                     struct error *error) {
    struct cloth_solver_state *solver = state;
    return stepper_end_step(&solver->stepper, &solver->system, scene, allowance, error);
}

static bool is_at_rest(const void *state, const struct scene *scene) {
    (void)scene;
    const struct particle_system *system = &((const struct cloth_solver_state *)state)->system;
    for (uint32_t k = 0; k < system->cloth_count; k++)
        if (!cloth_is_asleep(system->cloths[k]))
            return false;
    return system->bodies.count == 0 || bodies_are_calm(&system->bodies);
}

static struct device_mesh cloth_mesh(const void *state, uint32_t index) {
    const struct cloth *cloth = ((const struct cloth_solver_state *)state)->system.cloths[index];
    return (struct device_mesh){cloth->nodes.base, cloth->triangles, cloth->rest.mesh.triangle_count};
}

static bool save(void *state, const struct scene *scene, struct archive *archive, struct error *error) {
    return system_save(&((struct cloth_solver_state *)state)->system, scene, archive, error);
}

// A snapshot may lack the counts of crossings.
static bool has_crossings(const struct particle_system *system, struct archive *archive) {
    for (uint32_t k = 0; k < system->cloth_count; k++) {
        archive_enter(archive, "cloths.%s", system->cloths[k]->name);
        if (!archive_has(archive, "crossings"))
            return false;
    }
    return true;
}

static bool restore(void *state, const struct scene *scene, struct archive *archive, struct error *error) {
    struct cloth_solver_state *solver = state;
    return system_load(&solver->system, scene, archive, error) &&
           (has_crossings(&solver->system, archive) ||
            stepper_count_crossings(&solver->stepper, &solver->system, scene, error));
}

static void list_fields(const void *state, const struct scene *scene, field_visitor *visit, void *context) {
    const struct cloth_solver_state *solver = state;
    system_list_fields(solver->has_prepared ? &solver->prepared : &solver->system, scene, visit, context);
}

static void write_field(void *state, const struct scene *scene, const struct field *field, void *data) {
    (void)scene;
    system_write_field(&((struct cloth_solver_state *)state)->system, field, data);
}

static void report(const void *state, struct report *report) {
    const struct cloth_solver_state *solver = state;
    system_report(&solver->system, &solver->stepper.figures, report);
}

static void list_troubles(const void *state, struct troubles *troubles) {
    const struct cloth_solver_state *solver = state;
    system_list_troubles(&solver->system, &solver->stepper.figures, troubles);
}

const struct solver_type cloth_solver_type = {
    .footprint = footprint,
    .create = create,
    .destroy = destroy,
    .prepare = prepare,
    .commit = commit,
    .abandon = abandon,
    .step = step,
    .end_step = end_step,
    .is_at_rest = is_at_rest,
    .cloth_mesh = cloth_mesh,
    .save = save,
    .load = restore,
    .list_fields = list_fields,
    .write_field = write_field,
    .report = report,
    .list_troubles = list_troubles,
};
