// Kernels over lists that the host makes, with an item for each entry. No two entries of one pass
// touch the same cell.
#pragma once

#include "kernels/smoke/grid/channels.h"
#include "kernels/smoke/grid/grid.h"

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
    float added;
    bool is_tallied;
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
    run->tally += args->is_tallied ? tally : 0;
}

struct smoke_draw_args {
    const struct cell_run *runs; // the amount is the air that leaves a cell, as a speed through one face; or
                                 // that comes, if negative
    float *b;                    // of the pressure solve
};

KERNEL(smoke_draw) {
    const struct cell_run run = args->runs[item.x];
    for (int32_t cell = run.first; cell < run.first + run.count; cell++)
        args->b[cell] -= run.amount;
}

// Cells that an emitter holds. One that is held in part relaxes towards the value: by its share in a sixtieth
// of a second, whatever the rate.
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
};

KERNEL(smoke_hold) {
    const struct cell_run run = args->held.runs[item.x];
    for (int32_t cell = run.first; cell < run.first + run.count; cell++)
        args->field[cell] =
            held_value(&args->held, run, args->field[cell], args->value + args->value * run.noise);
}

struct smoke_hold_faces_args {
    struct held_cells held;
    struct smoke_grid grid;
    const int32_t *flags;
    struct vector_field velocity;
    float value[3];
    int32_t side;          // of the cells
    const float *pressure; // of the last substep
    float foresight;       // the share of that pressure which is made up for
};

// The projection then takes back a part of the velocity, which grows with the substep. Adding some of what it
// took last time lessens that.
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
                               args->value[axis] * (1 + run.noise) + args->foresight * rise);
        }
}

struct drained_cells {
    struct cell_run *runs; // as for smoke_draw
    const int32_t *flags;
    struct channels channels;
    struct channels debts; // as for smoke_carry
    float cells_per_speed;
};

// Enters a share of a stirred cell's smoke and fuel as its debt.
INLINE void owe(const struct drained_cells *cells, int32_t cell, float share) {
    EACH_CHANNEL (channel, &cells->debts)
        cells->debts.of[channel][cell] += share * cells->channels.of[channel][cell];
}

// What a stirred cell loses so is owed to it.
INLINE void dilute(const struct drained_cells *cells, int32_t cell, float kept) {
    owe(cells, cell, 1 - kept);
    EACH_CHANNEL (channel, &cells->channels)
        cells->channels.of[channel][cell] *= kept;
}

struct smoke_drain_args {
    struct drained_cells cells;
};

// Suction. Transport has packed the air that leaves into these cells, and it goes with its share of their
// contents. A stirred cell has kept its concentration, and holds that air's smoke as a debt.
// Gas that is blown in has already diluted the cells, but for stirred ones.
KERNEL(smoke_drain) {
    const struct drained_cells *cells = &args->cells;
    struct cell_run *run = cells->runs + item.x;
    const float leaving = run->amount * cells->cells_per_speed, kept = 1 / (1 + leaving);
    float taken = 0;
    for (int32_t cell = run->first; cell < run->first + run->count; cell++) {
        const float smoke = cells->channels.of[CHANNEL_SMOKE][cell];
        if (cells->flags[cell] & CELL_STIRRED) {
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

// The air that leaves a sealed space takes its heat and leaves its smoke, and the air that comes dilutes
// both. Transport has done all that but for the heat that leaves, and none of it in a stirred cell.
KERNEL(smoke_make_up) {
    const struct drained_cells *cells = &args->cells;
    const struct cell_run run = cells->runs[item.x];
    const float leaving = run.amount * cells->cells_per_speed;
    for (int32_t cell = run.first; cell < run.first + run.count; cell++) {
        const bool is_stirred = cells->flags[cell] & CELL_STIRRED;
        if (!is_stirred && leaving < 0)
            continue;
        if (is_stirred)
            owe(cells, cell, -leaving);
        EACH_CHANNEL (channel, &cells->channels) {
            float *value = cells->channels.of[channel] + cell;
            if (is_stirred && (channel_is_amount(channel) || leaving < 0))
                *value += *value * leaving;
            else if (!is_stirred && !channel_is_amount(channel))
                *value /= 1 + leaving;
        }
    }
}

// A closed face that moves.
struct driven_face {
    int32_t cell, axis;
    float drag;           // the surface's velocity along the axis, which viscosity feels
    float push;           // that of its motion along its own normal, which displaces air
    float enclosing_push; // for the host: the push if it turns out to shut air in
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
