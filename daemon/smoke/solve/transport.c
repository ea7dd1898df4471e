#include "daemon/smoke/solve/transport.h"

#include "daemon/list.h"
#include "kernels/list.h"

#include <math.h>

#define MOST_LOST 0.95 // of a cell's air, in one substep

static struct passage passage_of(const struct air *air) {
    struct passage passage = {.grid = air->grid, .flags = air->flags};
    for (int face = 0; face < 6; face++)
        passage.inflow[face / 2][face % 2] = air_face_is(air, face / 2, face % 2, BOUNDARY_INFLOW);
    return passage;
}

// Diffusion, which runs before the tally is read, uses only the other spare arrays.
static float *vent_tally(const struct air *air) {
    const bool vents = air_has_face(air, BOUNDARY_OUTFLOW) || air_has_face(air, BOUNDARY_INFLOW);
    return vents ? air->spare[1].along[2] : NULL;
}

bool transport_plan(struct air *air, float *cells_per_speed, struct error *error) {
    DEVICE_RUN(air->device, smoke_outflow, sums_range(&air->sums, 0.8f), passage_of(air), air->velocity,
               air->density, air->heat, .vented = vent_tally(air), .sums = air->sums.partial);
    sums_find_largest(&air->sums, OUTFLOW_TOTALS, air->totals);
    float fastest;
    if (!sums_read(&air->sums, air->totals + FASTEST_LOSS, 1, &fastest, error))
        return false;
    air->cfl = (double)fastest * air_cells_per_speed(air);
    // At the cap the smoke falls behind the air, but stays conserved and positive.
    const double needed = ceil(air->cfl / MOST_LOST);
    air->transport_substeps = (uint32_t)fmin(needed, MAX_TRANSPORT_SUBSTEPS);
    air->is_capped[CAP_TRANSPORT] |= needed > MAX_TRANSPORT_SUBSTEPS;
    *cells_per_speed = (float)(air_cells_per_speed(air) / fmax(needed, 1));
    return true;
}

// The order of the axes alternates, which cancels the first-order error of splitting.
void transport_substep(struct air *air, uint32_t substep, float cells_per_speed) {
    const bool reversed = (air->steps + substep) % 2;
    float **next = air->spare[0].along, *const *volumes = air->spare[1].along;
    for (int sweep = 0; sweep < 3; sweep++) {
        const int axis = reversed ? 2 - sweep : sweep;
        float *volume = sweep > 0 ? volumes[sweep - 1] : NULL;
        grid_wrap_along(&air->grid, air->device, air->density, axis);
        grid_wrap_along(&air->grid, air->device, air->heat, axis);
        if (volume)
            grid_wrap_along(&air->grid, air->device, volume, axis);
        DEVICE_RUN(air->device, smoke_carry, grid_cells(&air->grid, 1.5f), .passage = passage_of(air),
                   .axis = axis, .velocity = air->velocity.along[axis], .cells_per_speed = cells_per_speed,
                   .density = air->density, .heat = air->heat, .volume = volume, .new_density = next[0],
                   .new_heat = next[1], .new_volume = sweep < 2 ? volumes[sweep] : NULL,
                   .vented = vent_tally(air), .outflow_totals = air->totals, .substep = (int32_t)substep,
                   .is_first = substep == 0 && sweep == 0);
        SWAP(air->density, next[0]);
        SWAP(air->heat, next[1]);
    }
}

bool transport_finish(struct air *air, struct error *error) {
    enum { SMOKE, HEAT, VENTED, COUNT };
    const float remaining = (float)exp(-air->def.decay * air->seconds);
    DEVICE_RUN(air->device, smoke_fade, sums_range(&air->sums, 0.3f), .grid = air->grid,
               .density = air->density, .heat = air->heat, .vented = vent_tally(air), .remaining = remaining,
               .sums = air->sums.partial);
    sums_add_up(&air->sums, COUNT, air->totals);
    float totals[COUNT];
    if (!sums_read(&air->sums, air->totals, COUNT, totals, error))
        return false;
    if (!isfinite(totals[SMOKE]) || !isfinite(totals[HEAT]))
        return FAIL(error, ERROR_FAULTED, "the smoke's %s is no longer finite: lower that of its emitters",
                    isfinite(totals[SMOKE]) ? "temperature" : "density");
    const double volume = air_cell_volume(air);
    air->ledger.vented += totals[VENTED] * volume;
    air->ledger.decayed += totals[SMOKE] * (1.0 - remaining) * volume;
    air->ledger.present = (double)totals[SMOKE] * remaining * volume;
    return true;
}
