// Emitters, suction and moving walls. These kernels run over lists that the host makes, with an item for each
// entry. No two entries of one pass touch the same cell.
#pragma once

#include "kernels/smoke/grid/channels.h"
#include "kernels/smoke/grid/grid.h"
#include "kernels/smoke/grid/transport_plan.h"

// Cells side by side along x.
struct cell_run {
    int32_t first, count;
    float amount; // what each of them is given; the kernel says what that means
    float tally;  // smoke that they have been given, or that suction has taken from them
    float noise;  // the share by which an emitter's noise raises the values that it holds there
};

struct smoke_emit_args {
    struct cell_run *runs; // the amount is the share of a cell that emits
    float *density;
    float added; // in all the substeps of the plan, of which this is one
    const struct transport_plan *plan;
    bool is_tallied;
};

// The tally counts what each cell really gained, since rounding loses some once a cell holds many steps'
// worth.
KERNEL(smoke_emit) {
    struct cell_run *run = args->runs + item.x;
    const float added = args->added * substep_share(args->plan) * run->amount;
    float tally = 0;
    for (int32_t cell = run->first; cell < run->first + run->count; cell++) {
        const float before = args->density[cell];
        args->density[cell] = before + added;
        tally += (before + added) - before;
    }
    run->tally += args->is_tallied ? tally : 0;
}

struct smoke_draw_args {
    const struct cell_run *runs; // the amount is a cell's outflow, in m/s through one face
    float *b;                    // of the pressure solve
};

// Adds sinks to the right-hand side of the pressure solve. A negative amount is a source.
KERNEL(smoke_draw) {
    const struct cell_run run = args->runs[item.x];
    for (int32_t cell = run.first; cell < run.first + run.count; cell++)
        args->b[cell] -= run.amount;
}

// Cells in which an emitter prescribes (holds) a value. A cell that it covers only in part relaxes towards
// the value implicitly, by the covered share in each sixtieth of a second, whatever the world's rate.
struct held_cells {
    const struct cell_run *runs; // the amount is the share of a cell that is held
    float ticks;                 // for how long, in sixtieths of a second
};

INLINE float held_value(const struct held_cells *held, struct cell_run run, float present, float wanted) {
    const float pull = run.amount * held->ticks, share = pull / (pull + (1 - run.amount));
    return present * (1 - share) + wanted * share;
}

struct smoke_hold_args {
    struct held_cells held;
    float *field;
    float value;
    const struct transport_plan *plan; // if not NULL, the ticks are shared among its substeps
};

KERNEL(smoke_hold) {
    const struct cell_run run = args->held.runs[item.x];
    const struct held_cells held = {args->held.runs,
                                    args->held.ticks * (args->plan ? substep_share(args->plan) : 1)};
    for (int32_t cell = run.first; cell < run.first + run.count; cell++)
        args->field[cell] = held_value(&held, run, args->field[cell], args->value + args->value * run.noise);
}

struct smoke_hold_faces_args {
    struct held_cells held;
    struct smoke_grid grid;
    const int32_t *flags;
    struct vector_field velocity;
    float value[3];
    int32_t side;                // which face of each cell this pass sets
    const float *pressure;       // of the last substep
    float pressure_compensation; // the share of that pressure's gradient that is added in advance
};

// Prescribes the velocity on the held cells' open faces. The projection then takes back a part of it, which
// grows with the substep, so this adds some of what the last projection took.
KERNEL(smoke_hold_faces) {
    const struct cell_run run = args->held.runs[item.x];
    for (int axis = 0; axis < 3; axis++)
        for (int32_t cell = run.first; cell < run.first + run.count; cell++) {
            const int32_t flags = args->flags[cell], step = step_across(&args->grid, axis, args->side);
            if (!(flags & FACE_OPEN(axis, args->side)))
                continue;
            const float beyond = flags & FACE_LINKED(axis, args->side) ? args->pressure[cell + step] : 0;
            const float rise = args->side ? beyond - args->pressure[cell] : args->pressure[cell] - beyond;
            float *face = args->velocity.along[axis] + cell + args->side * step;
            *face = held_value(&args->held, run, *face,
                               args->value[axis] * (1 + run.noise) + args->pressure_compensation * rise);
        }
}

