// Smoke on a finer grid than the air. Each of the air's cells has n³ subcells, where n is the scene's
// `detail`. An item is one cell with all its subcells, which therefore share the cell's walls.
//
// The subcells are carried by the scheme of transport.h. The velocity varies linearly across each of the
// air's faces, and has a parabolic term between them that keeps its divergence uniform over the cell
// (Balsara's reconstruction). So the subcells' fluxes add up to the cell's, and a uniform haze stays uniform.
//
// Emitters, diffusion and everything else act on the air's cells alone, and smoke_refine passes their changes
// on to the subcells.
#pragma once

#include "kernels/rows.h"
#include "kernels/smoke/solve/transport.h"

enum { MOST_DETAIL = 4 };

// The subcells of a row of cells lie in n³ consecutive rows. Subcell (i, j, k) is in row i + n·(j + n·k).
struct fine_layout {
    struct smoke_grid grid; // of the array that holds one subcell of each cell
    int32_t detail;         // n
    int32_t row;            // values from one subcell to the next
};

// One channel on the fine grid, with its mean over each cell. Where the mean is zero the subcells are
// undefined, so that empty cells need never be written.
struct fine_channel {
    float *subcells, *means;
};

// A masked store. A narrower vector might have skipped the other lanes altogether, so they must stay as they
// are for every width to give the same bits.
INLINE void store_where(mask wanted, float *place, lanes value) {
    store(place, choose(wanted, value, load(place)));
}

// The offset from a cell's centre to a subcell's centre along one axis, in cells.
INLINE float subcell_offset(int32_t index, int32_t detail) {
    return ((float)index + 0.5f) / (float)detail - 0.5f;
}

// The transverse slopes of the normal velocity on each cell's low faces, per cell: of[axis][k] is along axis
// (axis + 1 + k) % 3.
struct face_slopes {
    float *of[3][2];
};

struct smoke_face_slopes_args {
    struct smoke_grid grid;
    const int32_t *flags;
    struct vector_field velocity;
    struct face_slopes slopes;
};

// Finds the limited slopes. A slope is zero in a direction in which the face has a wall beside it.
KERNEL(smoke_face_slopes) {
    const int32_t cell = cell_at(&args->grid, item);
    const ints flags = load_ints(args->flags + cell);
    UNROLLED_FOR (int axis = 0; axis < 3; axis++)
        UNROLLED_FOR (int turn = 0; turn < 2; turn++) {
            const int across = (axis + 1 + turn) % 3;
            const int32_t stride = stride_of(&args->grid, across);
            const ints beside =
                load_ints(args->flags + cell - stride) & load_ints(args->flags + cell + stride);
            const mask is_free = has_flag(flags & beside, FACE_LINKED(axis, 0)) &
                                 has_flag(flags, FACE_LINKED(across, 0) | FACE_LINKED(across, 1));
            const float *face = args->velocity.along[axis] + cell;
            const lanes half =
                limited_half_slope(load(face) - load(face - stride), load(face + stride) - load(face));
            store(args->slopes.of[axis][turn] + cell, only_where(is_free, 2.0f * half));
        }
}

struct fine_air {
    struct flow_geometry geometry;
    struct vector_field velocity;
    struct face_slopes slopes;
    int32_t detail;
};

// One component of the velocity within a cell. At the fraction t from the low face to the high one, it is the
// linear mix of those faces' velocities plus bulge · (t² − t).
struct axial_flow {
    lanes mean[2], slope[2][2]; // by side, and then as in struct face_slopes
    lanes bulge;
};

