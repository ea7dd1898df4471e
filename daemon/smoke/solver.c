// The smoke as a world sees it: patches, fields and figures.
#include "daemon/solver.h"

#include "daemon/smoke/snapshot.h"
#include "daemon/smoke/warnings.h"
#include "kernels/list.h"

#include <stdlib.h>

struct smoke_solver {
    struct device *device;
    struct smoke *smoke; // NULL while the scene has none

    // Between `prepare` and what follows it. The first is `smoke` itself unless the grid comes or goes.
    struct smoke *next;
    struct emitter_shapes next_emitters;
};

// The kinds of field: each channel up to the fuel, and then these.
enum { FLAME = CHANNEL_FUEL + 1, VELOCITY, COLOR, PLACEMENT };

static bool has_smoke(const struct scene *scene) {
    return scene->smoke.cells[0] > 0;
}

static void *create(struct device *device) {
    struct smoke_solver *solver = calloc(1, sizeof *solver);
    if (solver)
        solver->device = device;
    return solver;
}

static void abandon(void *state) {
    struct smoke_solver *solver = state;
    emitter_shapes_free(&solver->next_emitters);
    if (solver->next != solver->smoke)
        smoke_destroy(solver->next);
    solver->next = solver->smoke;
}

static void destroy(void *state) {
    struct smoke_solver *solver = state;
    if (!solver)
        return;
    abandon(solver);
    smoke_destroy(solver->smoke);
    free(solver);
}

static bool is_same_grid(const struct smoke_def *a, const struct smoke_def *b) {
    bool same = a->cell_size == b->cell_size;
    for (int axis = 0; axis < 3; axis++)
        same = same && a->cells[axis] == b->cells[axis] && a->origin[axis] == b->origin[axis];
    return same;
}

static struct footprint footprint(const void *state, const struct scene *scene) {
    const struct smoke *smoke = state ? ((const struct smoke_solver *)state)->smoke : NULL;
    const bool is_held = has_smoke(scene) && grid_fits(scene->smoke.cells); // `prepare` refuses the rest
    const bool is_replaced = smoke && !is_same_grid(&smoke->air.def, &scene->smoke);
    const struct air *kept = smoke && !is_replaced ? &smoke->air : &(struct air){0};
    const size_t arrays =
        6 * (smoke_is_coloured(scene) || air_has_pigments(kept)) + 4 * (smoke_has_fuel(scene) || kept->flame);
    return (struct footprint){
        sizeof(struct smoke_solver) +
            (is_held ? smoke_footprint(scene) + arrays * air_channel_footprint(&scene->smoke) : 0),
        is_replaced ? air_footprint(&smoke->air.def) : 0};
}

static bool prepare(void *state, const struct scene *next, struct error *error) {
    struct smoke_solver *solver = state;
    if (!has_smoke(next)) {
        solver->next = NULL;
        return true;
    }
    if (!grid_fits(next->smoke.cells))
        return FAIL(error, ERROR_LIMIT,
                    "a grid this large must have more cells along x, since its rows are padded") ||
               AT_KEY(error, "smoke.cells");
    if (!solver->smoke || !is_same_grid(&solver->smoke->air.def, &next->smoke))
        solver->next = smoke_create(solver->device, &next->smoke);
    if (solver->next && smoke_make_room(solver->next, next) &&
        emitter_shapes_prepare(&solver->next_emitters, &solver->next->emitter_shapes, next))
        return true;
    abandon(solver);
    return FAIL(error, ERROR_LIMIT, "out of memory: the smoke needs %zu bytes", smoke_footprint(next)) ||
           AT_KEY(error, "smoke.cells");
}

static void commit(void *state, const struct scene *previous, const struct scene *next, bool teleport) {
    struct smoke_solver *solver = state;
    if (solver->next != solver->smoke)
        smoke_destroy(solver->smoke);
    solver->smoke = solver->next;
    if (solver->smoke)
        emitter_shapes_commit(&solver->smoke->emitter_shapes, &solver->next_emitters, previous, next,
                              teleport);
}

static bool step(void *state, const struct scene *scene, struct coupling *coupling, struct error *error) {
    struct smoke_solver *solver = state;
    return !solver->smoke || smoke_step(solver->smoke, scene, coupling, error);
}

