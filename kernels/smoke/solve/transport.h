// Conservative finite-volume transport of the channels, split into one sweep along each axis, with upwind
// MUSCL fluxes under the monotonised central limiter.
//
// Flow along one axis alone compresses the air, so the sweeps carry each cell's volume of air along with its
// contents (Easter's scheme). Between the sweeps of a substep the fields hold concentrations, which therefore
// gain no new extremes, and the last sweep turns them back into amounts. A cell beside a moving wall keeps
// its concentration, since the wall fills or frees the volume that the cell loses or gains. The mass that
// this misses is recorded as a debt, which kernels/smoke/boundaries/redistribution.h settles.
#pragma once

#include "kernels/smoke/grid/apertures.h"
#include "kernels/smoke/grid/channels.h"
#include "kernels/smoke/grid/interpolation.h"
#include "kernels/smoke/grid/sums.h"
#include "kernels/smoke/grid/transport_plan.h"

// Less than this becomes zero, so that air far from any smoke is empty and can be skipped.
#define NEGLIGIBLE_VALUE 1e-20f

struct flow_geometry {
    struct smoke_grid grid;
    const int32_t *flags, *apertures;
    bool inflow[3][2]; // which of the grid's faces let air through at a given velocity
};

// The volume flux through one face of a cell, as a speed through a whole face. It is zero on a moving wall,
// whose face holds the wall's velocity.
INLINE lanes air_through(const struct flow_geometry *geometry, const float *faces, struct item item,
                         ints flags, int axis, int side) {
    mask passes = has_flag(flags, CELL_AIR | FACE_OPEN(axis, side));
    if (geometry->inflow[axis][side])
        passes = passes | (has_flag(flags, CELL_AIR) &
                           (coordinate_of(item, axis) == (side ? geometry->grid.cells[axis] - 1 : 0)));
    return only_where(passes, face_flow(faces, geometry->apertures, cell_at(&geometry->grid, item),
                                        &geometry->grid, flags, axis, side));
}

// Where emitters act. Each pair is the first of a range of cells, and the one past its last.
struct emitting_cells {
    int32_t layers[2];    // along z; these count as occupied
    int32_t intake[3][2]; // a box round the suction, whose air is gone too soon for its shear to matter
};

struct smoke_outflow_args {
    struct flow_geometry geometry;
    struct vector_field velocity;
    struct channels channels;
    struct emitting_cells emitting;
    float *vented; // cleared, or NULL
    struct partial_sums sums;
};

// A cell's term of FASTEST_LOSS. `is_solenoidal` receives whether its divergence is about zero, which is not
// so in a sink or at a moving wall.
INLINE lanes fastest_loss(const struct smoke_outflow_args *args, struct item item, ints flags,
                          mask *is_solenoidal) {
    lanes leaving[3], net[3];
    UNROLLED_FOR (int axis = 0; axis < 3; axis++) {
        const float *faces = args->velocity.along[axis];
        const lanes low = air_through(&args->geometry, faces, item, flags, axis, 0);
        const lanes high = air_through(&args->geometry, faces, item, flags, axis, 1);
        leaving[axis] = maximum(high, splat(0)) - minimum(low, splat(0));
        net[axis] = high - low;
    }
    *is_solenoidal = magnitude(net[0] + net[1] + net[2]) < 0.02f * (leaving[0] + leaving[1] + leaving[2]);
    const lanes along_x = leaving[0] + maximum(net[2] + net[1], splat(0));
    const lanes along_y = leaving[1] + maximum(net[0], net[2]);
    const lanes along_z = leaving[2] + maximum(net[0] + net[1], splat(0));
    return maximum(along_x, maximum(along_y, along_z));
}