INLINE void reconstruct_flow(const struct fine_air *air, struct item item, ints flags,
                             struct axial_flow flow[3]) {
    const struct smoke_grid *grid = &air->geometry.grid;
    UNROLLED_FOR (int axis = 0; axis < 3; axis++)
        UNROLLED_FOR (int side = 0; side < 2; side++) {
            const int32_t face = cell_at(grid, item) + side * stride_of(grid, axis);
            flow[axis].mean[side] =
                air_through(&air->geometry, air->velocity.along[axis], item, flags, axis, side);
            UNROLLED_FOR (int turn = 0; turn < 2; turn++)
                flow[axis].slope[side][turn] = only_where(has_flag(flags, CELL_AIR | FACE_LINKED(axis, side)),
                                                          load(air->slopes.of[axis][turn] + face));
        }
    UNROLLED_FOR (int axis = 0; axis < 3; axis++) {
        const struct axial_flow *next = &flow[(axis + 1) % 3], *last = &flow[(axis + 2) % 3];
        flow[axis].bulge =
            -0.5f * ((next->slope[1][1] - next->slope[0][1]) + (last->slope[1][0] - last->slope[0][0]));
    }
}

// A linear function of the offset within a cell.
struct linear {
    lanes middle, slope[3];
};

// Adds the flow's derivative along its own axis, times a factor.
INLINE void add_stretching(struct linear *sum, const struct axial_flow *flow, int axis, float factor) {
    sum->middle = sum->middle + factor * (flow->mean[1] - flow->mean[0]);
    sum->slope[axis] = sum->slope[axis] + 2 * factor * flow->bulge;
    UNROLLED_FOR (int turn = 0; turn < 2; turn++)
        sum->slope[(axis + 1 + turn) % 3] =
            sum->slope[(axis + 1 + turn) % 3] + factor * (flow->slope[1][turn] - flow->slope[0][turn]);
}

// The largest difference between a linear function's value at any subcell and at the cell's centre.
INLINE lanes spread_over_subcells(const struct linear *function, int32_t detail) {
    return subcell_offset(detail - 1, detail) *
           (magnitude(function->slope[0]) + magnitude(function->slope[1]) + magnitude(function->slope[2]));
}

struct smoke_fine_outflow_args {
    struct fine_air air;
    struct partial_sums sums;
};

// The fine grid's counterpart of FASTEST_LOSS: an upper bound on the air that any subcell has lost by the end
// of a sweep. Times substep/h, it is a share of the subcell's volume.
KERNEL(smoke_fine_outflow) {
    const int32_t detail = args->air.detail;
    lanes fastest = splat(0);
    EACH_TERM (part, item, &args->air.geometry.grid) {
        const ints flags = load_ints(args->air.geometry.flags + cell_at(&args->air.geometry.grid, part));
        struct axial_flow flow[3];
        reconstruct_flow(&args->air, part, flags, flow);
        lanes speed[3], net[3];
        UNROLLED_FOR (int axis = 0; axis < 3; axis++) {
            lanes faces[2];
            UNROLLED_FOR (int side = 0; side < 2; side++)
                faces[side] = magnitude(flow[axis].mean[side]) +
                              subcell_offset(detail - 1, detail) * (magnitude(flow[axis].slope[side][0]) +
                                                                    magnitude(flow[axis].slope[side][1]));
            speed[axis] = (float)detail * (maximum(faces[0], faces[1]) + 0.25f * magnitude(flow[axis].bulge));
            struct linear stretching = {splat(0), {splat(0), splat(0), splat(0)}};
            add_stretching(&stretching, &flow[axis], axis, 1);
            net[axis] = maximum(stretching.middle + spread_over_subcells(&stretching, detail), splat(0));
        }
        UNROLLED_FOR (int axis = 0; axis < 3; axis++)
            fastest = maximum(fastest, speed[axis] + (net[(axis + 1) % 3] + net[(axis + 2) % 3]));
    }
    store_partial(&args->sums, 0, item, fastest);
}

struct smoke_carry_fine_args {
    struct fine_air air;
    struct fine_layout layout;
    const struct substep_loop *loop;
    int32_t sweep; // 0 to 2
    struct fine_channel from, to;
    struct fine_channel smoke; // that the channel rides on, if it is a pigment, and else NULL
    const float *volume;       // each cell's smallest subcell volume; NULL in a substep's first sweep
    float *new_volume;         // NULL in a substep's last sweep
    float *cells;              // the channel on the air's cells, which the last sweep writes
    float *vented, *debts;     // as for smoke_carry
};

