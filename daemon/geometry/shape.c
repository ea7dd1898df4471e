#include "daemon/geometry/shape.h"

#include "daemon/geometry/pose.h"

#include <assert.h>

struct primitive shape_primitive(const struct shape_def *shape) {
    assert(shape->kind != SHAPE_NONE && shape->kind != SHAPE_MESH);
    struct primitive primitive = {.sign = shape->inside ? -1.0f : 1.0f};
    if (shape->kind == SHAPE_SPHERE || shape->kind == SHAPE_CAPSULE)
        primitive.radius = (float)shape->radius;
    if (shape->kind == SHAPE_CAPSULE)
        primitive.half_size[1] = (float)(shape->length / 2);
    for (int axis = 0; axis < 3; axis++) {
        const double *normal = shape->normal;
        if (shape->kind == SHAPE_BOX)
            primitive.half_size[axis] = (float)(shape->size[axis] / 2);
        if (shape->kind == SHAPE_PLANE)
            primitive.normal[axis] = (float)(normal[axis] / hypot(hypot(normal[0], normal[1]), normal[2]));
    }
    return primitive;
}

struct rigid pose_rigid(const struct pose *pose, const double viewpoint[3]) {
    struct rigid rigid;
    for (int axis = 0; axis < 3; axis++) {
        double turned[3] = {axis == 0, axis == 1, axis == 2};
        pose_rotate(pose, turned, turned);
        for (int k = 0; k < 3; k++)
            rigid.axes[axis][k] = (float)turned[k];
        rigid.origin[axis] = (float)(pose->position[axis] - viewpoint[axis]);
    }
    return rigid;
}
