#include "daemon/smoke/solve/transport.h"

#include "daemon/smoke/solve/fine_transport.h"
#include "daemon/smoke/solve/flow_geometry.h"
#include "kernels/list.h"

#include <math.h>
#include <sys/param.h>

#define SWEEP_NS 1.5f // for each cell, on one core

static const struct range one_item = {1, 1, 1, 10};

struct transport transport_begin(struct air *air, bool has_debts) {
    struct transport transport = {.spares = air->spares};
    if (air_has_face(air, BOUNDARY_OUTFLOW) || air_has_face(air, BOUNDARY_INFLOW))
        transport.vented = scratch_borrow(&air->scratch);
    if (has_debts)
        transport.debts = (struct channels){
            {[CHANNEL_SMOKE] = scratch_borrow(&air->scratch), [CHANNEL_FUEL] = air->fuel_debts},
            FIRST_PIGMENT};
    EACH_CHANNEL (channel, &transport.debts)
        DEVICE_RUN(air->device, smoke_clear, grid_cells(&air->grid, 0.1f), air->grid,
                   transport.debts.of[channel]);
    for (int channel = 0; channel < PLAIN_CHANNELS; channel++)
        transport.spares.of[channel] = scratch_borrow(&air->scratch);
    for (int k = 0; k < 2; k++)
        transport.volumes[k] = scratch_borrow(&air->scratch);
    return transport;
}

void transport_end(const struct transport *transport, struct air *air) {
    for (int k = 0; k < 2; k++)
        scratch_return(&air->scratch, transport->volumes[k]);
    for (int channel = 0; channel < PLAIN_CHANNELS; channel++)
        scratch_return(&air->scratch, transport->spares.of[channel]);
    scratch_return(&air->scratch, transport->debts.of[CHANNEL_SMOKE]);
}

static uint32_t most_substeps(const struct air *air) {
    return howmany(MAX_TRANSPORT_SUBSTEPS, air->substeps);
}

void transport_plan(const struct transport *transport, struct air *air, const struct emitting_cells *emitting,
                    double make_up_speed) {
    struct transport_plan *plan = &air->record->plan;
    DEVICE_RUN(air->device, smoke_outflow, sums_range(&air->sums, 1), flow_geometry_of(air), air->velocity,
               air->channels, *emitting, transport->vented, air->sums.partial);
    sums_find_largest(&air->sums, OUTFLOW_TOTALS, plan->maxima);
    fine_transport_plan(air);
    DEVICE_RUN(air->device, smoke_plan_transport, one_item, plan, &air_previous_record(air)->plan,
               air_cells_per_speed(air), (float)make_up_speed, most_substeps(air), MAX_TRANSPORT_SUBSTEPS);
}

struct substep_turn {
    struct air *air;
    void (*queue_substep)(void *context);
    void *context;
};

static void queue_turn(void *context) {
    const struct substep_turn *turn = context;
    turn->queue_substep(turn->context);
    DEVICE_RUN(turn->air->device, smoke_count_substep, one_item, &turn->air->record->plan, .is_fine = false);
}

void transport_loop(struct air *air, void (*queue_substep)(void *context), void *context) {
    const float turn_ns = range_ns(grid_cells(&air->grid, 3 * SWEEP_NS)) + fine_transport_ns(air);
    device_loop(air->device, &air->record->plan.coarse.left, (float)most_substeps(air) * turn_ns, queue_turn,
                &(struct substep_turn){air, queue_substep, context});
}

void transport_substep(const struct transport *transport, struct air *air) {
    const bool is_tallied = !air_has_detail(air);
    struct channels debts = transport->debts;
    if (!is_tallied)
        debts.of[CHANNEL_SMOKE] = NULL;
    fine_transport_refine(air, 0);
    for (int sweep = 0; sweep < 3; sweep++) {
        const struct channels *from = sweep == 1 ? &transport->spares : &air->channels;
        float *volume = sweep > 0 ? transport->volumes[sweep - 1] : NULL;
        EACH_CHANNEL (channel, from)
            grid_wrap_for_sweep(&air->grid, air->device, from->of[channel], sweep);
        if (volume)
            grid_wrap_for_sweep(&air->grid, air->device, volume, sweep);
        DEVICE_RUN(air->device, smoke_carry, grid_cells(&air->grid, SWEEP_NS),
                   .geometry = flow_geometry_of(air), .plan = &air->record->plan, .sweep = sweep,
                   .velocity = air->velocity, .from = *from,
                   .to = sweep == 1 ? air->channels : transport->spares, .volume = volume,
                   .new_volume = sweep < 2 ? transport->volumes[sweep] : NULL,
                   .vented = is_tallied ? transport->vented : NULL, .debts = debts);
    }
    DEVICE_RUN(air->device, smoke_carry_back, grid_cells(&air->grid, 0.1f), air->grid, &air->record->plan,
               transport->spares, air->channels);
    fine_transport_substep(&(struct fine_transport){transport->vented, transport->debts, transport->volumes},
                           air);
}

static float remaining_smoke(const struct air *air, double seconds) {
    return (float)exp(-air->def.decay * seconds);
}

void transport_fade(const struct transport *transport, struct air *air, double seconds) {
    DEVICE_RUN(air->device, smoke_fade, sums_range(&air->sums, 0.3f), .grid = air->grid,
               .channels = air->channels,
               .remaining = {remaining_smoke(air, seconds), (float)exp(-air->def.cooling * seconds)},
               .vented = transport->vented, .sums = air->sums.partial);
    scratch_return(&air->scratch, transport->vented);
    sums_add_up(&air->sums, FADE_TOTALS, air->record->contents);
}

bool transport_account(struct air *air, const struct substep_record *record, double seconds,
                       struct error *error) {
    const struct transport_plan *plan = &record->plan;
    air->fastest = plan->maxima[FASTEST_LOSS];
    air->sheared_speed = plan->maxima[SHEARED_SPEED];
    air->cfl += air->fastest * air_cells_per_speed(air);
    air->transport_substeps += plan->is_still ? 0 : plan->coarse.count;
    air->is_capped[CAP_TRANSPORT] |= plan->is_capped != 0;
    for (int channel = 0; channel < PLAIN_CHANNELS; channel++)
        if (!isfinite(record->contents[channel]))
            return FAIL(error, ERROR_FAULTED,
                        "the smoke's %s is no longer finite: lower that of its emitters",
                        channel_names[channel]);
    const double volume = air_cell_volume(air), smoke = record->contents[CHANNEL_SMOKE] * volume,
                 remaining = remaining_smoke(air, seconds);
    air->ledger.vented += record->contents[SMOKE_VENTED] * volume;
    air->ledger.decayed += smoke * (1 - remaining);
    air->ledger.present = smoke * remaining;
    return true;
}
