// A grid that keeps up with an emitter or a collider. It moves by whole cells, so nothing in it is resampled.
#pragma once

#include "daemon/archive.h"
#include "daemon/smoke/grid/air.h"

struct follower {
    double offset[3]; // whole cells, from the scene's `origin` to the grid's
    double anchor[3]; // the target's place in the grid, in cells from its lowest corner
};

// The scene's smoke, with the `origin` that the grid has now.
struct smoke_def follower_locate(const struct follower *follower, const struct scene *scene);

// Takes the anchor of a target that `previous` did not follow. That scene is NULL for a new grid.
void follower_commit(struct follower *follower, const struct scene *previous, const struct scene *scene);

// Moves the grid after its target.
struct grid_move follower_keep_up(struct follower *follower, const struct scene *scene);

// Moves all that the air holds the other way. False if the device has failed.
bool follower_shift_air(struct air *air, struct grid_shift shift, struct error *error);

bool follower_archive(struct follower *follower, const struct scene *scene, struct archive *archive);
