#include "daemon/solvers/solvers.h"

const struct solver_type *const solver_types[SOLVER_COUNT] = {
    [SOLVER_CLOTH] = &cloth_solver_type,
    [SOLVER_SMOKE] = &smoke_solver_type,
};

struct footprint solvers_footprint(const struct solvers *solvers, const struct scene *scene) {
    struct footprint sum = {cameras_footprint(scene), 0};
    for (int k = 0; k < SOLVER_COUNT; k++) {
        const struct footprint part = solver_types[k]->footprint(solvers->states[k], scene);
        sum.held += part.held;
        sum.replaced += part.replaced;
    }
    return sum;
}

bool solvers_create(struct solvers *solvers, struct device *device, struct error *error) {
    solvers->cameras.device = device;
    for (int k = 0; k < SOLVER_COUNT; k++)
        if (!(solvers->states[k] = solver_types[k]->create(device)))
            return FAIL_OUT_OF_MEMORY(error);
    return true;
}

void solvers_destroy(struct solvers *solvers) {
    for (int k = SOLVER_COUNT - 1; k >= 0; k--)
        if (solvers->states[k])
            solver_types[k]->destroy(solvers->states[k]);
    cameras_release(&solvers->cameras);
    free(solvers->coupling.colliders.items);
    free(solvers->coupling.shells.items);
    *solvers = (struct solvers){0};
}

static void abandon_first(struct solvers *solvers, int count) {
    while (count-- > 0)
        solver_types[count]->abandon(solvers->states[count]);
}

bool solvers_prepare(struct solvers *solvers, const struct scene *next, struct error *error) {
    for (int k = 0; k < SOLVER_COUNT; k++) {
        if (!solver_types[k]->prepare(solvers->states[k], next, error)) {
            abandon_first(solvers, k);
            return false;
        }
    }
    return true;
}

void solvers_commit(struct solvers *solvers, const struct scene *previous, const struct scene *next,
                    bool teleport) {
    for (int k = 0; k < SOLVER_COUNT; k++)
        solver_types[k]->commit(solvers->states[k], previous, next, teleport);
}

void solvers_abandon(struct solvers *solvers) {
    abandon_first(solvers, SOLVER_COUNT);
}

bool solvers_step(struct solvers *solvers, const struct scene *scene, uint64_t step,
                  struct allowance allowance, struct error *error) {
    solvers->coupling.closes_period = (step + 1) % scene_smoke_period(scene) == 0;
    for (int k = 0; k < SOLVER_COUNT; k++)
        if (solver_types[k]->begin_step)
            solver_types[k]->begin_step(solvers->states[k], scene, &solvers->coupling);
    for (int k = 0; k < SOLVER_COUNT; k++)
        if (!solver_types[k]->step(solvers->states[k], scene, &solvers->coupling, error))
            return false;
    for (int k = 0; k < SOLVER_COUNT; k++)
        if (solver_types[k]->end_step &&
            !solver_types[k]->end_step(solvers->states[k], scene, allowance, error))
            return false;
    return true;
}

bool solvers_are_at_rest(const struct solvers *solvers, const struct scene *scene) {
    for (int k = 0; k < SOLVER_COUNT; k++)
        if (!solver_types[k]->is_at_rest(solvers->states[k], scene))
            return false;
    return true;
}

void solvers_report(const struct solvers *solvers, struct report *report) {
    for (int k = 0; k < SOLVER_COUNT; k++)
        solver_types[k]->report(solvers->states[k], report);
}

void solvers_list_troubles(const struct solvers *solvers, struct troubles *troubles) {
    for (int k = 0; k < SOLVER_COUNT; k++)
        if (solver_types[k]->list_troubles)
            solver_types[k]->list_troubles(solvers->states[k], troubles);
}

bool solvers_load_troubles(struct archive *archive, struct troubles *troubles) {
    for (int k = 0; k < SOLVER_COUNT; k++)
        if (solver_types[k]->load_troubles && !solver_types[k]->load_troubles(archive, troubles))
            return false;
    return true;
}

bool solvers_save(struct solvers *solvers, const struct scene *scene, struct archive *archive,
                  struct error *error) {
    for (int k = 0; k < SOLVER_COUNT; k++)
        if (!solver_types[k]->save(solvers->states[k], scene, archive, error))
            return false;
    return archive_is_sound(archive);
}

bool solvers_load(struct solvers *solvers, const struct scene *scene, struct archive *archive,
                  struct error *error) {
    struct scene unpinned = *scene;
    unpinned.pin_count = 0;
    if (!solvers_prepare(solvers, &unpinned, error))
        return false;
    solvers_commit(solvers, NULL, &unpinned, false);
    for (int k = 0; k < SOLVER_COUNT; k++)
        if (!solver_types[k]->load(solvers->states[k], scene, archive, error))
            return false;
    return archive_is_sound(archive);
}
