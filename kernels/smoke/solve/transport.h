// Conservative transport of smoke and heat, one axis at a time, with limited second-order fluxes.
//
// Flow along one axis alone compresses the air, so the sweeps carry each cell's volume of air along with
// its contents (Easter's scheme). Between the sweeps of a substep the fields hold concentrations, which
// therefore gain no new extremes, and the last sweep turns them back into amounts.
#pragma once

#include "kernels/smoke/grid/sums.h"

// Less than this becomes zero, so that air far from any smoke is empty and can be skipped.
#define FAINTEST 1e-20f

struct passage {
    struct smoke_grid grid;
    const int32_t *flags;
    bool inflow[3][2]; // which of the grid's faces let air through at a given velocity
};

// The velocity of the air through a face of the cell at `faces`. A moving wall's is not the air's.
INLINE lanes air_through(const struct passage *passage, const float *faces, struct item item, ints flags,
                         int axis, int side) {
    mask passes = has_flag(flags, CELL_AIR | FACE_OPEN(axis, side));
    if (passage->inflow[axis][side])
        passes = passes | (has_flag(flags, CELL_AIR) &
                           (coordinate_of(item, axis) == (side ? passage->grid.cells[axis] - 1 : 0)));
    return only_where(passes, load(faces + side * stride_of(&passage->grid, axis)));
}

// What smoke_outflow finds. All three are maxima.
enum {
    FASTEST_LOSS,     // of a cell's air by the end of some sweep, in either order of the axes
    LAYERS_FROM_LOW,  // how many layers along z it takes to hold all smoke and heat, from the low face
    LAYERS_FROM_HIGH, // and from the high one
    OUTFLOW_TOTALS
};

struct smoke_outflow_args {
    struct passage passage;
    struct vector_field velocity;
    const float *density, *heat;
    float *vented; // cleared for the step, or NULL
    struct partial_sums sums;
};

KERNEL(smoke_outflow) {
    const int32_t *cells = args->passage.grid.cells;
    lanes fastest = splat(0), occupied = splat(0);
    EACH_TERM (part, item, &args->passage.grid) {
        const int32_t cell = cell_at(&args->passage.grid, part);
        const ints flags = load_ints(args->passage.flags + cell);
        lanes leaving[3], net[3];
        UNROLLED_FOR (int axis = 0; axis < 3; axis++) {
            const float *faces = args->velocity.along[axis] + cell;
            const lanes low = air_through(&args->passage, faces, part, flags, axis, 0);
            const lanes high = air_through(&args->passage, faces, part, flags, axis, 1);
            leaving[axis] = maximum(high, splat(0)) - minimum(low, splat(0));
            net[axis] = high - low;
        }
        const lanes along_x = leaving[0] + maximum(net[2] + net[1], splat(0));
        const lanes along_y = leaving[1] + maximum(net[0], net[2]);
        const lanes along_z = leaving[2] + maximum(net[0] + net[1], splat(0));
        fastest = maximum(maximum(fastest, along_x), maximum(along_y, along_z));
        const lanes density = load(args->density + cell), heat = load(args->heat + cell);
        const mask holds = (density != 0.0f) | (heat != 0.0f);
        occupied = choose(holds & (counting_from(part.x) < cells[0]), splat(1), occupied);
        if (args->vented)
            store(args->vented + cell, splat(0));
    }
    store_partial(&args->sums, FASTEST_LOSS, item, fastest);
    store_partial(&args->sums, LAYERS_FROM_LOW, item, occupied * (float)(item.z + 1));
    store_partial(&args->sums, LAYERS_FROM_HIGH, item, occupied * (float)(cells[2] - item.z));
}

// What a cell and its two faces do in one sweep, whatever they carry.
struct crossing_air {
    mask linked[4];      // the two faces, and the next one beyond each
    lanes through[2];    // cell volumes, towards the high side
    lanes reach[2];      // from the centre of the cell upwind to the middle of what crosses, in half cells
    lanes before, after; // the cell's volume
};

// Half the monotonised central slope.
INLINE lanes limited_half_slope(lanes one, lanes other) {
    return clamp(0.25f * (one + other), minimum(maximum(one, other), splat(0)),
                 maximum(minimum(one, other), splat(0)));
}

// `value` holds the cells on both sides of the face, and `rise` the differences across it and beyond.
INLINE lanes face_flux(lanes through, lanes reach, const lanes *value, const lanes *rise) {
    const mask forward = through > 0.0f;
    return through * (choose(forward, value[0], value[1]) +
                      reach * limited_half_slope(choose(forward, rise[0], rise[2]), rise[1]));
}

// The amount in the cell at `field` after the sweep. `escaped` receives what left the grid.
INLINE lanes carried_amount(const struct crossing_air *air, const float *field, int32_t stride,
                            lanes *escaped) {
    const lanes value[3] = {only_where(air->linked[1], load(field - stride)), load(field),
                            only_where(air->linked[2], load(field + stride))};
    const lanes rise[4] = {only_where(air->linked[0], value[0] - load(field - 2 * stride)),
                           only_where(air->linked[1], value[1] - value[0]),
                           only_where(air->linked[2], value[2] - value[1]),
                           only_where(air->linked[3], load(field + 2 * stride) - value[2])};
    const lanes in = face_flux(air->through[0], air->reach[0], value, rise);
    const lanes out = face_flux(air->through[1], air->reach[1], value + 1, rise + 1);
    *escaped = only_where(invert(air->linked[2]), out) - only_where(invert(air->linked[1]), in);
    return value[1] * air->before + (in - out);
}