// The air's speed at the cell's lowest edge along an axis, capped at twice the circulation round that edge.
// Only flow with vorticity needs short substeps, so this is zero for uniform or irrotational flow, such as
// wind or suction, however fast. It is also zero at a wall.
INLINE lanes sheared_speed(const struct smoke_outflow_args *args, int32_t cell, ints flags, int axis) {
    const int u = (axis + 1) % 3, v = (axis + 2) % 3;
    const int32_t below_u = cell - stride_of(&args->geometry.grid, u),
                  below_v = cell - stride_of(&args->geometry.grid, v);
    const ints beside = load_ints(args->geometry.flags + below_u) & load_ints(args->geometry.flags + below_v);
    const mask is_free = has_flag(flags, CELL_AIR | FACE_LINKED(u, 0) | FACE_LINKED(v, 0)) &
                         has_flag(beside, FACE_LINKED(u, 0) | FACE_LINKED(v, 0)) &
                         invert((flags | beside) < 0);
    const float *along_u = args->velocity.along[u], *along_v = args->velocity.along[v];
    const lanes round[4] = {load(along_v + cell), load(along_v + below_u), load(along_u + cell),
                            load(along_u + below_v)};
    const lanes circulation = (round[0] - round[1]) - (round[2] - round[3]);
    const lanes speed = maximum(maximum(magnitude(round[0]), magnitude(round[1])),
                                maximum(magnitude(round[2]), magnitude(round[3])));
    return only_where(is_free, minimum(speed, 2.0f * magnitude(circulation)));
}

INLINE mask is_within(const int32_t box[3][2], struct item item) {
    const bool holds_row =
        item.y >= box[1][0] && item.y < box[1][1] && item.z >= box[2][0] && item.z < box[2][1];
    return (counting_from(item.x) >= box[0][0]) & (counting_from(item.x) < (holds_row ? box[0][1] : 0));
}

KERNEL(smoke_outflow) {
    const int32_t *cells = args->geometry.grid.cells;
    const bool emits = item.z >= args->emitting.layers[0] && item.z < args->emitting.layers[1];
    lanes fastest = splat(0), shear = splat(0), occupied = splat(emits ? 1.0f : 0.0f);
    EACH_TERM (part, item, &args->geometry.grid) {
        const int32_t cell = cell_at(&args->geometry.grid, part);
        const ints flags = load_ints(args->geometry.flags + cell);
        prefetch_cells(args->geometry.flags + cell);
        prefetch_vectors(&args->velocity, cell + args->geometry.grid.stride[2]);
        mask is_solenoidal;
        fastest = maximum(fastest, fastest_loss(args, part, flags, &is_solenoidal));
        const mask counts = is_solenoidal & invert(is_within(args->emitting.intake, part));
        UNROLLED_FOR (int axis = 0; axis < 3; axis++)
            shear = maximum(shear, only_where(counts, sheared_speed(args, cell, flags, axis)));
        UNROLLED_FOR (int channel = 0; channel < FIRST_PIGMENT; channel++) {
            if (!has_channel(&args->channels, channel))
                continue;
            prefetch_cells(args->channels.of[channel] + cell);
            const mask holds = load(args->channels.of[channel] + cell) != 0.0f;
            occupied = choose(holds & (counting_from(part.x) < cells[0]), splat(1), occupied);
        }
        if (args->vented)
            store(args->vented + cell, splat(0));
    }
    store_partial(&args->sums, FASTEST_LOSS, item, fastest);
    store_partial(&args->sums, SHEARED_SPEED, item, shear);
    store_partial(&args->sums, LAYERS_FROM_LOW, item, occupied * (float)(item.z + 1));
    store_partial(&args->sums, LAYERS_FROM_HIGH, item, occupied * (float)(cells[2] - item.z));
}

// The air's motion through a cell and its two faces in one sweep, which all channels share.
struct crossing_air {
    mask linked[4];      // the two faces, and the next one beyond each
    lanes through[2];    // the flux through each face, in cell volumes, positive towards the high side
    lanes reach[2];      // from the centre of the cell upwind to the middle of what crosses, in half cells
    lanes before, after; // the volume of the cell's air, where 1 is uncompressed
};