struct drained_cells {
    struct cell_run *runs; // as for smoke_draw
    const int32_t *flags;
    struct channels channels;
    struct channels debts; // as for smoke_carry
    const struct transport_plan *plan;
};

// Records a share of a cell's smoke and fuel as a debt, for a cell at a moving wall.
INLINE void owe(const struct drained_cells *cells, int32_t cell, float share) {
    EACH_CHANNEL (channel, &cells->debts)
        cells->debts.of[channel][cell] += share * cells->channels.of[channel][cell];
}

// Scales the contents of a cell at a moving wall by `kept`, and records the loss as a debt.
INLINE void dilute(const struct drained_cells *cells, int32_t cell, float kept) {
    owe(cells, cell, 1 - kept);
    EACH_CHANNEL (channel, &cells->channels)
        cells->channels.of[channel][cell] *= kept;
}

struct smoke_drain_args {
    struct drained_cells cells;
};

// Suction. Transport has compressed the air that leaves into these cells, and that air now goes with its
// share of their contents. A cell at a moving wall has kept its concentration, so the smoke is taken from its
// debt.
//
// Where gas is blown in, transport has already diluted the cells, except those at a moving wall.
KERNEL(smoke_drain) {
    const struct drained_cells *cells = &args->cells;
    struct cell_run *run = cells->runs + item.x;
    const float leaving = run->amount * cells->plan->coarse.cells_per_speed, kept = 1 / (1 + leaving);
    float taken = 0;
    for (int32_t cell = run->first; cell < run->first + run->count; cell++) {
        const float smoke = cells->channels.of[CHANNEL_SMOKE][cell];
        if (cells->flags[cell] & CELL_AT_MOVING_WALL) {
            owe(cells, cell, -greater(leaving, 0));
            taken += smoke * greater(leaving, 0);
            if (leaving < 0)
                dilute(cells, cell, 1 / (1 - leaving));
            continue;
        }
        if (leaving < 0)
            continue;
        EACH_CHANNEL (channel, &cells->channels)
            cells->channels.of[channel][cell] *= kept;
        taken += smoke - smoke * kept;
    }
    run->tally += taken;
}

struct smoke_make_up_args {
    struct drained_cells cells;
};

// Applies the make-up air of daemon/smoke/solve/balance.h. Air that leaves a sealed space takes its heat and
// leaves its smoke, and air that comes dilutes both. Transport has done all that except remove the heat, and
// has done none of it in a cell at a moving wall.
KERNEL(smoke_make_up) {
    const struct drained_cells *cells = &args->cells;
    const struct cell_run run = cells->runs[item.x];
    const float leaving = run.amount * cells->plan->coarse.cells_per_speed;
    for (int32_t cell = run.first; cell < run.first + run.count; cell++) {
        const bool at_moving_wall = cells->flags[cell] & CELL_AT_MOVING_WALL;
        if (!at_moving_wall && leaving < 0)
            continue;
        if (at_moving_wall)
            owe(cells, cell, -leaving);
        EACH_CHANNEL (channel, &cells->channels) {
            float *value = cells->channels.of[channel] + cell;
            if (at_moving_wall && (channel_is_amount(channel) || leaving < 0))
                *value += *value * leaving;
            else if (!at_moving_wall && !channel_is_amount(channel))
                *value /= 1 + leaving;
        }
    }
}

// A closed face that moves.
struct driven_face {
    int32_t cell, axis;
    float drag;           // the surface's velocity along the axis, which viscosity feels
    float push;           // the component that displaces air: that of its motion along its own normal
    float enclosing_push; // replaces `push` on the host, if the face turns out to enclose a space
};

struct smoke_drive_args {
    const struct driven_face *faces;
    struct vector_field velocity;
    bool pushes;
};

// Gives moving walls' faces their `push` for the projection, or their `drag` for viscosity.
KERNEL(smoke_drive) {
    const struct driven_face face = args->faces[item.x];
    args->velocity.along[face.axis][face.cell] = args->pushes ? face.push : face.drag;
}
