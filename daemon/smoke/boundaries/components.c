#include "daemon/smoke/boundaries/components.h"

#include "kernels/list.h"

enum { RUN_NS = 50 };
enum { STRETCH = 8 }; // cells that are looked at together

// Whether a stretch of cells are all linked to the one before, and none is open to the outside.
static bool merely_extends(const int32_t *flags) {
    int32_t exceptions = 0;
    for (int k = 0; k < STRETCH; k++)
        exceptions |= vents_of(flags[k]) | (~flags[k] & FACE_LINKED(0, 0));
    return !exceptions;
}

// Adds the run that starts at a cell of air, and gives where it ends.
static int32_t add_run(struct components *components, const int32_t *flags, int32_t first, int32_t row_end) {
    int32_t vents = vents_of(flags[first]), end = first + 1;
    while (end + STRETCH <= row_end && merely_extends(flags + end))
        end += STRETCH;
    for (; end < row_end && flags[end] & FACE_LINKED(0, 0); end++)
        vents |= vents_of(flags[end]);
    const uint32_t index = components->runs.count;
    DEVICE_LIST_ADD(&components->runs,
                    (struct component_run){first, end - first, .root = index, .is_open = vents != 0});
    return end;
}

static void find_runs_in_row(struct components *components, const int32_t *flags, int32_t cell, int32_t end) {
    while (cell < end)
        cell = flags[cell] & CELL_AIR ? add_run(components, flags, cell, end) : cell + 1;
}

static void find_runs(struct components *components, const struct smoke_grid *grid, const int32_t *flags) {
    components->runs.count = components->rows.count = 0;
    for (int32_t z = 0; z < grid->cells[2]; z++)
        for (int32_t y = 0; y < grid->stride[2] / grid->stride[1]; y++) {
            const int32_t row = grid_index(grid, (int32_t[]){0, y, z});
            DEVICE_LIST_ADD(&components->rows, components->runs.count);
            if (y < grid->cells[1])
                find_runs_in_row(components, flags, row, row + grid->cells[0]);
        }
}

static uint32_t run_at(const struct components *components, const struct smoke_grid *grid, int32_t cell) {
    uint32_t run = components->rows.items[cell / grid->stride[1]];
    while (components->runs.items[run].first + components->runs.items[run].count <= cell)
        run++;
    return run;
}

static uint32_t root_of(struct component_run *runs, uint32_t run) {
    for (; runs[run].root != run; run = runs[run].root)
        runs[run].root = runs[runs[run].root].root;
    return run;
}

static void join(struct component_run *runs, uint32_t one, uint32_t other) {
    one = root_of(runs, one);
    other = root_of(runs, other);
    runs[one].root = runs[other].root = one < other ? one : other;
}

// Joins a run to each that it is linked to across its low faces on one axis.
static void join_across(struct components *components, const struct smoke_grid *grid, const int32_t *flags,
                        uint32_t index, int axis) {
    struct component_run *runs = components->runs.items;
    const int32_t first = runs[index].first, end = first + (axis == 0 ? 1 : runs[index].count);
    const int32_t offset = grid_beyond(grid, first, axis, 0) - first;
    for (int32_t cell = first; cell < end; cell++)
        if (flags[cell] & FACE_LINKED(axis, 0)) {
            const uint32_t other = run_at(components, grid, cell + offset);
            join(runs, index, other);
            cell = runs[other].first + runs[other].count - 1 - offset;
        }
}

bool components_find(struct components *components, const struct smoke_grid *grid, const int32_t *flags) {
    if (components->is_current)
        return true;
    find_runs(components, grid, flags);
    if (components->runs.list.failed || components->rows.list.failed)
        return false;
    struct component_run *runs = components->runs.items;
    for (uint32_t k = 0; k < components->runs.count; k++)
        for (int axis = 0; axis < 3; axis++)
            join_across(components, grid, flags, k, axis);
    for (uint32_t k = 0; k < components->runs.count; k++) {
        struct component_run *root = &runs[runs[k].root = root_of(runs, k)];
        root->is_open |= runs[k].is_open;
        root->cells += runs[k].count;
    }
    return components->is_current = true;
}

