#include "daemon/smoke/boundaries/walls.h"

#include "kernels/smoke/boundaries/ghosts.h"

#include <string.h>
#include <sys/param.h>

enum { ONE_OPEN = 1 << OPEN_COUNT_SHIFT };

static void close_one_side(int32_t *flags, int axis, int side) {
    if (*flags & FACE_OPEN(axis, side) && *flags & CELL_AIR)
        *flags -= ONE_OPEN;
    *flags &= ~(FACE_OPEN(axis, side) | FACE_LINKED(axis, side));
}

static void draw_grid_face(const struct air *air, int32_t *flags, int axis, int side) {
    const struct smoke_grid *grid = &air->grid;
    const enum boundary_type type = air->def.boundary[axis][side].type;
    const struct range lines = grid_lines(grid, axis, 0);
    for (int32_t second = 0; second < lines.y; second++)
        for (int32_t first = 0; first < lines.x; first++) {
            int32_t *cell = flags + line_at(grid, axis, first, second) +
                            side * (grid->cells[axis] - 1) * grid->stride[axis];
            int32_t *ghost = cell + step_across(grid, axis, side);
            if (type == BOUNDARY_OUTFLOW) {
                *cell &= ~FACE_LINKED(axis, side);
                *ghost = side ? FACE_OPEN(axis, 0) : 0; // it holds the last face of the line
            } else {
                close_one_side(cell, axis, side);
                *ghost = type == BOUNDARY_FREE_SLIP ? 0 : CELL_SOLID;
            }
        }
}

// Makes every cell air, and draws the grid's faces. The flags must hold only the host's bits.
static void draw_empty_grid(const struct air *air, int32_t *flags) {
    const struct smoke_grid *grid = &air->grid;
    for (int32_t z = 0; z < grid->cells[2]; z++)
        for (int32_t y = 0; y < grid->cells[1]; y++)
            for (int32_t x = 0; x < grid->cells[0]; x++)
                flags[grid_index(grid, (int32_t[]){x, y, z})] |=
                    CELL_AIR | ALL_LINKED | ALL_OPEN | 6 * ONE_OPEN;
    for (int face = 0; face < 6; face++)
        if (!grid->periodic[face / 2])
            draw_grid_face(air, flags, face / 2, face % 2);
}

void walls_clear(const struct air *air, int32_t *flags) {
    memset(flags - grid_lead(&air->grid), 0, grid_values(&air->grid) * sizeof *flags);
    draw_empty_grid(air, flags);
}

// What the next step keeps of a cell's flags.
static inline int32_t remembered(int32_t flags) {
    return (flags & ALL_LINKED) << WAS_LINKED_SHIFT | (flags & CELL_AIR ? CELL_WAS_AIR : 0) |
           (vents_of(flags) ? CELL_WAS_VENT : 0);
}

static void restart_block(int32_t *restrict flags, const int32_t *restrict fixed) {
    for (int cell = 0; cell < MAX_LANES; cell++)
        flags[cell] = fixed[cell] | remembered(flags[cell]);
}

// Whole arrays, from their first ghosts.
struct restart {
    int32_t *flags;
    const int32_t *fixed;
};

static void restart_blocks(void *context, uint32_t first, uint32_t end) {
    const struct restart *restart = context;
    for (size_t block = first; block < end; block++)
        restart_block(restart->flags + block * MAX_LANES, restart->fixed + block * MAX_LANES);
}

void walls_restart(const struct air *air, int32_t *flags, const int32_t *fixed) {
    const size_t lead = grid_lead(&air->grid), count = grid_values(&air->grid);
    if (!fixed) {
        for (int32_t *cell = flags - lead; cell < flags - lead + count; cell++)
            *cell = remembered(*cell);
        draw_empty_grid(air, flags);
        return;
    }
    device_spread(air->device, restart_blocks, &(struct restart){flags - lead, fixed - lead},
                  (uint32_t)(count / MAX_LANES), 0.4f * MAX_LANES);
}

void walls_close(const struct smoke_grid *grid, int32_t *flags, int32_t cell, int axis, int side) {
    close_one_side(flags + cell, axis, side);
    close_one_side(flags + grid_beyond(grid, cell, axis, side), axis, !side);
}

void walls_make_solid(const struct smoke_grid *grid, int32_t *flags, int32_t cell) {
    for (int face = 0; flags[cell] & ALL_OPEN; face++)
        if (flags[cell] & FACE_OPEN(face / 2, face % 2))
            walls_close(grid, flags, cell, face / 2, face % 2);
    flags[cell] = (flags[cell] & ~(CELL_AIR | CELL_AT_MOVING_WALL)) | CELL_SOLID;
}

// While the grid moves, each cell notes here which walls it takes over: a bit for each closed low face, and
// one for being solid. They borrow the bits of the last step's links, which walls_restart() sets afresh.
enum {
    MOVED_CLOSED = 1 << WAS_LINKED_SHIFT,
    MOVED_SOLID = MOVED_CLOSED << 3,
    MOVED_WALLS = 15 * MOVED_CLOSED
};