// What all the lines of subcells through a cell have in common, in one sweep.
struct fine_sweep {
    float cells_per_speed; // of the air's cells
    struct axial_flow flow;
    struct linear volume;   // of the subcells before the sweep, where 1 is uncompressed
    lanes inverse_least[3]; // 1 / smallest volume, in the cell below, this one and the one above
    mask holds[3];          // whether those three cells have smoke that can reach this one
    mask holds_channel[3];  // the same for the channel that is carried
    mask linked[2], at_moving_wall;
    mask is_reached; // the cell or a linked neighbour holds some of the channel
    lanes sum, escaped, owed;
};

// Loads a line of subcells through a cell, with two more from the neighbour at each end.
INLINE void load_line(const struct smoke_carry_fine_args *carry, const float *subcells, const mask holds[3],
                      int32_t step, int axis, int detail, lanes *value) {
    const int32_t beyond = stride_of(&carry->layout.grid, axis);
    UNROLLED_FOR (int k = 0; k < detail + 4; k++) {
        const int cell = (k - 2 + detail) / detail, subcell = (k - 2 + detail) % detail;
        value[k] = only_where(holds[cell], load(subcells + (cell - 1) * beyond + subcell * step));
    }
}

// Turns the smoke that crosses each face of a line into the pigment that it takes along.
INLINE void take_pigment_along(const lanes *smoke, const lanes *pigment, const lanes *through,
                               const lanes *reach, int detail, lanes *crossing) {
    lanes inverse[MOST_DETAIL + 4], share[MOST_DETAIL + 4], rise[MOST_DETAIL + 3];
    UNROLLED_FOR (int k = 0; k < detail + 4; k++)
        inverse[k] = inverse_or_zero(smoke[k]);
    find_shares(pigment, inverse, detail + 4, share, rise);
    UNROLLED_FOR (int k = 0; k <= detail; k++) {
        const lanes own_reach = reach_in_smoke(through[k], reach[k], crossing[k], inverse + k + 1);
        crossing[k] = crossing[k] * upwind_face_value(through[k], own_reach, share + k + 1, rise + k);
    }
}

