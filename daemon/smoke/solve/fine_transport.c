#include "daemon/smoke/solve/fine_transport.h"

#include "daemon/smoke/solve/flow_geometry.h"
#include "kernels/list.h"

#include <assert.h>
#include <math.h>

static struct fine_air fine_air_of(const struct air *air) {
    return (struct fine_air){flow_geometry_of(air), air->velocity, air->detail.slopes,
                             air->detail.layout.detail};
}

void fine_transport_plan(struct air *air) {
    if (!air_has_detail(air))
        return;
    DEVICE_RUN(air->device, smoke_face_slopes, grid_cells(&air->grid, 0.6f), air->grid, air->flags,
               air->velocity, air->detail.slopes);
    for (int k = 0; k < 6; k++)
        grid_wrap_along(&air->grid, air->device, air->detail.slopes.of[k / 2][k % 2], k / 2);
    DEVICE_RUN(air->device, smoke_fine_outflow, sums_range(&air->sums, 1), fine_air_of(air),
               air->sums.partial);
    sums_find_largest(&air->sums, 1, air->record->plan.maxima + FASTEST_FINE_LOSS);
}

static struct range sweep_range(const struct air *air) {
    return grid_cells(&air->grid, 0.2f * (float)detail_subcells(&air->detail));
}

// Air crosses `detail` subcells for each cell, and within a cell it can be about twice as fast as on the
// faces.
float fine_transport_ns(const struct air *air) {
    float sweeps = 0;
    EACH_FINE_CHANNEL (channel, &air->detail)
        sweeps += 3 * 2 * (float)air->def.detail;
    return sweeps * range_ns(sweep_range(air));
}

static void wrap_for_sweep(const struct air *air, struct fine_channel fine, int sweep) {
    const struct detail *detail = &air->detail;
    grid_wrap_for_sweep(&air->grid, air->device, fine.means, sweep);
    for (int32_t subcell = 0; subcell < detail_subcells(detail); subcell++)
        grid_wrap_for_sweep(&detail->layout.grid, air->device,
                            fine.subcells + (size_t)subcell * detail->layout.row, sweep);
}

// The pigments' fluxes read the smoke from before the sweep, so the smoke goes last.
static void queue_sweep(const struct fine_transport *transport, struct air *air, int sweep) {
    struct detail *detail = &air->detail;
    float *volume = sweep > 0 ? transport->volumes[sweep - 1] : NULL;
    if (volume)
        grid_wrap_for_sweep(&air->grid, air->device, volume, sweep);
    EACH_FINE_CHANNEL (channel, detail)
        wrap_for_sweep(air, detail->of[channel], sweep);
    for (int channel = CHANNEL_COUNT - 1; channel >= CHANNEL_SMOKE; channel--) {
        const struct fine_channel from = detail->of[channel];
        if (!from.subcells)
            continue;
        const bool is_smoke = channel == CHANNEL_SMOKE;
        DEVICE_RUN(air->device, smoke_carry_fine, sweep_range(air), .air = fine_air_of(air),
                   .layout = detail->layout, .loop = &air->record->plan.fine, .sweep = sweep, .from = from,
                   .to = detail->spares[0],
                   .smoke = is_smoke ? (struct fine_channel){0} : detail->of[CHANNEL_SMOKE], .volume = volume,
                   .new_volume = sweep < 2 ? transport->volumes[sweep] : NULL,
                   .cells = sweep == 2 ? air->channels.of[channel] : NULL,
                   .vented = is_smoke ? transport->vented : NULL, .debts = transport->debts.of[channel]);
        detail->of[channel] = detail->spares[0];
        detail->spares[0] = detail->spares[1];
        detail->spares[1] = from;
    }
}

struct fine_turn {
    const struct fine_transport *transport;
    struct air *air;
};

// Each turn of a loop must use the same arrays. With the two spares, n channels go round n + 2 arrays, and
// each is back in its own after the 3n passes of a substep, both for smoke alone and with three pigments.
static void queue_fine_substep(void *context) {
    const struct fine_turn *turn = context;
    struct air *air = turn->air;
    const float *home = air->detail.of[CHANNEL_SMOKE].subcells;
    for (int sweep = 0; sweep < 3; sweep++)
        queue_sweep(turn->transport, air, sweep);
    assert(air->detail.of[CHANNEL_SMOKE].subcells == home);
    (void)home;
    DEVICE_RUN(air->device, smoke_count_substep, ((struct range){1, 1, 1, 10}), &air->record->plan,
               .is_fine = true);
}

void fine_transport_substep(const struct fine_transport *transport, struct air *air) {
    if (air_has_detail(air))
        device_loop(air->device, &air->record->plan.fine.left, fine_transport_ns(air), queue_fine_substep,
                    &(struct fine_turn){transport, air});
}

// A pattern within a cell fades as its slowest mode does, which is half a wave across it.
void fine_transport_refine(struct air *air, double diffused_seconds) {
    struct detail *detail = &air->detail;
    const double fading = air->def.diffusion * pow(M_PI / air->def.cell_size, 2);
    EACH_FINE_CHANNEL (channel, detail) {
        grid_wrap(&air->grid, air->device, air->channels.of[channel]);
        grid_wrap(&air->grid, air->device, detail->of[channel].means);
        DEVICE_RUN(air->device, smoke_refine, grid_cells(&air->grid, 0.05f * (float)detail_subcells(detail)),
                   air->grid, detail->layout, air->flags, air->channels.of[channel], detail->of[channel],
                   (float)exp(-fading * diffused_seconds));
        DEVICE_RUN(air->device, smoke_take_means, grid_cells(&air->grid, 0.1f), air->grid,
                   air->channels.of[channel], detail->of[channel].means);
    }
}
