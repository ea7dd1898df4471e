// Pockets are the connected spaces of air. One with no outflow must end a step with the air that it
// began with, or the pressure has no solution. So what suction and moving walls take from it is made up
// with clean air, evenly, and what they force into it leaves evenly too, without its smoke.
#pragma once

#include "daemon/smoke/emitters.h"
#include "daemon/smoke/obstacles.h"

// Linked cells along x. The pocket's own figures are in its first run.
struct pocket_run {
    int32_t first, count;
    uint32_t root; // the first run of its pocket
    bool is_open;
    double cells;
    double surplus; // the air that comes in, as a speed through one face
};

struct pockets {
    BATCH_OF(struct pocket_run) runs;
    BATCH_OF(uint32_t) rows;           // the first run of each, ghost rows included
    bool is_current;                   // the flags have not changed since they were found
    BATCH_OF(struct cell_run) balance; // the amount is what leaves each cell
    bool overflows;                    // some amount is positive
};

// Finds the pockets if they are not current. False when memory runs out.
bool pockets_find(struct pockets *pockets, const struct smoke_grid *grid, const int32_t *flags);

// The first run of the pocket that holds a cell of air.
struct pocket_run *pockets_at(const struct pockets *pockets, const struct smoke_grid *grid, int32_t cell);

// Works out this step's balance. False when memory runs out.
bool pockets_balance(struct pockets *pockets, const struct air *air, const struct obstacles *obstacles,
                     const struct emitters *emitters);

// Adds the balance to the right-hand side of the pressure solve.
void pockets_draw_air(const struct pockets *pockets, const struct air *air, float *b);

// After transport: air that has left takes its heat along.
void pockets_drain(const struct pockets *pockets, const struct air *air, float cells_per_speed);

void pockets_free(struct pockets *pockets, struct device *device);