// The MOVED_ bits of the cell at `at`, from the cell that held its air before the move. The grid's old faces
// are not walls that move along.
static int32_t walls_moved_to(const struct smoke_grid *grid, const int32_t *flags, struct grid_shift shift,
                              const int32_t at[3]) {
    int32_t was_at[3];
    for (int axis = 0; axis < 3; axis++) {
        was_at[axis] = coordinate_before(grid, shift, axis, at[axis]);
        if (was_at[axis] < 0 || was_at[axis] >= grid->cells[axis])
            return 0;
    }
    const int32_t was = flags[grid_index(grid, was_at)];
    int32_t moved = was & CELL_AIR ? 0 : MOVED_SOLID;
    for (int axis = 0; axis < 3; axis++)
        if (!(was & FACE_LINKED(axis, 0)) && (grid->periodic[axis] || (at[axis] > 0 && was_at[axis] > 0)))
            moved |= MOVED_CLOSED << axis;
    return moved;
}

static void draw_moved_walls(const struct smoke_grid *grid, int32_t *flags, int32_t cell) {
    const int32_t moved = flags[cell] & MOVED_WALLS;
    flags[cell] &= ~MOVED_WALLS;
    if (moved & MOVED_SOLID)
        walls_make_solid(grid, flags, cell);
    for (int axis = 0; axis < 3; axis++)
        if (moved & MOVED_CLOSED << axis)
            walls_close(grid, flags, cell, axis, 0);
}

// Clears all other bits in the whole array, ghosts included.
static void keep_bits(const struct smoke_grid *grid, int32_t *flags, int32_t kept) {
    int32_t *first = flags - grid_lead(grid);
    for (size_t k = 0, count = grid_values(grid); k < count; k++)
        first[k] &= kept;
}

// It works in place: every cell notes its new walls before any of the old ones is erased.
void walls_shift(const struct air *air, int32_t *flags, struct grid_shift shift) {
    const struct smoke_grid *grid = &air->grid;
    keep_bits(grid, flags, CELL_AIR | ALL_LINKED);
    for (int32_t z = 0; z < grid->cells[2]; z++)
        for (int32_t y = 0; y < grid->cells[1]; y++)
            for (int32_t x = 0; x < grid->cells[0]; x++) {
                const int32_t at[3] = {x, y, z};
                flags[grid_index(grid, at)] |= walls_moved_to(grid, flags, shift, at);
            }
    keep_bits(grid, flags, MOVED_WALLS);
    draw_empty_grid(air, flags);
    for (int32_t z = 0; z < grid->cells[2]; z++)
        for (int32_t y = 0; y < grid->cells[1]; y++)
            for (int32_t x = 0; x < grid->cells[0]; x++)
                draw_moved_walls(grid, flags, grid_index(grid, (int32_t[]){x, y, z}));
}

// Fills the ghosts of a periodic axis with the only bits that kernels read there: links, solidity and
// softness. Edges are needed too, so each axis also covers the ghosts of the other two.
static void wrap_flags(const struct smoke_grid *grid, int32_t *flags, int axis) {
    const struct range lines = grid_lines(grid, axis, 0);
    const int32_t seen = ALL_LINKED | CELL_SOLID | FACE_SOFT(axis);
    const int32_t stride = grid->stride[axis], last = (grid->cells[axis] - 1) * stride;
    for (int32_t second = -1; second <= lines.y; second++)
        for (int32_t first = -1; first <= lines.x; first++) {
            int32_t *line = flags + line_at(grid, axis, first, second);
            line[-stride] = line[last] & seen;
            line[last + stride] = line[0] & seen;
        }
}

// Sends each layer from its first changed value to its last, so that the traffic follows what has moved.
static void upload_changes(const struct air *air, const int32_t *flags, int32_t *uploaded) {
    const ptrdiff_t lead = (ptrdiff_t)grid_lead(&air->grid), last = (ptrdiff_t)grid_values(&air->grid) - lead;
    for (ptrdiff_t layer = -lead; layer < last; layer += air->grid.stride[2]) {
        ptrdiff_t first = layer, end = MIN(layer + air->grid.stride[2], last);
        while (first < end && flags[first] == uploaded[first])
            first++;
        while (first < end && flags[end - 1] == uploaded[end - 1])
            end--;
        const size_t bytes = (size_t)(end - first) * sizeof *flags;
        device_upload(air->device, air->flags + first, memcpy(uploaded + first, flags + first, bytes), bytes);
    }
}

void walls_upload(struct air *air, int32_t *flags, int32_t *uploaded) {
    const struct smoke_grid *grid = &air->grid;
    for (int axis = 0; axis < 3; axis++)
        if (grid->periodic[axis])
            wrap_flags(grid, flags, axis);
    if (uploaded)
        upload_changes(air, flags, uploaded);
    multigrid_coarsen(&air->multigrid, &(struct grid_level){*grid, air->flags, .softness = air->softness,
                                                            .apertures = air->apertures});
}