// Carries the line of subcells that starts at `first`, and lies at the given offsets along the next two axes.
INLINE void carry_line(const struct smoke_carry_fine_args *carry, struct fine_sweep *sweep, int32_t first,
                       const float across[2], int axis, int detail) {
    const int32_t step = carry->layout.row * (axis == 0 ? 1 : axis == 1 ? detail : detail * detail);
    const int32_t beyond = stride_of(&carry->layout.grid, axis);
    const float *subcells = carry->from.subcells + first;
    lanes value[MOST_DETAIL + 4], rise[MOST_DETAIL + 3];
    lanes through[MOST_DETAIL + 1], reach[MOST_DETAIL + 1], crossing[MOST_DETAIL + 1];
    load_line(carry, carry->smoke.subcells ? carry->smoke.subcells + first : subcells, sweep->holds, step,
              axis, detail, value);
    UNROLLED_FOR (int k = 0; k < detail + 3; k++)
        rise[k] = value[k + 1] - value[k];
    rise[1] = only_where(sweep->linked[0], rise[1]);
    rise[detail + 1] = only_where(sweep->linked[1], rise[detail + 1]);
    const float subcells_per_speed = sweep->cells_per_speed * (float)detail;
    UNROLLED_FOR (int side = 0; side < 2; side++)
        through[side * detail] =
            subcells_per_speed * (sweep->flow.mean[side] + across[0] * sweep->flow.slope[side][0] +
                                  across[1] * sweep->flow.slope[side][1]);
    UNROLLED_FOR (int k = 1; k < detail; k++) {
        const float way = (float)k / (float)detail;
        through[k] = mix(through[0], through[detail], splat(way)) +
                     subcells_per_speed * (way * way - way) * sweep->flow.bulge;
    }
    UNROLLED_FOR (int k = 0; k <= detail; k++) {
        const mask forward = through[k] > 0.0f;
        const lanes upwind =
            choose(forward, sweep->inverse_least[k > 0], sweep->inverse_least[1 + (k == detail)]);
        reach[k] = maximum(1.0f - magnitude(through[k]) * upwind, splat(0));
        crossing[k] =
            upwind_face_value(through[k], choose(forward, reach[k], -reach[k]), value + k + 1, rise + k);
    }
    if (carry->smoke.subcells) {
        lanes pigment[MOST_DETAIL + 4];
        load_line(carry, subcells, sweep->holds_channel, step, axis, detail, pigment);
        take_pigment_along(value, pigment, through, reach, detail, crossing);
        UNROLLED_FOR (int k = 2; k < detail + 2; k++)
            value[k] = pigment[k];
    }
    sweep->escaped =
        sweep->escaped + (only_where(invert(sweep->linked[1]), through[detail] * crossing[detail]) -
                          only_where(invert(sweep->linked[0]), through[0] * crossing[0]));
    const lanes volume = sweep->volume.middle + across[0] * sweep->volume.slope[(axis + 1) % 3] +
                         across[1] * sweep->volume.slope[(axis + 2) % 3];
    UNROLLED_FOR (int k = 0; k < detail; k++) {
        const lanes after =
            volume + subcell_offset(k, detail) * sweep->volume.slope[axis] + (through[k] - through[k + 1]);
        lanes carried = value[k + 2];
        carried =
            carried +
            (through[k] * (crossing[k] - carried) - through[k + 1] * (crossing[k + 1] - carried)) / after;
        if (!carry->new_volume) {
            const lanes packed = carried * (after - 1.0f);
            sweep->owed = sweep->owed + only_where(sweep->at_moving_wall, packed);
            carried = carried + only_where(invert(sweep->at_moving_wall), packed);
        }
        carried = only_where(invert(carried < NEGLIGIBLE_VALUE), carried);
        sweep->sum = sweep->sum + carried;
        store_where(sweep->is_reached, carry->to.subcells + first + k * step, carried);
        // The subcells lie too far apart for a processor to foresee. These are of the next row of cells.
        prefetch_rows(subcells + k * step + carry->layout.grid.stride[1] + (axis > 0) * beyond, 1, 0);
        prefetch_rows(carry->to.subcells + first + k * step + carry->layout.grid.stride[1], 1, 0);
    }
}

// Finds the subcells' volumes from the divergence of the sweeps so far. Only each cell's smallest volume is
// stored for its neighbours to read, which makes the fluxes a little more diffusive.
INLINE void find_volumes(const struct smoke_carry_fine_args *carry, struct item item, ints flags, int axis,
                         struct fine_sweep *sweep) {
    const int32_t cell = cell_at(&carry->air.geometry.grid, item),
                  stride = stride_of(&carry->air.geometry.grid, axis);
    struct axial_flow flow[3];
    reconstruct_flow(&carry->air, item, flags, flow);
    struct linear volume = {splat(1), {splat(0), splat(0), splat(0)}};
    UNROLLED_FOR (int other = 0; other < 3; other++)
        if (carry->loop->is_reversed ? other > axis : other < axis)
            add_stretching(&volume, &flow[other], other, -sweep->cells_per_speed);
    sweep->flow = flow[axis];
    sweep->volume = volume;
    UNROLLED_FOR (int k = 0; k < 3; k++)
        sweep->inverse_least[k] =
            carry->volume
                ? 1.0f / choose(sweep->holds[k], load(carry->volume + cell + (k - 1) * stride), splat(1))
                : splat(1);
    add_stretching(&volume, &flow[axis], axis, -sweep->cells_per_speed);
    if (carry->new_volume)
        store_where(sweep->is_reached, carry->new_volume + cell,
                    volume.middle - spread_over_subcells(&volume, carry->air.detail));
}