static void list_fields(const void *state, const struct scene *scene, field_visitor *visit, void *context) {
    const struct smoke_solver *solver = state;
    if (!has_smoke(scene))
        return;
    const uint32_t *cells = scene->smoke.cells;
    const struct smoke *smoke = solver->next ? solver->next : solver->smoke;
    const struct field fields[] = {
        {"smoke",
         channel_names[CHANNEL_SMOKE],
         FIELD_FLOAT32,
         3,
         {cells[2], cells[1], cells[0]},
         .kind = CHANNEL_SMOKE},
        {"smoke",
         channel_names[CHANNEL_HEAT],
         FIELD_FLOAT32,
         3,
         {cells[2], cells[1], cells[0]},
         .kind = CHANNEL_HEAT},
        {"smoke",
         channel_names[CHANNEL_FUEL],
         FIELD_FLOAT32,
         3,
         {cells[2], cells[1], cells[0]},
         .kind = CHANNEL_FUEL},
        {"smoke", "flame", FIELD_FLOAT32, 3, {cells[2], cells[1], cells[0]}, .kind = FLAME},
        {"smoke", "velocity", FIELD_FLOAT32, 4, {cells[2], cells[1], cells[0], 3}, .kind = VELOCITY},
        {"smoke", "color", FIELD_FLOAT32, 4, {cells[2], cells[1], cells[0], 3}, .kind = COLOR},
        {"smoke", "placement", FIELD_FLOAT32, 1, {4}, smoke->placement_revision, .kind = PLACEMENT}};
    const bool is_listed[] = {true,
                              scene->smoke.publish_temperature,
                              scene->smoke.publish_fuel,
                              scene->smoke.publish_flame,
                              scene->smoke.publish_velocity,
                              scene->smoke.publish_color,
                              true};
    for (int kind = 0; kind <= PLACEMENT; kind++)
        if (is_listed[kind])
            visit(context, &fields[kind]);
}

static void write_field(void *state, const struct scene *scene, const struct field *field, void *data) {
    const struct air *air = &((struct smoke_solver *)state)->smoke->air;
    const struct smoke_grid *grid = &air->grid;
    if (field->kind == PLACEMENT) {
        for (int k = 0; k < 4; k++)
            ((float *)data)[k] = (float)(k < 3 ? scene->smoke.origin[k] : scene->smoke.cell_size);
        return;
    }
    const size_t cells = (size_t)grid->cells[0] * grid->cells[1] * grid->cells[2];
    float *packed = device_export(air->device, data, cells * sizeof(float) * (field->rank == 4 ? 3 : 1));
    const struct range each_cell = {grid->cells[0], grid->cells[1], grid->cells[2], 2};
    if (packed && field->kind == VELOCITY)
        DEVICE_RUN(air->device, smoke_publish_velocity, each_cell, *grid, air->flags, air->velocity, packed);
    else if (packed && field->kind == COLOR)
        DEVICE_RUN(air->device, smoke_publish_color, each_cell, *grid, air->channels, packed);
    else if (packed)
        DEVICE_RUN(air->device, smoke_publish, grid_cells(grid, 0.3f), *grid,
                   field->kind == FLAME ? air->flame : air->channels.of[field->kind], packed);
}

static void report(const void *state, struct report *report) {
    const struct smoke_solver *solver = state;
    if (!solver->smoke)
        return;
    const struct air *air = &solver->smoke->air;
    smoke_warn(solver->smoke, report);
    report->figure(report, "smoke", NULL, "pressure_residual", air->pressure_residual);
    report->figure(report, "smoke", NULL, "pressure_iterations", air->pressure_iterations);
    report->figure(report, "smoke", NULL, "cfl", air->cfl);
    report->figure(report, "smoke", NULL, "air_substeps", air->substeps);
    report->figure(report, "smoke", NULL, "transport_substeps", air->transport_substeps);
    report->figure(report, "smoke", "ledger", "emitted", air->ledger.emitted);
    report->figure(report, "smoke", "ledger", "vented", air->ledger.vented);
    report->figure(report, "smoke", "ledger", "sucked", air->ledger.sucked);
    report->figure(report, "smoke", "ledger", "decayed", air->ledger.decayed);
    report->figure(report, "smoke", "ledger", "present", air->ledger.present);
    if (air->ledger.fuel.emitted == 0)
        return;
    report->figure(report, "smoke", "fuel", "emitted", air->ledger.fuel.emitted);
    report->figure(report, "smoke", "fuel", "burned", air->ledger.fuel.burned);
    report->figure(report, "smoke", "fuel", "present", air->ledger.fuel.present);
}

static void list_troubles(const void *state, struct troubles *troubles) {
    const struct smoke_solver *solver = state;
    if (solver->smoke)
        smoke_list_troubles(solver->smoke, troubles);
}

static bool save_or_load(void *state, const struct scene *scene, struct archive *archive,
                         struct error *error) {
    struct smoke_solver *solver = state;
    return !solver->smoke || smoke_archive(solver->smoke, scene, archive, error);
}

const struct solver_type smoke_solver_type = {.footprint = footprint,
                                              .create = create,
                                              .destroy = destroy,
                                              .prepare = prepare,
                                              .commit = commit,
                                              .abandon = abandon,
                                              .step = step,
                                              .list_fields = list_fields,
                                              .write_field = write_field,
                                              .report = report,
                                              .list_troubles = list_troubles,
                                              .save = save_or_load,
                                              .load = save_or_load,
                                              .load_troubles = smoke_load_troubles};
