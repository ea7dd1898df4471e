// Carries the channels through one substep of the air, in as many substeps of its own as the air's speed
// needs. The device chooses how many: see kernels/smoke/grid/transport_plan.h.
#pragma once

#include "daemon/smoke/grid/air.h"

// Borrowed arrays.
struct transport {
    // The first two are tallies by cell, and may be NULL.
    float *vented; // the smoke that has left the grid
    // The smoke and the fuel that moving walls have taken from the air, or given to it if negative. Pigments
    // have none, since they keep their share of the smoke.
    struct channels debts;
    struct channels spares; // the sweeps write these and the air's own channels in turn
    float *volumes[2];      // the air's volume after the first and second sweeps
};

// Borrows the arrays, and clears the debts if there can be any.
struct transport transport_begin(struct air *air, bool has_debts);

// Measures the air's speed, and chooses the substeps. `make_up_speed` is the fastest inflow of balance.h.
void transport_plan(const struct transport *transport, struct air *air, const struct emitting_cells *emitting,
                    double make_up_speed);

// Runs the passes that `queue_substep` queues once for each substep, as device_loop() does.
void transport_loop(struct air *air, void (*queue_substep)(void *context), void *context);

// One sweep along each axis, within that loop.
void transport_substep(const struct transport *transport, struct air *air);

// Gives back all the borrowed arrays but `vented`.
void transport_end(const struct transport *transport, struct air *air);

// Lets the smoke decay and the air cool for `seconds`, sums them for the ledger and gives back `vented`.
void transport_fade(const struct transport *transport, struct air *air, double seconds);

// Adds a substep to the air's figures and its ledger, given the `seconds` for which it faded. False if a
// channel is not finite.
bool transport_account(struct air *air, const struct substep_record *record, double seconds,
                       struct error *error);