INLINE lanes carry_subcells(const struct smoke_carry_fine_args *carry, struct item item, ints flags,
                            struct fine_sweep *sweep, int axis, int detail) {
    const int32_t cell = cell_at(&carry->air.geometry.grid, item);
    const int32_t rows[3] = {1, detail, detail * detail};
    sweep->cells_per_speed = carry->loop->cells_per_speed;
    find_volumes(carry, item, flags, axis, sweep);
    sweep->at_moving_wall = has_flag(flags, CELL_AIR | CELL_AT_MOVING_WALL);
    sweep->sum = sweep->escaped = sweep->owed = splat(0);
    for (int32_t line = 0; line < detail * detail; line++) {
        const int32_t next = line % detail, last = line / detail;
        const float across[2] = {subcell_offset(next, detail), subcell_offset(last, detail)};
        const int32_t row = next * rows[(axis + 1) % 3] + last * rows[(axis + 2) % 3];
        carry_line(carry, sweep, cell_at(&carry->layout.grid, item) + row * carry->layout.row, across, axis,
                   detail);
    }
    const float share = 1.0f / (float)(detail * detail * detail);
    add_to_tally(carry->vented, cell, share * sweep->escaped);
    add_to_tally(carry->debts, cell, share * sweep->owed);
    return share * sweep->sum;
}

INLINE void carry_fine_along(const struct smoke_carry_fine_args *carry, struct item item, int axis) {
    const struct smoke_grid *grid = &carry->air.geometry.grid;
    const int32_t cell = cell_at(grid, item);
    const ints flags = load_ints(carry->air.geometry.flags + cell);
    struct fine_sweep sweep;
    UNROLLED_FOR (int side = 0; side < 2; side++)
        sweep.linked[side] = has_flag(flags, CELL_AIR | FACE_LINKED(axis, side));
    const mask counts[3] = {sweep.linked[0], counting_from(item.x) < grid->cells[0], sweep.linked[1]};
    const float *smoke = carry->smoke.subcells ? carry->smoke.means : carry->from.means;
    UNROLLED_FOR (int k = 0; k < 3; k++) {
        const int32_t at = cell + (k - 1) * stride_of(grid, axis);
        sweep.holds[k] = counts[k] & (load(smoke + at) != 0.0f);
        sweep.holds_channel[k] = counts[k] & (load(carry->from.means + at) != 0.0f);
    }
    lanes mean = splat(0);
    sweep.is_reached = sweep.holds_channel[0] | sweep.holds_channel[1] | sweep.holds_channel[2];
    if (any(sweep.is_reached))
        mean = carry->air.detail == 2 ? carry_subcells(carry, item, flags, &sweep, axis, 2)
                                      : carry_subcells(carry, item, flags, &sweep, axis, MOST_DETAIL);
    store(carry->to.means + cell, mean);
    if (carry->cells)
        store(carry->cells + cell, mean);
}

KERNEL(smoke_carry_fine) {
    WITH_CONSTANT_AXIS(carry_fine_along, args, item, axis_of_sweep(args->loop, args->sweep));
}

struct smoke_refine_args {
    struct smoke_grid grid;
    struct fine_layout layout;
    const int32_t *flags;
    const float *cells; // the channel on the air's cells
    struct fine_channel fine;
    float lasting; // the share of the subcells' pattern that diffusion leaves
};

// The density that a cell has beyond what remains of its subcells' old pattern.
INLINE lanes smoke_gained(const struct smoke_refine_args *args, int32_t cell) {
    return maximum(load(args->cells + cell) - args->lasting * load(args->fine.means + cell), splat(0));
}