struct component_run *components_at(const struct components *components, const struct smoke_grid *grid,
                                    int32_t cell) {
    return &components->runs.items[components->runs.items[run_at(components, grid, cell)].root];
}

struct account {
    struct components *components;
    const struct smoke_grid *grid;
    const int32_t *flags;
};

static void let_in(const struct account *account, int32_t cell, double speed) {
    if (account->flags[cell] & CELL_AIR)
        components_at(account->components, account->grid, cell)->surplus += speed;
}

static void count_inflow(const struct account *account, int axis, int side, float velocity) {
    const struct smoke_grid *grid = account->grid;
    const struct range lines = grid_lines(grid, axis, 0);
    const int32_t layer = side * (grid->cells[axis] - 1) * grid->stride[axis];
    for (int32_t second = 0; second < lines.y; second++)
        for (int32_t first = 0; first < lines.x; first++)
            let_in(account, layer + line_at(grid, axis, first, second), side ? -velocity : velocity);
}

static void count_surplus(const struct account *account, const struct air *air,
                          const struct obstacles *obstacles, const struct emitters *emitters) {
    for (uint32_t k = 0; k < account->components->runs.count; k++)
        account->components->runs.items[k].surplus = 0;
    for (int face = 0; face < 6; face++)
        if (air_face_is(air, face / 2, face % 2, BOUNDARY_INFLOW))
            count_inflow(account, face / 2, face % 2,
                         (float)air->def.boundary[face / 2][face % 2].velocity[face / 2]);
    for (uint32_t k = 0; k < obstacles->pushing_count; k++) {
        const struct driven_face *face = &obstacles->driven.items[k];
        let_in(account, face->cell, face->push);
        let_in(account, grid_beyond(&air->grid, face->cell, face->axis, 0), -face->push);
    }
    for (uint32_t k = 0; k < emitters->sinks.count; k++) {
        const struct cell_run *sink = &emitters->sinks.items[k];
        for (int32_t cell = sink->first; cell < sink->first + sink->count; cell++)
            let_in(account, cell, -sink->amount);
    }
}

bool components_balance(struct components *components, const struct air *air,
                        const struct obstacles *obstacles, const struct emitters *emitters) {
    components->balance.count = 0;
    components->overflows = false;
    if (!air_has_face(air, BOUNDARY_INFLOW) && obstacles->pushing_count == 0 && emitters->sinks.count == 0)
        return true;
    if (!components_find(components, &air->grid, obstacles->flags))
        return false;
    count_surplus(&(struct account){components, &air->grid, obstacles->flags}, air, obstacles, emitters);
    for (uint32_t k = 0; k < components->runs.count; k++) {
        const struct component_run *run = &components->runs.items[k],
                                   *component = &components->runs.items[run->root];
        if (component->is_open || component->surplus == 0)
            continue;
        DEVICE_LIST_ADD(
            &components->balance,
            (struct cell_run){run->first, run->count, (float)(component->surplus / component->cells), 0});
        components->overflows |= component->surplus > 0;
    }
    return DEVICE_LIST_UPLOAD(&components->balance, air->device);
}

void components_draw_air(const struct components *components, const struct air *air, float *b) {
    DEVICE_RUN(air->device, smoke_draw, device_list_range(components->balance.count, RUN_NS),
               components->balance.list.on_device, b);
}

void components_drain(const struct components *components, const struct air *air, float cells_per_speed) {
    if (components->overflows)
        DEVICE_RUN(air->device, smoke_drain, device_list_range(components->balance.count, RUN_NS),
                   .runs = components->balance.list.on_device, .flags = air->flags, .heat = air->heat,
                   .cells_per_speed = cells_per_speed);
}

void components_free(struct components *components, struct device *device) {
    device_list_free(&components->runs.list, device);
    device_list_free(&components->rows.list, device);
    device_list_free(&components->balance.list, device);
}
