// Keeps the books of each connected component of the air.
//
// One with no outflow must end a step with the air that it began with, or the pressure has no solution. So
// what suction and moving walls take from it is made up with clean air, evenly, and what they force into it
// leaves evenly too, without its smoke. And each settles the debts of smoke that moving walls run up in it.
#pragma once

#include "daemon/smoke/boundaries/components.h"
#include "daemon/smoke/boundaries/obstacles.h"
#include "daemon/smoke/solve/transport.h"

struct balance {
    cell_runs make_up;                         // the amount is the air that leaves each cell
    bool overflows;                            // some amount is positive
    double fastest;                            // the most air that comes into a cell
    DEVICE_LIST(struct indebted_run) indebted; // all the air, or none if no wall moves
};

// For this step's walls and suction. False when memory runs out.
bool balance_plan(struct balance *balance, struct components *components, const struct air *air,
                  const struct obstacles *obstacles, const cell_runs *sinks);

// Adds the make-up air to the right-hand side of the pressure solve.
void balance_draw_air(const struct balance *balance, const struct air *air, float *b);

// After each substep of transport and of suction.
void balance_drain(const struct balance *balance, const struct air *air, const struct transport *transport);

// After the last of them.
void balance_settle_debts(const struct balance *balance, const struct air *air,
                          const struct transport *transport);

void balance_free(struct balance *balance, struct device *device);
