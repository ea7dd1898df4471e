#include "daemon/smoke/solve/velocity.h"

#include "daemon/list.h"
#include "kernels/list.h"

#include <math.h>

static struct face_rule rule_of(const struct air *air, int axis, int side) {
    const struct boundary_def *face = &air->def.boundary[axis][side];
    struct face_rule rule = {.is_open = face->type == BOUNDARY_OUTFLOW,
                             .grips = face->type == BOUNDARY_NO_SLIP || face->type == BOUNDARY_INFLOW};
    for (int k = 0; k < 3; k++)
        if (rule.is_open)
            rule.velocity[k] = (float)(air->wind[k] + face->velocity[k]);
        else if (k != axis || face->type == BOUNDARY_INFLOW) // a wall moves only within its own plane
            rule.velocity[k] = (float)face->velocity[k];
    return rule;
}

void velocity_bound(const struct air *air, const struct vector_field *velocity) {
    const int32_t *cells = air->grid.cells;
    int32_t first[3] = {0, 0, 0}, end[3] = {cells[0] + 1, cells[1] + 1, cells[2] + 1};
    for (int turn = 1; turn <= 3; turn++) {
        const int axis = turn % 3, across = first_across(axis), other = second_across(axis);
        const struct range lines = {round_to_lanes(end[across] - first[across]), end[other] - first[other], 1,
                                    axis == 0 ? 10 : 1};
        DEVICE_RUN(air->device, smoke_bound, lines, .grid = air->grid, .velocity = *velocity,
                   .rules = {rule_of(air, axis, 0), rule_of(air, axis, 1)}, .axis = axis,
                   .first = {first[across], first[other]}, .end = end[across]);
        first[axis] = -1;
        end[axis] = cells[axis] + GHOST_CELLS;
    }
}

void velocity_advect(struct air *air) {
    const struct advection flow = {air->grid, air->flags, air->velocity, air->spare[0],
                                   air_cells_per_speed(air)};
    DEVICE_RUN(air->device, smoke_trace, air_faces(air, 4), flow);
    velocity_bound(air, &flow.traced);
    DEVICE_RUN(air->device, smoke_correct, air_faces(air, 7), flow, .result = air->spare[1]);
    SWAP(air->velocity, air->spare[1]);
}

static struct vector_field find_swirl(const struct air *air) {
    const struct vector_field swirl = air->spare[0];
    float *strength = air->spare[1].along[0];
    DEVICE_RUN(air->device, smoke_curl, grid_cells(&air->grid, 1), .grid = air->grid,
               .velocity = air->velocity, .curl = swirl, .strength = strength);
    grid_wrap(&air->grid, air->device, strength);
    DEVICE_RUN(air->device, smoke_confine, grid_cells(&air->grid, 1), .grid = air->grid, .flags = air->flags,
               .strength = strength, .curl = swirl, .gain = (float)(air->def.vorticity * air->seconds));
    for (int axis = 0; axis < 3; axis++)
        grid_wrap(&air->grid, air->device, swirl.along[axis]);
    return swirl;
}

static void ram_open_faces(const struct air *air) {
    for (int face = 0; face < 6; face++) {
        const int axis = face / 2, side = face % 2;
        const struct face_rule rule = rule_of(air, axis, side);
        const int32_t offset = side * air->grid.cells[axis] * air->grid.stride[axis];
        if (rule.is_open && (side ? rule.velocity[axis] < 0 : rule.velocity[axis] > 0))
            DEVICE_RUN(air->device, smoke_ram, grid_lines(&air->grid, axis, 3), .grid = air->grid,
                       .flags = air->flags + offset, .velocity = air->velocity.along[axis] + offset,
                       .axis = axis, .wind = rule.velocity[axis],
                       .cells_per_speed = air_cells_per_speed(air));
    }
}

void velocity_accelerate(struct air *air, const struct scene *scene) {
    const double *gravity = scene->gravity, weight = hypot(hypot(gravity[0], gravity[1]), gravity[2]);
    struct smoke_accelerate_args args = {air->grid, air->flags, air->velocity, .heat = air->heat};
    if (air->def.vorticity != 0)
        args.swirl = find_swirl(air);
    for (int axis = 0; axis < 3; axis++) {
        if (weight > 0)
            args.lift[axis] = (float)(-gravity[axis] / weight * air->def.buoyancy * air->seconds);
        // What changes the wind outside accelerates the air inside alike, and the projection then takes
        // back whatever walls forbid.
        if (air_has_face(air, BOUNDARY_OUTFLOW))
            args.gust[axis] = (float)(scene->air.wind[axis] - air->wind[axis]);
        air->wind[axis] = scene->air.wind[axis];
    }
    grid_wrap(&air->grid, air->device, air->heat);
    device_queue(air->device, KERNEL_ID_smoke_accelerate, air_faces(air, 1), &args, sizeof args);
    ram_open_faces(air);
}
