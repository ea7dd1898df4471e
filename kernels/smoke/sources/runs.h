// Kernels over lists that the host makes, with an item for each entry. No two entries of one pass
// touch the same cell.
#pragma once

#include "kernels/smoke/grid/grid.h"

// Cells side by side along x.
struct cell_run {
    int32_t first, count;
    float amount; // what each of them is given; the kernel says what that means
    float tally;  // smoke that they have been given, or that suction has taken from them
};

struct smoke_emit_args {
    struct cell_run *runs; // the amount is the share of a cell that emits
    float *density;
    float added;
};

// The tally is what rounding has let through, which differs once a cell holds many steps' worth.
KERNEL(smoke_emit) {
    struct cell_run *run = args->runs + item.x;
    const float added = args->added * run->amount;
    float tally = 0;
    for (int32_t cell = run->first; cell < run->first + run->count; cell++) {
        const float before = args->density[cell];
        args->density[cell] = before + added;
        tally += (before + added) - before;
    }
    run->tally = tally;
}

struct smoke_draw_args {
    const struct cell_run *runs; // the amount is the air that leaves a cell, as a speed through one face
    float *b;                    // of the pressure solve
};

KERNEL(smoke_draw) {
    const struct cell_run run = args->runs[item.x];
    for (int32_t cell = run.first; cell < run.first + run.count; cell++)
        args->b[cell] -= run.amount;
}

struct smoke_hold_args {
    const struct cell_run *runs; // the amount is the share of a cell that is held
    const int32_t *flags;
    float *field;
    float value;
    int32_t needed_flag, offset; // for a velocity: that the face is open, and where it is
};

KERNEL(smoke_hold) {
    const struct cell_run run = args->runs[item.x];
    for (int32_t cell = run.first; cell < run.first + run.count; cell++) {
        float *held = args->field + cell + args->offset;
        if (args->flags[cell] & args->needed_flag)
            *held = *held * (1 - run.amount) + args->value * run.amount;
    }
}

struct smoke_drain_args {
    struct cell_run *runs; // as for smoke_draw
    const int32_t *flags;
    float *density; // NULL if the air leaves its smoke behind
    float *heat;
    float cells_per_speed;
};

// Transport has packed the air that leaves into these cells. It goes with its share of their contents.
KERNEL(smoke_drain) {
    struct cell_run *run = args->runs + item.x;
    if (run->amount <= 0)
        return;
    const float kept = 1 / (1 + run->amount * args->cells_per_speed);
    float taken = 0;
    for (int32_t cell = run->first; cell < run->first + run->count; cell++) {
        if (!(args->flags[cell] & CELL_STIRRED))
            args->heat[cell] *= kept;
        if (args->density) {
            const float before = args->density[cell];
            args->density[cell] = before * kept;
            taken += before - before * kept;
        }
    }
    run->tally += taken;
}

// A closed face that moves.
struct driven_face {
    int32_t cell, axis;
    float drag; // the surface's velocity along the axis, which viscosity feels
    float push; // that of its motion along its own normal, which displaces air
};

struct smoke_drive_args {
    const struct driven_face *faces;
    struct vector_field velocity;
    bool pushes;
};

KERNEL(smoke_drive) {
    const struct driven_face face = args->faces[item.x];
    args->velocity.along[face.axis][face.cell] = args->pushes ? face.push : face.drag;
}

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
    float *density;
};

// Moves the smoke of swept cells to their partners.
KERNEL(smoke_evict) {
    struct cell_transfer *first = args->transfers + item.x;
    if (!first->leads)
        return;
    float moved = 0;
    for (int32_t k = item.x; k >= 0; k = args->transfers[k].next) {
        moved += args->density[args->transfers[k].cell];
        args->density[args->transfers[k].cell] = 0;
    }
    first->moved = moved;
    if (first->partner != BEYOND_GRID)
        args->density[first->partner] += moved;
}

struct smoke_inherit_args {
    const struct cell_transfer *transfers;
    float *heat, *pressure, *settled_pressure; // the last may be NULL
};

// Gives swept cells the state of the air that they now belong to.
KERNEL(smoke_inherit) {
    const int32_t cell = args->transfers[item.x].cell, partner = args->transfers[item.x].partner;
    args->heat[cell] = 0;
    if (partner == BEYOND_GRID)
        return;
    args->heat[cell] = args->heat[partner];
    args->pressure[cell] = args->pressure[partner];
    if (args->settled_pressure)
        args->settled_pressure[cell] = args->settled_pressure[partner];
}
