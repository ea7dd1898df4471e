// Voxelises (draws) surfaces into the cells' flags. A face closes where the link between two cell centres
// crosses a surface, however thin, and a cell is solid where its centre is inside one. Surfaces at rest are
// drawn once, into `fixed`. Those that move are drawn over them in each step, and push the air.
#pragma once

#include "daemon/smoke/boundaries/apertures.h"
#include "daemon/smoke/boundaries/components.h"
#include "daemon/smoke/boundaries/redistribution.h"
#include "kernels/smoke/coupling/shells.h"
#include "kernels/smoke/solve/diffuse.h"
#include "kernels/smoke/sources/runs.h"

// Where a link passes through cloth.
struct piercing {
    uint32_t triangle;
    float weights[3]; // barycentric
};

struct obstacles {
    int32_t *flags_block, *uploaded_block, *fixed_block;
    int32_t *flags;    // the air's own, or the host's copy if the air is on a GPU
    int32_t *uploaded; // what a GPU has been sent of those; NULL on the CPU
    int32_t *fixed;    // the flags of the surfaces at rest; NULL until obstacles_allocate_fixed()
    // First `pushing_count` faces on moving surfaces, and then faces inside moving solids.
    DEVICE_LIST(struct driven_face) driven;
    uint32_t pushing_count;
    DEVICE_LIST(struct wetted_cell) wetted;
    DEVICE_LIST(struct soft_face) soft;
    DEVICE_LIST(struct piercing) piercings; // one for each soft face
    struct apertures apertures;
    struct redistribution redistribution;
    struct device_list scratch;
};

// Whether the scene has any surface to draw.
bool obstacles_are_in(const struct scene *scene);

size_t obstacles_footprint(const struct scene *scene, const struct smoke_grid *grid);

// False when memory runs out; it must be freed even then.
bool obstacles_create(struct obstacles *obstacles, const struct air *air);
void obstacles_free(struct obstacles *obstacles, struct device *device);

// Must come before any surface is added. False when memory runs out.
bool obstacles_allocate_fixed(struct obstacles *obstacles, const struct air *air);
void obstacles_release_fixed(struct obstacles *obstacles);

// Whenever the surfaces at rest change: clear, add each surface, and finish, which returns false when memory
// has run out.
void obstacles_clear_fixed(struct obstacles *obstacles, const struct air *air);
void obstacles_add_fixed(struct obstacles *obstacles, const struct air *air, const struct grid_shape *shape);
bool obstacles_finish_fixed(struct obstacles *obstacles, struct air *air);

// In each step in which anything differs from the last: begin, add what moves, and finish, which
// returns false when memory has run out.
void obstacles_begin(struct obstacles *obstacles, const struct air *air);
void obstacles_add_moving(struct obstacles *obstacles, const struct air *air, const struct grid_shape *from,
                          const struct grid_shape *to, bool is_soft);
bool obstacles_finish(struct obstacles *obstacles, struct components *components, struct air *air);

// Moves the last step's walls with the air, when the grid moves.
void obstacles_shift(struct obstacles *obstacles, const struct air *air, struct grid_shift shift);

// Whether any wall moves in this step or has changed a cell, so that the smoke's mass needs the correction of
// kernels/smoke/boundaries/redistribution.h.
bool obstacles_are_moving(const struct obstacles *obstacles);

// Both set the velocity of the closed faces that move. obstacles_drag() gives the surface's whole velocity,
// for viscosity, and obstacles_push() the part that displaces air, for the projection.
void obstacles_drag(const struct obstacles *obstacles, const struct air *air);
void obstacles_push(const struct obstacles *obstacles, const struct air *air);