// The mean concentration of the air that crosses a face, from the upwind cell's limited slope. `value` holds
// the two cells beside the face, and `rise` the differences across the face before, this one and the next.
INLINE lanes upwind_face_value(lanes through, lanes reach, const lanes *value, const lanes *rise) {
    const mask forward = through > 0.0f;
    return choose(forward, value[0], value[1]) +
           reach * limited_half_slope(choose(forward, rise[0], rise[2]), rise[1]);
}

// One channel's concentration in a cell, and in what crosses its low and high faces.
struct face_values {
    lanes own, face[2];
};

INLINE struct face_values face_values_of(const struct crossing_air *air, const float *field, int32_t stride) {
    const lanes value[3] = {only_where(air->linked[1], load(field - stride)), load(field),
                            only_where(air->linked[2], load(field + stride))};
    const lanes rise[4] = {only_where(air->linked[0], value[0] - load(field - 2 * stride)),
                           only_where(air->linked[1], value[1] - value[0]),
                           only_where(air->linked[2], value[2] - value[1]),
                           only_where(air->linked[3], load(field + 2 * stride) - value[2])};
    return (struct face_values){value[1],
                                {upwind_face_value(air->through[0], air->reach[0], value, rise),
                                 upwind_face_value(air->through[1], air->reach[1], value + 1, rise + 1)}};
}

// A pigment is carried by the smoke as the smoke is by the air: what is interpolated to a face is the ratio
// of pigment to smoke. With a limiter of its own, a pigment would part from the smoke and make colours that
// no emitter has.
INLINE lanes inverse_or_zero(lanes smoke) {
    return only_where(smoke > 0.0f, 1.0f / smoke);
}

// The `reach` of struct crossing_air for a pigment, from the share of the upwind cell's smoke that crosses,
// in place of the share of its air. `inverse` is 1 / smoke in the two cells beside the face.
INLINE lanes reach_in_smoke(lanes through, lanes reach, lanes crossing_smoke, const lanes *inverse) {
    const mask forward = through > 0.0f;
    const lanes taken = (1.0f - magnitude(reach)) * crossing_smoke * choose(forward, inverse[0], inverse[1]);
    return choose(forward, splat(1), splat(-1)) * maximum(1.0f - taken, splat(0));
}

// The shares of a pigment in a line of cells, and their differences where both cells have smoke.
INLINE void find_shares(const lanes *pigment, const lanes *inverse, int count, lanes *share, lanes *rise) {
    UNROLLED_FOR (int k = 0; k < count; k++)
        share[k] = minimum(pigment[k] * inverse[k], splat(1));
    UNROLLED_FOR (int k = 0; k < count - 1; k++)
        rise[k] = only_where((inverse[k] > 0.0f) & (inverse[k + 1] > 0.0f), share[k + 1] - share[k]);
}

// What the three pigments need of the smoke round a cell.
struct carrying_smoke {
    lanes inverse[5]; // 1 / smoke, from two cells below to two above; 0 if empty or beyond a wall
    lanes face[2], reach[2];
};

INLINE struct carrying_smoke carrying_smoke_of(const struct crossing_air *air, const float *field,
                                               int32_t stride, struct face_values values) {
    const mask counts[5] = {air->linked[0] & air->linked[1], air->linked[1], splat_int(0) == 0,
                            air->linked[2], air->linked[2] & air->linked[3]};
    struct carrying_smoke smoke;
    UNROLLED_FOR (int k = 0; k < 5; k++)
        smoke.inverse[k] = inverse_or_zero(only_where(counts[k], load(field + (k - 2) * stride)));
    UNROLLED_FOR (int side = 0; side < 2; side++) {
        smoke.face[side] = values.face[side];
        smoke.reach[side] =
            reach_in_smoke(air->through[side], air->reach[side], smoke.face[side], smoke.inverse + 1 + side);
    }
    return smoke;
}

