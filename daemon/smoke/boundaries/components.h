// Components are the connected spaces of air. One with no outflow must end a step with the air that it
// began with, or the pressure has no solution. So what suction and moving walls take from it is made up
// with clean air, evenly, and what they force into it leaves evenly too, without its smoke.
#pragma once

#include "daemon/smoke/boundaries/obstacles.h"
#include "daemon/smoke/sources/emitters.h"

// Linked cells along x. The component's own figures are in its first run.
struct component_run {
    int32_t first, count;
    uint32_t root; // the first run of its component
    bool is_open;
    double cells;
    double surplus; // the air that comes in, as a speed through one face
};

struct components {
    DEVICE_LIST(struct component_run) runs;
    DEVICE_LIST(uint32_t) rows;           // the first run of each, ghost rows included
    bool is_current;                      // the flags have not changed since they were found
    DEVICE_LIST(struct cell_run) balance; // the amount is what leaves each cell
    bool overflows;                       // some amount is positive
};

// Finds the components if they are not current. False when memory runs out.
bool components_find(struct components *components, const struct smoke_grid *grid, const int32_t *flags);

// The first run of the component that holds a cell of air.
struct component_run *components_at(const struct components *components, const struct smoke_grid *grid,
                                    int32_t cell);

// Works out this step's balance. False when memory runs out.
bool components_balance(struct components *components, const struct air *air,
                        const struct obstacles *obstacles, const struct emitters *emitters);

// Adds the balance to the right-hand side of the pressure solve.
void components_draw_air(const struct components *components, const struct air *air, float *b);

// After transport: air that has left takes its heat along.
void components_drain(const struct components *components, const struct air *air, float cells_per_speed);

void components_free(struct components *components, struct device *device);
