#include "daemon/smoke/solve/balance.h"

#include "kernels/list.h"

enum { RUN_NS = 50 };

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
                          const struct obstacles *obstacles, const cell_runs *sinks) {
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
    for (uint32_t k = 0; k < sinks->count; k++) {
        const struct cell_run *sink = &sinks->items[k];
        for (int32_t cell = sink->first; cell < sink->first + sink->count; cell++)
            let_in(account, cell, -sink->amount);
    }
}

static void list_make_up(struct balance *balance, const struct components *components) {
    for (uint32_t k = 0; k < components->runs.count; k++) {
        const struct component_run *run = &components->runs.items[k],
                                   *component = &components->runs.items[run->root];
        if (component->is_open || component->surplus == 0)
            continue;
        DEVICE_LIST_ADD(&balance->make_up,
                        (struct cell_run){run->first, run->count,
                                          .amount = (float)(component->surplus / component->cells)});
        balance->fastest = fmax(balance->fastest, -component->surplus / component->cells);
        balance->overflows |= component->surplus > 0;
    }
}

// Chains each component's runs behind its first.
static void list_indebted(struct balance *balance, const struct components *components) {
    if (!device_list_reserve(&balance->indebted.list, components->runs.count, sizeof(struct indebted_run)))
        return;
    struct indebted_run *runs = balance->indebted.items;
    for (uint32_t k = 0; k < components->runs.count; k++) {
        const struct component_run *run = &components->runs.items[k];
        runs[k] = (struct indebted_run){run->first, run->count, (int32_t)run->root, .next = -1};
        if (run->root != k) {
            runs[k].next = runs[run->root].next;
            runs[run->root].next = (int32_t)k;
        }
    }
    balance->indebted.count = components->runs.count;
}

bool balance_plan(struct balance *balance, struct components *components, const struct air *air,
                  const struct obstacles *obstacles, const cell_runs *sinks) {
    balance->make_up.count = balance->indebted.count = 0;
    balance->overflows = false;
    balance->fastest = 0;
    if (!air_has_face(air, BOUNDARY_INFLOW) && !obstacles_are_moving(obstacles) && sinks->count == 0)
        return true;
    if (!components_find(components, &air->grid, obstacles->flags))
        return false;
    count_surplus(&(struct account){components, &air->grid, obstacles->flags}, air, obstacles, sinks);
    list_make_up(balance, components);
    if (obstacles_are_moving(obstacles))
        list_indebted(balance, components);
    return DEVICE_LIST_UPLOAD(&balance->make_up, air->device) &&
           DEVICE_LIST_UPLOAD(&balance->indebted, air->device);
}

void balance_draw_air(const struct balance *balance, const struct air *air, float *b) {
    DEVICE_RUN(air->device, smoke_draw, device_list_range(balance->make_up.count, RUN_NS),
               balance->make_up.list.on_device, b);
}

void balance_drain(const struct balance *balance, const struct air *air, const struct transport *transport) {
    if (balance->overflows || transport->debts.count > 0)
        DEVICE_RUN(air->device, smoke_make_up, device_list_range(balance->make_up.count, RUN_NS),
                   {balance->make_up.list.on_device, air->flags, air->channels, transport->debts,
                    &air->record->plan});
}

static void settle(const struct balance *balance, const struct air *air, struct channels growing,
                   const float *debts, float *vented) {
    const struct settlement settlement = {balance->indebted.list.on_device, growing, debts, vented};
    const uint32_t runs = debts ? balance->indebted.count : 0;
    DEVICE_RUN(air->device, smoke_sum_runs, device_list_range(runs, 20), settlement);
    DEVICE_RUN(air->device, smoke_find_growth, device_list_range(runs, 3), settlement);
    DEVICE_RUN(air->device, smoke_grow_runs, device_list_range(runs, 10), settlement);
}

void balance_settle_debts(const struct balance *balance, const struct air *air,
                          const struct transport *transport) {
    struct channels with_pigments = {{air->channels.of[CHANNEL_SMOKE]}, air->channels.count};
    EACH_PIGMENT (channel, &air->channels)
        with_pigments.of[channel] = air->channels.of[channel];
    settle(balance, air, with_pigments, transport->debts.of[CHANNEL_SMOKE], transport->vented);
    settle(balance, air, (struct channels){{air->channels.of[CHANNEL_FUEL]}, 1},
           transport->debts.of[CHANNEL_FUEL], NULL);
}

void balance_free(struct balance *balance, struct device *device) {
    device_list_free(&balance->make_up.list, device);
    device_list_free(&balance->indebted.list, device);
}