INLINE struct face_values pigment_face_values(const struct crossing_air *air,
                                              const struct carrying_smoke *smoke, const float *field,
                                              int32_t stride) {
    lanes pigment[5], share[5], rise[4];
    UNROLLED_FOR (int k = 0; k < 5; k++)
        pigment[k] = load(field + (k - 2) * stride);
    find_shares(pigment, smoke->inverse, 5, share, rise);
    struct face_values values;
    values.own = pigment[2];
    UNROLLED_FOR (int side = 0; side < 2; side++)
        values.face[side] = smoke->face[side] * upwind_face_value(air->through[side], smoke->reach[side],
                                                                  share + 1 + side, rise + side);
    return values;
}

struct smoke_carry_args {
    struct flow_geometry geometry;
    const struct transport_plan *plan;
    int32_t sweep; // 0 to 2
    struct vector_field velocity;
    struct channels from, to;
    const float *volume;   // NULL in a substep's first sweep
    float *new_volume;     // NULL in its last
    float *vented;         // tallies smoke that leaves the grid, or NULL
    struct channels debts; // tallies of the debts at moving walls, for the channels that have any
};

// How many layers lie between this one and the nearest that any channel can reach by the end of the
// substep, or less than zero if they can reach this one. Each substep takes them one layer further at most.
INLINE int32_t clear_layers(const struct smoke_grid *grid, const struct transport_plan *plan, int32_t layer) {
    if (grid->periodic[2])
        return -1;
    const int32_t above = layer - (int32_t)plan->maxima[LAYERS_FROM_LOW];
    const int32_t below = grid->cells[2] - 1 - layer - (int32_t)plan->maxima[LAYERS_FROM_HIGH];
    return (above > below ? above : below) - (int32_t)(plan->coarse.count - plan->coarse.left + 1);
}

INLINE lanes reach_of(lanes through, lanes low_volume, lanes high_volume) {
    const mask forward = through > 0.0f;
    return choose(forward, splat(1), splat(-1)) - through / choose(forward, low_volume, high_volume);
}

INLINE void look_upwind(const struct smoke_carry_args *carry, int32_t cell, ints flags, int axis,
                        struct crossing_air *air) {
    const int32_t stride = stride_of(&carry->geometry.grid, axis);
    air->linked[0] = has_flag(load_ints(carry->geometry.flags + cell - stride), FACE_LINKED(axis, 0));
    air->linked[1] = has_flag(flags, CELL_AIR | FACE_LINKED(axis, 0));
    air->linked[2] = has_flag(flags, CELL_AIR | FACE_LINKED(axis, 1));
    air->linked[3] = has_flag(load_ints(carry->geometry.flags + cell + stride), FACE_LINKED(axis, 1));
    lanes low = splat(1), high = splat(1);
    if (carry->volume) {
        low = choose(air->linked[1], load(carry->volume + cell - stride), low);
        high = choose(air->linked[2], load(carry->volume + cell + stride), high);
    }
    air->reach[0] = reach_of(air->through[0], low, air->before);
    air->reach[1] = reach_of(air->through[1], air->before, high);
}

// Pigments need no check, since they occur only with smoke.
INLINE bool is_anything_near(const struct channels *channels, int32_t cell, int32_t stride) {
    mask holds = splat_int(0) != 0;
    UNROLLED_FOR (int channel = 0; channel < FIRST_PIGMENT; channel++)
        if (has_channel(channels, channel))
            UNROLLED_FOR (int k = -1; k <= 1; k++)
                holds = holds | (load(channels->of[channel] + cell + k * stride) != 0.0f);
    return any(holds);
}

INLINE void add_to_tally(float *tally, int32_t cell, lanes amount) {
    if (tally && any(amount != 0.0f))
        store(tally + cell, load(tally + cell) + amount);
}

