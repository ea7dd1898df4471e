// Shapes and poses of the scene, in the form that kernels take.
#pragma once

#include "kernels/shape.h"
#include "proto/scene.h"

// For any shape but a mesh.
struct primitive shape_primitive(const struct shape_def *shape);

// The pose as seen from `viewpoint`, which is subtracted before rounding to float32.
struct rigid pose_rigid(const struct pose *pose, const double viewpoint[3]);
