// A grid that keeps up with an emitter or a collider. It moves by whole cells, so nothing in it is resampled.
#pragma once

#include "daemon/archive.h"
#include "daemon/smoke/boundaries/obstacles.h"

struct follower {
    double offset[3]; // whole cells, from the scene's `origin` to the grid's
    double anchor[3]; // the target's place in the grid, in cells from its lowest corner
};

// The scene's smoke, with the `origin` that the grid has now.
struct smoke_def follower_locate(const struct follower *follower, const struct scene *scene);

// Takes the anchor of a target that `previous` did not follow. That scene is NULL for a new grid.
void follower_commit(struct follower *follower, const struct scene *previous, const struct scene *scene);

// Moves the grid, and all that is in it the other way. Sets `has_moved` if it does. False if the device has
// failed.
bool follower_keep_up(struct follower *follower, const struct scene *scene, struct air *air,
                      struct obstacles *obstacles, bool *has_moved, struct error *error);

bool follower_archive(struct follower *follower, const struct scene *scene, struct archive *archive);
