// A grid that keeps up with an emitter or a collider. It moves by whole cells, so nothing in it is resampled.
#pragma once

#include "daemon/archive.h"
#include "daemon/smoke/grid/air.h"

struct follower {
    double offset[3];  // whole cells, from the scene's `origin` to the grid's
    double anchor[3];  // where in the grid the target is kept, in cells from its lowest corner
    float left_behind; // the sum of the densities that this step's move has dropped
};

// The scene's smoke, with the `origin` that the grid has now.
struct smoke_def follower_locate(const struct follower *follower, const struct scene *scene);

// Sets the anchor if the target is not the one that `previous` followed. `previous` is NULL for a new grid.
void follower_commit(struct follower *follower, const struct scene *previous, const struct scene *scene);

// Moves the grid after its target.
struct grid_move follower_keep_up(struct follower *follower, const struct scene *scene);

// Shifts the air's arrays against the grid's move, so that their contents keep their place in the world.
void follower_shift_air(struct follower *follower, struct air *air, struct grid_shift shift);

// Adds the smoke that was left behind to the ledger. Call it after a device_wait().
void follower_account(struct follower *follower, struct air *air);

bool follower_archive(struct follower *follower, const struct scene *scene, struct archive *archive);