// The cell's value after the sweep. It is written in differences from the cell's own value, so that a uniform
// concentration stays exactly as it is.
INLINE lanes carried_value(const struct smoke_carry_args *carry, const struct crossing_air *air, int32_t cell,
                           struct face_values values, mask at_moving_wall, int channel) {
    const lanes own = values.own, low = values.face[0], high = values.face[1];
    lanes value = own + (air->through[0] * (low - own) - air->through[1] * (high - own)) / air->after;
    if (channel == CHANNEL_SMOKE)
        add_to_tally(carry->vented, cell,
                     only_where(invert(air->linked[2]), air->through[1] * high) -
                         only_where(invert(air->linked[1]), air->through[0] * low));
    if (!carry->new_volume) {
        const lanes gain = air->after - 1.0f, packed = value * gain;
        const mask stays = channel_is_amount(channel)
                               ? at_moving_wall
                               : at_moving_wall | (magnitude(gain) < carry->plan->slightest_gain);
        value = value + only_where(invert(stays), packed);
        add_to_tally(carry->debts.of[channel], cell, only_where(at_moving_wall, packed));
    }
    return only_where(invert((channel_is_amount(channel) ? value : magnitude(value)) < NEGLIGIBLE_VALUE),
                      value);
}

INLINE void clear_channels(const struct channels *channels, int32_t cell) {
    UNROLLED_FOR (int channel = 0; channel < PLAIN_CHANNELS; channel++)
        store(channels->of[channel] + cell, splat(0));
    EACH_EXTRA_CHANNEL (channel, channels)
        store(channels->of[channel] + cell, splat(0));
}

INLINE void prefetch_sweep(const struct smoke_carry_args *carry, int32_t cell, int axis) {
    const int32_t next = cell + stride_of(&carry->geometry.grid, axis);
    prefetch_cells(carry->geometry.flags + next);
    prefetch_cells(carry->velocity.along[axis] + next);
    UNROLLED_FOR (int channel = 0; channel < PLAIN_CHANNELS; channel++) {
        prefetch_cells(carry->from.of[channel] + next);
        prefetch_cells(carry->to.of[channel] + cell);
    }
    if (carry->volume)
        prefetch_cells(carry->volume + next);
    if (carry->new_volume)
        prefetch_cells(carry->new_volume + cell);
}

INLINE void carry_along(const struct smoke_carry_args *carry, struct item item, int axis) {
    const int32_t cell = cell_at(&carry->geometry.grid, item),
                  stride = stride_of(&carry->geometry.grid, axis);
    const ints flags = load_ints(carry->geometry.flags + cell);
    prefetch_sweep(carry, cell, axis);
    struct crossing_air air;
    UNROLLED_FOR (int side = 0; side < 2; side++)
        air.through[side] =
            carry->plan->coarse.cells_per_speed *
            air_through(&carry->geometry, carry->velocity.along[axis], item, flags, axis, side);
    air.before = carry->volume ? load(carry->volume + cell) : splat(1);
    air.after = air.before + (air.through[0] - air.through[1]);
    if (carry->new_volume)
        store(carry->new_volume + cell, air.after);

    if (clear_layers(&carry->geometry.grid, carry->plan, item.z) >= 0 ||
        !is_anything_near(&carry->from, cell, stride)) {
        clear_channels(&carry->to, cell);
        return;
    }
    look_upwind(carry, cell, flags, axis, &air);
    const mask inside = counting_from(item.x) < carry->geometry.grid.cells[0];
    const mask at_moving_wall = has_flag(flags, CELL_AIR | CELL_AT_MOVING_WALL);
    const struct face_values of_smoke = face_values_of(&air, carry->from.of[CHANNEL_SMOKE] + cell, stride);
    UNROLLED_FOR (int channel = 0; channel < FIRST_PIGMENT; channel++) {
        if (!has_channel(&carry->from, channel))
            continue;
        const struct face_values values = channel == CHANNEL_SMOKE
                                              ? of_smoke
                                              : face_values_of(&air, carry->from.of[channel] + cell, stride);
        store(carry->to.of[channel] + cell,
              only_where(inside, carried_value(carry, &air, cell, values, at_moving_wall, channel)));
    }
    if (carry->from.count < CHANNEL_COUNT)
        return;
    const struct carrying_smoke smoke =
        carrying_smoke_of(&air, carry->from.of[CHANNEL_SMOKE] + cell, stride, of_smoke);
    for (int channel = FIRST_PIGMENT; channel < CHANNEL_COUNT; channel++) {
        const struct face_values values =
            pigment_face_values(&air, &smoke, carry->from.of[channel] + cell, stride);
        store(carry->to.of[channel] + cell,
              only_where(inside, carried_value(carry, &air, cell, values, at_moving_wall, channel)));
    }
}