// Brings the subcells to the mean that their cell now has. A loss scales them all alike. A gain is spread
// along its limited slopes, which smooths the voxel staircase of an emitter.
KERNEL(smoke_refine) {
    const int32_t cell = cell_at(&args->grid, item), detail = args->layout.detail;
    const mask inside = counting_from(item.x) < args->grid.cells[0];
    const lanes wanted = only_where(inside, load(args->cells + cell)),
                had = only_where(inside, load(args->fine.means + cell));
    const mask changes = (wanted != 0.0f) & ((wanted != had) | (args->lasting * had != had));
    if (!any(changes))
        return;
    const ints flags = load_ints(args->flags + cell);
    struct linear gain = {smoke_gained(args, cell), {splat(0), splat(0), splat(0)}};
    UNROLLED_FOR (int axis = 0; axis < 3; axis++) {
        const int32_t stride = stride_of(&args->grid, axis);
        const lanes half = limited_half_slope(gain.middle - smoke_gained(args, cell - stride),
                                              smoke_gained(args, cell + stride) - gain.middle);
        gain.slope[axis] =
            only_where(has_flag(flags, FACE_LINKED(axis, 0) | FACE_LINKED(axis, 1)), 2.0f * half);
    }
    const lanes spread =
        spread_over_subcells(&gain, detail); // the three slopes together must leave no subcell below zero
    const lanes tilt = choose(spread > gain.middle, gain.middle / spread, splat(1));
    const lanes kept = minimum(wanted / had, splat(args->lasting));
    float *subcell = args->fine.subcells + cell_at(&args->layout.grid, item);
    for (int32_t k = 0; k < detail; k++)
        for (int32_t j = 0; j < detail; j++)
            for (int32_t i = 0; i < detail; i++, subcell += args->layout.row) {
                const lanes rise = subcell_offset(i, detail) * gain.slope[0] +
                                   subcell_offset(j, detail) * gain.slope[1] +
                                   subcell_offset(k, detail) * gain.slope[2];
                store_where(changes, subcell,
                            only_where(had != 0.0f, kept * load(subcell)) +
                                maximum(gain.middle + tilt * rise, splat(0)));
            }
}

// Follows smoke_refine, whose items read their neighbours' old means.
struct smoke_take_means_args {
    struct smoke_grid grid;
    const float *cells;
    float *means;
};

KERNEL(smoke_take_means) {
    const int32_t cell = cell_at(&args->grid, item);
    store(args->means + cell,
          only_where(counting_from(item.x) < args->grid.cells[0], load(args->cells + cell)));
}

// The values of a channel in a row of the fine grid, from the item's column on.
INLINE lanes fine_values(const struct smoke_grid *grid, const struct fine_layout *layout,
                         struct fine_channel fine, struct item item) {
    const int32_t bits = layout->detail / 2, last = layout->detail - 1;
    const struct item cell = {0, item.y >> bits, item.z >> bits};
    const float *means = fine.means + cell_at(grid, cell);
    if (!any(load(means + (item.x >> bits)) != 0.0f))
        return splat(0);
    const ints x = counting_from(item.x);
    const int32_t row = ((item.y & last) + ((item.z & last) << bits)) << bits;
    return only_where(
        gather(means, x >> bits) != 0.0f,
        gather(fine.subcells + cell_at(&layout->grid, cell), (row + (x & last)) * layout->row + (x >> bits)));
}

struct smoke_publish_fine_args {
    struct smoke_grid grid;
    struct fine_layout layout;
    struct fine_channel smoke;
    bool is_colour;
    struct fine_channel pigments[3]; // NULL while the smoke is white
    float *packed;
};

// Publishes the fine grid's density, or its colour as smoke_publish_color does, with an item for each
// subcell.
KERNEL(smoke_publish_fine) {
    const int32_t detail = args->layout.detail, width = args->grid.cells[0] * detail;
    if (item.x >= width)
        return;
    const int64_t first = ((int64_t)item.z * args->grid.cells[1] * detail + item.y) * width + item.x;
    const lanes density = fine_values(&args->grid, &args->layout, args->smoke, item);
    if (!args->is_colour)
        store_first(args->packed + first, density, width - item.x);
    for (int k = 0; args->is_colour && k < 3; k++) {
        lanes colour = splat(1);
        if (args->pigments[k].subcells && any(density > 0.0f)) {
            const lanes pigment = fine_values(&args->grid, &args->layout, args->pigments[k], item);
            colour = choose(density > 0.0f, 1.0f - minimum(pigment / density, splat(1)), colour);
        }
        EACH_LANE (lane)
            if (item.x + lane < width)
                args->packed[3 * (first + lane) + k] = LANE(colour, lane);
    }
}
