// Rigid poses, in double precision. Outputs may alias inputs.
#pragma once

#include "proto/scene.h"

extern const struct pose pose_identity;

bool pose_equal(const struct pose *a, const struct pose *b);

// `local`, given in the frame of `parent`, in the frame that `parent` is given in.
struct pose pose_compose(const struct pose *parent, const struct pose *local);
struct pose pose_inverse(const struct pose *pose);

// A fraction of the way from one pose to another: a straight line and the shortest arc. Exact at 1.
struct pose pose_between(const struct pose *from, const struct pose *to, double fraction);

// The angle of the shortest arc between two poses' rotations, in radians.
double pose_angle(const struct pose *from, const struct pose *to);

// The same arc as a rotation vector, in the outer frame; and a pose turned by one about its own origin.
void pose_arc(const struct pose *from, const struct pose *to, double arc[3]);
struct pose pose_turned(const struct pose *pose, const double arc[3]);

void pose_rotate(const struct pose *pose, const double vector[3], double rotated[3]);
void pose_apply(const struct pose *pose, const double point[3], double placed[3]);

// Gives its quaternion a length of 1.
void pose_normalise(struct pose *pose);

// A placement's pose in the world, through its chain of parents. For a rigid body, the first is where the
// scene asks it to be, and the second where it is.
struct pose pose_given(const struct scene *scene, const struct placement *placement);
struct pose pose_in_world(const struct scene *scene, const struct placement *placement);