// One sweep. Layers that no contents can reach are skipped. The two nearest of them are read by the next
// sweep, so they are cleared, and the first also updates its volume.
KERNEL(smoke_carry) {
    const int32_t clear = clear_layers(&args->geometry.grid, args->plan, item.z);
    if (clear > 1 || args->plan->is_still)
        return;
    if (clear == 1)
        clear_channels(&args->to, cell_at(&args->geometry.grid, item));
    else
        WITH_CONSTANT_AXIS(carry_along, args, item, axis_of_sweep(&args->plan->coarse, args->sweep));
}

struct smoke_carry_back_args {
    struct smoke_grid grid;
    const struct transport_plan *plan;
    struct channels from, to;
};

// Three sweeps leave the channels in their spare arrays. This copies them back, since every turn of a loop on
// the device uses the same arrays.
KERNEL(smoke_carry_back) {
    if (clear_layers(&args->grid, args->plan, item.z) >= 0 || args->plan->is_still)
        return;
    const int32_t cell = cell_at(&args->grid, item);
    UNROLLED_FOR (int channel = 0; channel < PLAIN_CHANNELS; channel++)
        store(args->to.of[channel] + cell, load(args->from.of[channel] + cell));
    EACH_EXTRA_CHANNEL (channel, &args->to)
        store(args->to.of[channel] + cell, load(args->from.of[channel] + cell));
}

// The totals of smoke_fade: smoke and heat before they fade, and then the smoke that has left the grid.
enum { SMOKE_VENTED = PLAIN_CHANNELS, FADE_TOTALS };

struct smoke_fade_args {
    struct smoke_grid grid;
    struct channels channels;
    float remaining[PLAIN_CHANNELS];
    const float *vented; // may be NULL
    struct partial_sums sums;
};

// Applies decay and cooling, and sums the channels for the ledger.
KERNEL(smoke_fade) {
    lanes sums[FADE_TOTALS];
    UNROLLED_FOR (int k = 0; k < FADE_TOTALS; k++)
        sums[k] = splat(0);
    EACH_TERM (part, item, &args->grid) {
        const int32_t cell = cell_at(&args->grid, part);
        const mask inside = counting_from(part.x) < args->grid.cells[0];
        UNROLLED_FOR (int channel = 0; channel < PLAIN_CHANNELS; channel++) {
            prefetch_cells(args->channels.of[channel] + cell);
            const lanes value = only_where(inside, load(args->channels.of[channel] + cell));
            if (args->remaining[channel] != 1)
                store(args->channels.of[channel] + cell, value * args->remaining[channel]);
            sums[channel] = sums[channel] + value;
        }
        if (args->remaining[CHANNEL_SMOKE] != 1)
            EACH_PIGMENT (channel, &args->channels)
                store(args->channels.of[channel] + cell,
                      only_where(inside, load(args->channels.of[channel] + cell)) *
                          args->remaining[CHANNEL_SMOKE]);
        if (args->vented)
            sums[SMOKE_VENTED] = sums[SMOKE_VENTED] + only_where(inside, load(args->vented + cell));
    }
    UNROLLED_FOR (int k = 0; k < FADE_TOTALS; k++)
        store_partial(&args->sums, k, item, sums[k]);
}
