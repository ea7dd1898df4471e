// The smoke solver's table. It refuses every grid until its kernels are there.
#include "daemon/solver.h"

static size_t footprint(const struct scene *scene) {
    (void)scene;
    return 0;
}

static void *create(struct device *device) {
    return device;
}

static void leave(void *solver) {
    (void)solver;
}

static bool prepare(void *solver, const struct scene *next, struct error *error) {
    (void)solver;
    return !next->smoke.cells[0] || FAIL(error, ERROR_UNAVAILABLE, "this build has no smoke solver");
}

static void commit(void *solver, const struct scene *previous, const struct scene *next, bool teleport) {
    (void)solver, (void)previous, (void)next, (void)teleport;
}

static bool step(void *solver, const struct scene *scene, struct error *error) {
    (void)solver, (void)scene, (void)error;
    return true;
}

static void list_fields(const void *solver, const struct scene *scene, field_visitor *visit, void *context) {
    (void)solver, (void)scene, (void)visit, (void)context;
}

static void write_field(void *solver, const struct scene *scene, const struct field *field, void *data) {
    (void)solver, (void)scene, (void)field, (void)data;
}

static void report(const void *solver, struct report *sink) {
    (void)solver, (void)sink;
}

const struct solver_type smoke_solver_type = {footprint, create, leave,       prepare,     commit,
                                              leave,     step,   list_fields, write_field, report};
