// The cloth solver as a world sees it.
#include "daemon/cloth/air.h"
#include "daemon/cloth/fields.h"
#include "daemon/cloth/saving.h"
#include "daemon/cloth/step.h"
#include "daemon/cloth/teleport.h"
#include "daemon/cloth/warnings.h"

// At the peak. tests/memory holds these to what is measured.
enum {
    BYTES_PER_VERTEX = 500,
    BYTES_PER_TRIANGLE = 600,
    BYTES_PER_HULL_TRIANGLE = 300,
    BYTES_PER_TOUCH = 600,
    BYTES_PER_CLOTH = 64 << 10
};

struct cloth_solver_state {
    struct device *device;
    struct cast cast, prepared;
    bool has_prepared;
    struct stepper stepper;
};

static size_t footprint(const struct scene *scene) {
    size_t bytes = 0, nodes = 0, hull_triangles = 0;
    bool touches = scene->cloth_count > 1 || scene->collider_count > 0;
    for (const struct cloth_def *def = scene->cloths; def < scene->cloths + scene->cloth_count; def++) {
        const size_t grid_nodes = (size_t)def->grid.nodes[0] * def->grid.nodes[1];
        const size_t vertices = grid_nodes + def->mesh.positions.rows;
        const size_t growth =
            cutting_threatens(scene, def) ? cutting_vertex_limit((uint32_t)vertices) - vertices : 0;
        nodes += vertices + growth;
        touches |= def->self_collision;
        bytes += BYTES_PER_CLOTH + (vertices + growth) * BYTES_PER_VERTEX +
                 (2 * (grid_nodes + growth) + def->mesh.triangles.rows) * BYTES_PER_TRIANGLE;
    }
    for (uint32_t k = 0; k < scene->collider_count; k++) {
        const struct mesh_def *mesh = &scene->colliders[k].shape.mesh;
        hull_triangles += mesh->triangles.rows;
        bytes += sizeof(struct obstacle) +
                 ((size_t)mesh->triangles.rows + mesh->positions.rows) * BYTES_PER_HULL_TRIANGLE;
    }
    return bytes + (touches && nodes > 0 ? search_most_touches(nodes, hull_triangles) * BYTES_PER_TOUCH : 0);
}

static void *create(struct device *device) {
    struct cloth_solver_state *solver;
    if (NEW(solver, 1))
        solver->device = device;
    return solver;
}

static void abandon(void *state) {
    struct cloth_solver_state *solver = state;
    cast_release(&solver->prepared, solver->device);
    solver->has_prepared = false;
}

static void destroy(void *state) {
    struct cloth_solver_state *solver = state;
    abandon(solver);
    cast_release(&solver->cast, solver->device);
    stepper_release(&solver->stepper);
    free(solver);
}

static bool prepare(void *state, const struct scene *next, struct error *error) {
    struct cloth_solver_state *solver = state;
    solver->has_prepared = cloth_methods_admit(solver->device, next, error) &&
                           cast_create(&solver->prepared, &solver->cast, next, solver->device, error);
    if (!solver->has_prepared)
        abandon(solver);
    return solver->has_prepared;
}

static void commit(void *state, const struct scene *previous, const struct scene *next, bool teleport) {
    struct cloth_solver_state *solver = state;
    const struct cast old = solver->cast;
    solver->cast = solver->prepared;
    solver->prepared = old;
    abandon(solver);
    cast_take_over(&solver->cast);
    if (teleport && previous)
        teleport_cast(&solver->cast, previous, next);
}

static bool step(void *state, const struct scene *scene, struct coupling *coupling, struct error *error) {
    struct cloth_solver_state *solver = state;
    return cloth_air_note_start(&solver->cast, scene, error) &&
           stepper_step(&solver->stepper, &solver->cast, scene, error) &&
           cloth_air_list_sails(&solver->cast, scene, coupling, error);
}

static bool end_step(void *state, const struct scene *scene, struct error *error) {
    struct cloth_solver_state *solver = state;
    return stepper_end_step(&solver->stepper, &solver->cast, scene, error);
}

static bool save(void *state, const struct scene *scene, struct archive *archive, struct error *error) {
    (void)scene;
    return cast_save(&((struct cloth_solver_state *)state)->cast, archive, error);
}

static bool restore(void *state, const struct scene *scene, struct archive *archive, struct error *error) {
    return cast_load(&((struct cloth_solver_state *)state)->cast, scene, archive, error);
}

static void list_fields(const void *state, const struct scene *scene, field_visitor *visit, void *context) {
    const struct cloth_solver_state *solver = state;
    cast_list_fields(solver->has_prepared ? &solver->prepared : &solver->cast, scene, visit, context);
}

static void write_field(void *state, const struct scene *scene, const struct field *field, void *data) {
    (void)scene;
    cast_write_field(&((struct cloth_solver_state *)state)->cast, field, data);
}

static void report(const void *state, struct report *report) {
    const struct cloth_solver_state *solver = state;
    cast_report(&solver->cast, &solver->stepper.contact.tally, report);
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
    .save = save,
    .load = restore,
    .list_fields = list_fields,
    .write_field = write_field,
    .report = report,
};
