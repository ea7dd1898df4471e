#include "daemon/smoke/pockets.h"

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
static int32_t add_run(struct pockets *pockets, const int32_t *flags, int32_t first, int32_t row_end) {
    int32_t vents = vents_of(flags[first]), end = first + 1;
    while (end + STRETCH <= row_end && merely_extends(flags + end))
        end += STRETCH;
    for (; end < row_end && flags[end] & FACE_LINKED(0, 0); end++)
        vents |= vents_of(flags[end]);
    const uint32_t index = pockets->runs.count;
    BATCH_ADD(&pockets->runs, (struct pocket_run){first, end - first, .root = index, .is_open = vents != 0});
    return end;
}

static void find_runs_in_row(struct pockets *pockets, const int32_t *flags, int32_t cell, int32_t end) {
    while (cell < end)
        cell = flags[cell] & CELL_AIR ? add_run(pockets, flags, cell, end) : cell + 1;
}

static void find_runs(struct pockets *pockets, const struct smoke_grid *grid, const int32_t *flags) {
    pockets->runs.count = pockets->rows.count = 0;
    for (int32_t z = 0; z < grid->cells[2]; z++)
        for (int32_t y = 0; y < grid->stride[2] / grid->stride[1]; y++) {
            const int32_t row = grid_index(grid, (int32_t[]){0, y, z});
            BATCH_ADD(&pockets->rows, pockets->runs.count);
            if (y < grid->cells[1])
                find_runs_in_row(pockets, flags, row, row + grid->cells[0]);
        }
}

static uint32_t run_at(const struct pockets *pockets, const struct smoke_grid *grid, int32_t cell) {
    uint32_t run = pockets->rows.items[cell / grid->stride[1]];
    while (pockets->runs.items[run].first + pockets->runs.items[run].count <= cell)
        run++;
    return run;
}

static uint32_t root_of(struct pocket_run *runs, uint32_t run) {
    for (; runs[run].root != run; run = runs[run].root)
        runs[run].root = runs[runs[run].root].root;
    return run;
}

static void join(struct pocket_run *runs, uint32_t one, uint32_t other) {
    one = root_of(runs, one);
    other = root_of(runs, other);
    runs[one].root = runs[other].root = one < other ? one : other;
}

// Joins a run to each that it is linked to across its low faces on one axis.
static void join_across(struct pockets *pockets, const struct smoke_grid *grid, const int32_t *flags,
                        uint32_t index, int axis) {
    struct pocket_run *runs = pockets->runs.items;
    const int32_t first = runs[index].first, end = first + (axis == 0 ? 1 : runs[index].count);
    const int32_t offset = grid_beyond(grid, first, axis, 0) - first;
    for (int32_t cell = first; cell < end; cell++)
        if (flags[cell] & FACE_LINKED(axis, 0)) {
            const uint32_t other = run_at(pockets, grid, cell + offset);
            join(runs, index, other);
            cell = runs[other].first + runs[other].count - 1 - offset;
        }
}

bool pockets_find(struct pockets *pockets, const struct smoke_grid *grid, const int32_t *flags) {
    if (pockets->is_current)
        return true;
    find_runs(pockets, grid, flags);
    if (pockets->runs.batch.failed || pockets->rows.batch.failed)
        return false;
    struct pocket_run *runs = pockets->runs.items;
    for (uint32_t k = 0; k < pockets->runs.count; k++)
        for (int axis = 0; axis < 3; axis++)
            join_across(pockets, grid, flags, k, axis);
    for (uint32_t k = 0; k < pockets->runs.count; k++) {
        struct pocket_run *root = &runs[runs[k].root = root_of(runs, k)];
        root->is_open |= runs[k].is_open;
        root->cells += runs[k].count;
    }
    return pockets->is_current = true;
}

struct pocket_run *pockets_at(const struct pockets *pockets, const struct smoke_grid *grid, int32_t cell) {
    return &pockets->runs.items[pockets->runs.items[run_at(pockets, grid, cell)].root];
}

struct account {
    struct pockets *pockets;
    const struct smoke_grid *grid;
    const int32_t *flags;
};

static void let_in(const struct account *account, int32_t cell, double speed) {
    if (account->flags[cell] & CELL_AIR)
        pockets_at(account->pockets, account->grid, cell)->surplus += speed;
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
    for (uint32_t k = 0; k < account->pockets->runs.count; k++)
        account->pockets->runs.items[k].surplus = 0;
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

bool pockets_balance(struct pockets *pockets, const struct air *air, const struct obstacles *obstacles,
                     const struct emitters *emitters) {
    pockets->balance.count = 0;
    pockets->overflows = false;
    if (!air_has_face(air, BOUNDARY_INFLOW) && obstacles->pushing_count == 0 && emitters->sinks.count == 0)
        return true;
    if (!pockets_find(pockets, &air->grid, obstacles->flags))
        return false;
    count_surplus(&(struct account){pockets, &air->grid, obstacles->flags}, air, obstacles, emitters);
    for (uint32_t k = 0; k < pockets->runs.count; k++) {
        const struct pocket_run *run = &pockets->runs.items[k], *pocket = &pockets->runs.items[run->root];
        if (pocket->is_open || pocket->surplus == 0)
            continue;
        BATCH_ADD(&pockets->balance,
                  (struct cell_run){run->first, run->count, (float)(pocket->surplus / pocket->cells), 0});
        pockets->overflows |= pocket->surplus > 0;
    }
    return BATCH_UPLOAD(&pockets->balance, air->device);
}

void pockets_draw_air(const struct pockets *pockets, const struct air *air, float *b) {
    DEVICE_RUN(air->device, smoke_draw, batch_range(pockets->balance.count, RUN_NS),
               pockets->balance.batch.on_device, b);
}

void pockets_drain(const struct pockets *pockets, const struct air *air, float cells_per_speed) {
    if (pockets->overflows)
        DEVICE_RUN(air->device, smoke_drain, batch_range(pockets->balance.count, RUN_NS),
                   .runs = pockets->balance.batch.on_device, .flags = air->flags, .heat = air->heat,
                   .cells_per_speed = cells_per_speed);
}

void pockets_free(struct pockets *pockets, struct device *device) {
    batch_free(&pockets->runs.batch, device);
    batch_free(&pockets->rows.batch, device);
    batch_free(&pockets->balance.batch, device);
}
