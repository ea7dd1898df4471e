// Smoke at moving walls. A cell is all air or all solid, so the volume of a space changes in jumps as a wall
// moves through it. Moving amounts of smoke with those jumps would leave lumps and holes in an even haze. So
// cells at a moving wall keep their concentration, and whatever smoke that loses or makes is tallied as a
// debt. Each connected component of air then settles its debts by scaling its own smoke, which leaves clean
// air clean. Fuel has debts of its own, which are settled in the same way.
#pragma once

#include "kernels/smoke/grid/channels.h"
#include "kernels/smoke/grid/grid.h"

enum { BEYOND_GRID = INT32_MIN };

// A cell that a surface has passed over, and a cell that it has not.
struct cell_transfer {
    int32_t cell, partner; // the partner may be BEYOND_GRID
    int32_t next;          // another entry with the same partner, or -1
    int32_t leads;         // whether it is the first entry of such a chain
    float moved;           // in a first entry: the smoke of its chain
};

struct smoke_evict_args {
    struct cell_transfer *transfers;
    const int32_t *flags;
    float *density, *debts;
};

// Empties swept cells into their partners. One that holds air takes the mean concentration; any other only
// stores the smoke, and takes the sum.
KERNEL(smoke_evict) {
    struct cell_transfer *first = args->transfers + item.x;
    if (!first->leads)
        return;
    float moved = 0, cells = 1;
    for (int32_t k = item.x; k >= 0; k = args->transfers[k].next) {
        moved += args->density[args->transfers[k].cell];
        args->density[args->transfers[k].cell] = 0;
        cells += 1;
    }
    first->moved = moved;
    const int32_t partner = first->partner;
    if (partner == BEYOND_GRID)
        return;
    const float sum = args->density[partner] + moved;
    const bool mixes = partner != first->cell && args->flags[partner] & CELL_AIR;
    args->density[partner] = mixes ? sum / cells : sum;
    if (args->debts)
        args->debts[partner] += sum - args->density[partner];
}

struct smoke_inherit_args {
    const struct cell_transfer *transfers;
    struct channels channels;
    float *pressure, *settled_pressure; // the last may be NULL
};

// Gives swept cells the state of the air that they now belong to, but for its smoke.
KERNEL(smoke_inherit) {
    const int32_t cell = args->transfers[item.x].cell, partner = args->transfers[item.x].partner;
    EACH_CHANNEL (channel, &args->channels)
        if (!channel_is_amount(channel))
            args->channels.of[channel][cell] =
                partner == BEYOND_GRID ? 0 : args->channels.of[channel][partner];
    if (partner == BEYOND_GRID)
        return;
    args->pressure[cell] = args->pressure[partner];
    if (args->settled_pressure)
        args->settled_pressure[cell] = args->settled_pressure[partner];
}

struct smoke_inherit_smoke_args {
    const struct cell_transfer *transfers;
    float *density, *debts;
};

// It follows smoke_evict. A cell may also hold smoke that it stored while it was solid.
KERNEL(smoke_inherit_smoke) {
    const int32_t cell = args->transfers[item.x].cell, partner = args->transfers[item.x].partner;
    if (partner == BEYOND_GRID)
        return;
    args->density[cell] += args->density[partner];
    if (args->debts)
        args->debts[cell] -= args->density[partner];
}

// Cells of one component, side by side along x.
struct indebted_run {
    int32_t first, count;
    int32_t root, next; // the component's first run, and its next or -1
    float smoke, debt;
    float growth; // in the first run: the share by which the component's smoke is to grow
};

struct settlement {
    struct indebted_run *runs;
    struct channels channels; // that grow together; the first is the one that is owed
    const float *debts;
    float *vented; // may be NULL
};

// In partial sums that the compiler can keep in a vector, and that are the same at any width.
INLINE float sum_of_run(const float *values, int32_t count) {
    enum { PARTS = 8 };
    float parts[PARTS] = {0}, sum = 0;
    int32_t done = 0;
    for (; done + PARTS <= count; done += PARTS)
        for (int k = 0; k < PARTS; k++)
            parts[k] += values[done + k];
    for (; done < count; done++)
        sum += values[done];
    for (int k = 0; k < PARTS; k++)
        sum += parts[k];
    return sum;
}

struct smoke_sum_runs_args {
    struct settlement settlement;
};

KERNEL(smoke_sum_runs) {
    struct indebted_run *run = args->settlement.runs + item.x;
    run->smoke = sum_of_run(args->settlement.channels.of[0] + run->first, run->count);
    run->debt = sum_of_run(args->settlement.debts + run->first, run->count);
}

struct smoke_find_growth_args {
    struct settlement settlement;
};

// Where a component has too little smoke left to settle with, that has just been vented, and so has the debt.
KERNEL(smoke_find_growth) {
    struct indebted_run *runs = args->settlement.runs, *root = runs + item.x;
    if (root->root != item.x)
        return;
    double smoke = 0, debt = 0;
    for (int32_t k = item.x; k >= 0; k = runs[k].next) {
        smoke += runs[k].smoke;
        debt += runs[k].debt;
    }
    const double settled = !(smoke > 1e-30 * debt) ? 0 : debt < -smoke ? -smoke : debt;
    root->growth = settled != 0 ? (float)(settled / smoke) : 0;
    if (args->settlement.vented)
        args->settlement.vented[root->first] += (float)(debt - settled);
}

struct smoke_grow_runs_args {
    struct settlement settlement;
};

KERNEL(smoke_grow_runs) {
    const struct indebted_run *run = args->settlement.runs + item.x;
    const float growth = args->settlement.runs[run->root].growth;
    if (growth == 0)
        return;
    EACH_CHANNEL (channel, &args->settlement.channels) {
        float *amount = args->settlement.channels.of[channel] + run->first;
        for (int32_t done = 0; done < run->count; done += LANES)
            store_first(amount + done, load(amount + done) + growth * load(amount + done), run->count - done);
    }
}
