#include "daemon/smoke/boundaries/components.h"

#include <stdlib.h>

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

void components_free(struct components *components) {
    free(components->runs.items);
    free(components->rows.items);
}
