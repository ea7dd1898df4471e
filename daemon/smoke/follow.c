#include "daemon/smoke/follow.h"

#include "daemon/geometry/pose.h"
#include "kernels/list.h"

#include <math.h>

// How many cells the target may stray before the grid moves. It is more than half, so that a target which
// trembles does not move the grid back and forth.
#define SLACK 0.75

struct target {
    const char *name; // empty if there is none
    const struct placement *placement;
};

static struct target target_of(const struct scene *scene) {
    if (!scene || !scene->smoke.cells[0] || scene->smoke.follow < 0)
        return (struct target){"", NULL};
    const uint32_t index = (uint32_t)scene->smoke.follow;
    if (index < scene->emitter_count)
        return (struct target){scene->emitters[index].name, &scene->emitters[index].placement};
    const struct collider_def *collider = &scene->colliders[index - scene->emitter_count];
    return (struct target){collider->name, &collider->placement};
}

struct smoke_def follower_locate(const struct follower *follower, const struct scene *scene) {
    struct smoke_def def = scene->smoke;
    for (int axis = 0; axis < 3; axis++)
        def.origin[axis] += follower->offset[axis] * def.cell_size;
    return def;
}

static void find_target(const struct follower *follower, const struct scene *scene, double place[3]) {
    const struct smoke_def def = follower_locate(follower, scene);
    const struct pose pose = pose_in_world(scene, target_of(scene).placement);
    for (int axis = 0; axis < 3; axis++)
        place[axis] = (pose.position[axis] - def.origin[axis]) / def.cell_size;
}

// A target that starts outside the grid is brought to its middle.
void follower_commit(struct follower *follower, const struct scene *previous, const struct scene *scene) {
    if (!target_of(scene).placement || strcmp(target_of(previous).name, target_of(scene).name) == 0)
        return;
    find_target(follower, scene, follower->anchor);
    bool is_inside = true;
    for (int axis = 0; axis < 3; axis++)
        is_inside &= follower->anchor[axis] >= 0 && follower->anchor[axis] <= scene->smoke.cells[axis];
    for (int axis = 0; axis < 3 && !is_inside; axis++)
        follower->anchor[axis] = scene->smoke.cells[axis] / 2.0;
}

static void vent(struct follower *follower, struct air *air, struct grid_shift shift) {
    DEVICE_RUN(air->device, smoke_left_behind, sums_range(&air->sums, 0.3f), air->grid, shift,
               air->channels.of[CHANNEL_SMOKE], air->sums.partial);
    sums_add_up(&air->sums, 1, air->totals);
    device_download(air->device, &follower->left_behind, air->totals, sizeof follower->left_behind);
}

void follower_account(struct follower *follower, struct air *air) {
    air->ledger.vented += follower->left_behind * air_cell_volume(air);
    follower->left_behind = 0;
}

// Shifts an array into a scratch array, and copies it back. `face_axis` is the axis of a velocity component,
// or -1 for values at the centres.
static void shift_array(struct air *air, struct grid_shift shift, float *array, int face_axis,
                        float ambient) {
    if (!array)
        return;
    float *moved = scratch_borrow(&air->scratch);
    grid_shift_array(&air->grid, air->device, shift, array, moved, face_axis, ambient);
    grid_shift_array(&air->grid, air->device, (struct grid_shift){0}, moved, array, face_axis, ambient);
    scratch_return(&air->scratch, moved);
}

// The air that comes into the grid is clean, and has the wind's velocity if that can enter.
void follower_shift_air(struct follower *follower, struct air *air, struct grid_shift shift) {
    vent(follower, air, shift);
    for (int axis = 0; axis < 3; axis++)
        shift_array(air, shift, air->velocity.along[axis], axis,
                    air_has_face(air, BOUNDARY_OUTFLOW) ? (float)air->wind[axis] : 0);
    EACH_CHANNEL (channel, &air->channels)
        shift_array(air, shift, air->channels.of[channel], -1, 0);
    shift_array(air, shift, air->flame, -1, 0);
    shift_array(air, shift, air->pressure, -1, 0);
    shift_array(air, shift, air->settled_pressure, -1, 0);
    EACH_FINE_CHANNEL (channel, &air->detail)
        shift_array(air, shift, air->detail.of[channel].means, -1, 0);
    detail_shift(&air->detail, air->device, shift);
}

struct grid_move follower_keep_up(struct follower *follower, const struct scene *scene) {
    struct grid_move move = {0};
    if (!target_of(scene).placement)
        return move;
    double place[3];
    find_target(follower, scene, place);
    const struct smoke_grid grid = grid_of(&scene->smoke);
    for (int axis = 0; axis < 3; axis++) {
        const double ahead = place[axis] - follower->anchor[axis], cells = grid.cells[axis];
        const double by = move.cells[axis] = fabs(ahead) > SLACK ? round(ahead) : 0;
        follower->offset[axis] += by;
        move.shift.by[axis] =
            (int32_t)(grid.periodic[axis] ? by - cells * floor(by / cells) : fmin(fmax(by, -cells), cells));
        move.is_any |= by != 0;
    }
    return move;
}

static bool check_place(struct archive *archive, const char *name, const double place[3]) {
    return hypot(hypot(place[0], place[1]), place[2]) < 1e15 || archive_refuse(archive, name, "is too large");
}

bool follower_archive(struct follower *follower, const struct scene *scene, struct archive *archive) {
    const double *offset = follower->offset;
    const bool has_followed =
        target_of(scene).placement || offset[0] != 0 || offset[1] != 0 || offset[2] != 0;
    if (!archive_includes(archive, "offset", has_followed))
        return true;
    if (!ARCHIVE_COPY(archive, "offset", follower->offset, 3) ||
        !ARCHIVE_COPY(archive, "anchor", follower->anchor, 3))
        return false;
    return check_place(archive, "offset", offset) && check_place(archive, "anchor", follower->anchor);
}