struct smoke_carry_args {
    struct passage passage;
    int32_t axis;
    const float *velocity; // along it
    float cells_per_speed;
    const float *density, *heat, *volume;       // the volume is NULL in a substep's first sweep
    float *new_density, *new_heat, *new_volume; // and the new one in its last
    float *vented;                              // tallies smoke that leaves the grid, or NULL
    const float *outflow_totals;
    int32_t substep;
    bool is_first; // of the step's sweeps, so the new fields may hold anything
};

// How many layers lie between this one and the nearest that smoke or heat can reach by the end of the
// substep, or less than zero if they can reach this one. Each substep takes them one layer further at most.
INLINE int32_t clear_layers(const struct smoke_carry_args *carry, int32_t layer) {
    const struct smoke_grid *grid = &carry->passage.grid;
    if (grid->periodic[2])
        return -1;
    const int32_t above = layer - (int32_t)carry->outflow_totals[LAYERS_FROM_LOW];
    const int32_t below = grid->cells[2] - 1 - layer - (int32_t)carry->outflow_totals[LAYERS_FROM_HIGH];
    return (above > below ? above : below) - (carry->substep + 1);
}

INLINE lanes reach_of(lanes through, lanes low_volume, lanes high_volume) {
    const mask forward = through > 0.0f;
    return choose(forward, splat(1), splat(-1)) - through / choose(forward, low_volume, high_volume);
}

INLINE void look_upwind(const struct smoke_carry_args *carry, int32_t cell, ints flags, int axis,
                        struct crossing_air *air) {
    const int32_t stride = stride_of(&carry->passage.grid, axis);
    air->linked[0] = has_flag(load_ints(carry->passage.flags + cell - stride), FACE_LINKED(axis, 0));
    air->linked[1] = has_flag(flags, CELL_AIR | FACE_LINKED(axis, 0));
    air->linked[2] = has_flag(flags, CELL_AIR | FACE_LINKED(axis, 1));
    air->linked[3] = has_flag(load_ints(carry->passage.flags + cell + stride), FACE_LINKED(axis, 1));
    lanes low = splat(1), high = splat(1);
    if (carry->volume) {
        low = choose(air->linked[1], load(carry->volume + cell - stride), low);
        high = choose(air->linked[2], load(carry->volume + cell + stride), high);
    }
    air->reach[0] = reach_of(air->through[0], low, air->before);
    air->reach[1] = reach_of(air->through[1], air->before, high);
}

INLINE mask holds_any(const float *field, int32_t stride) {
    const lanes low = load(field - stride), own = load(field), high = load(field + stride);
    return (low != 0.0f) | (own != 0.0f) | (high != 0.0f);
}

INLINE void carry_along(const struct smoke_carry_args *carry, struct item item, int axis) {
    const int32_t cell = cell_at(&carry->passage.grid, item), stride = stride_of(&carry->passage.grid, axis);
    const ints flags = load_ints(carry->passage.flags + cell);
    struct crossing_air air;
    UNROLLED_FOR (int side = 0; side < 2; side++)
        air.through[side] = carry->cells_per_speed *
                            air_through(&carry->passage, carry->velocity + cell, item, flags, axis, side);
    air.before = carry->volume ? load(carry->volume + cell) : splat(1);
    air.after = air.before + (air.through[0] - air.through[1]);
    if (carry->new_volume)
        store(carry->new_volume + cell, air.after);

    lanes density = splat(0), heat = splat(0);
    if (clear_layers(carry, item.z) < 0 &&
        any(holds_any(carry->density + cell, stride) | holds_any(carry->heat + cell, stride))) {
        lanes escaped;
        look_upwind(carry, cell, flags, axis, &air);
        heat = carried_amount(&air, carry->heat + cell, stride, &escaped);
        density = carried_amount(&air, carry->density + cell, stride, &escaped);
        if (carry->vented && any(escaped != 0.0f))
            store(carry->vented + cell, load(carry->vented + cell) + escaped);
        // A moving wall squeezes its cell until it passes the centre. That must not warm the air.
        heat = heat /
               (carry->new_volume ? air.after : choose(has_flag(flags, CELL_STIRRED), air.after, splat(1)));
        if (carry->new_volume)
            density = density / air.after;
    }
    const mask inside = counting_from(item.x) < carry->passage.grid.cells[0];
    store(carry->new_density + cell, only_where(inside & invert(density < FAINTEST), density));
    store(carry->new_heat + cell, only_where(inside & invert(magnitude(heat) < FAINTEST), heat));
}

// Layers out of reach stay empty. The nearest of them still carry their volume, which their neighbours read.
KERNEL(smoke_carry) {
    if (clear_layers(args, item.z) <= 0) {
        WITH_CONSTANT_AXIS(carry_along, args, item);
    } else if (args->is_first) {
        store(args->new_density + cell_at(&args->passage.grid, item), splat(0));
        store(args->new_heat + cell_at(&args->passage.grid, item), splat(0));
    }
}

struct smoke_fade_args {
    struct smoke_grid grid;
    float *density;
    const float *heat, *vented; // the latter may be NULL
    float remaining;
    struct partial_sums sums; // of the smoke before it faded, the heat, and the smoke vented
};

KERNEL(smoke_fade) {
    lanes sums[3] = {splat(0), splat(0), splat(0)};
    EACH_TERM (part, item, &args->grid) {
        const int32_t cell = cell_at(&args->grid, part);
        const mask inside = counting_from(part.x) < args->grid.cells[0];
        const lanes density = only_where(inside, load(args->density + cell));
        if (args->remaining != 1)
            store(args->density + cell, density * args->remaining);
        sums[0] = sums[0] + density;
        sums[1] = sums[1] + only_where(inside, load(args->heat + cell));
        if (args->vented)
            sums[2] = sums[2] + only_where(inside, load(args->vented + cell));
    }
    for (int k = 0; k < 3; k++)
        store_partial(&args->sums, k, item, sums[k]);
}
