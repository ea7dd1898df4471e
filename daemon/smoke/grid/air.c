#include "daemon/smoke/grid/air.h"

static size_t lay_out(struct air *air, const struct smoke_def *def, void *block) {
    struct arena arena = {block, 0};
    air->grid = grid_of(def);
    for (int axis = 0; axis < 3; axis++) {
        air->velocity.along[axis] = grid_take(&air->grid, &arena);
        air->spare[0].along[axis] = grid_take(&air->grid, &arena);
        air->spare[1].along[axis] = grid_take(&air->grid, &arena);
    }
    air->density = grid_take(&air->grid, &arena);
    air->heat = grid_take(&air->grid, &arena);
    air->pressure = grid_take(&air->grid, &arena);

    air->flags = grid_take(&air->grid, &arena);
    air->totals = arena_take(&arena, TOTAL_SLOTS);
    sums_lay_out(&air->sums, &air->grid, &arena);
    multigrid_lay_out(&air->multigrid, &air->grid, &arena);
    return arena.bytes;
}

size_t air_footprint(const struct smoke_def *def) {
    struct air measured;
    return lay_out(&measured, def, NULL);
}

bool air_create(struct air *air, struct device *device, const struct smoke_def *def) {
    *air = (struct air){.device = device, .def = *def, .sums.device = device, .multigrid.device = device};
    air->memory = device_allocate(device, air_footprint(def));
    lay_out(air, def, air->memory);
    return air->memory != NULL;
}

bool air_admit_cloth(struct air *air) {
    if (!air->settled_pressure) {
        float *values = device_allocate(air->device, grid_values(&air->grid) * sizeof(float));
        air->settled_pressure = values ? values + grid_lead(&air->grid) : NULL;
    }
    return air->settled_pressure != NULL;
}

void air_destroy(struct air *air) {
    if (air->settled_pressure)
        device_release(air->device, air->settled_pressure - grid_lead(&air->grid));
    device_release(air->device, air->memory);
}

static bool is_same_face(const struct boundary_def *one, const struct boundary_def *other) {
    bool same = one->type == other->type;
    for (int axis = 0; axis < 3; axis++)
        same = same && one->velocity[axis] == other->velocity[axis];
    return same;
}

bool air_configure(struct air *air, const struct smoke_def *def, double seconds) {
    bool changed = false;
    for (int axis = 0; axis < 3; axis++) {
        air->grid.periodic[axis] = def->boundary[axis][0].type == BOUNDARY_PERIODIC;
        for (int side = 0; side < 2; side++) {
            const struct boundary_def *last = &air->def.boundary[axis][side],
                                      *face = &def->boundary[axis][side];
            changed |= last->type != face->type;
            air->is_bounded &= is_same_face(last, face);
        }
    }
    air->def = *def;
    air->seconds = seconds;
    return changed;
}

bool air_has_face(const struct air *air, enum boundary_type type) {
    for (int face = 0; face < 6; face++)
        if (air_face_is(air, face / 2, face % 2, type))
            return true;
    return false;
}

struct range air_faces(const struct air *air, float item_ns) {
    int32_t faces[3];
    for (int axis = 0; axis < 3; axis++)
        faces[axis] = air->grid.cells[axis] + air_face_is(air, axis, 1, BOUNDARY_OUTFLOW);
    return (struct range){round_to_lanes(faces[0]), faces[1], faces[2], item_ns};
}
