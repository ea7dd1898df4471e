#include "daemon/geometry/shape.h"

#include "daemon/geometry/pose.h"

#include <assert.h>

bool shape_equal(const struct shape_def *a, const struct shape_def *b) {
    bool equal = a->kind == b->kind && a->inside == b->inside && a->radius == b->radius &&
                 a->length == b->length &&
                 mesh_def_points(&a->mesh)->revision == mesh_def_points(&b->mesh)->revision &&
                 a->mesh.triangles.revision == b->mesh.triangles.revision;
    for (int axis = 0; axis < 3; axis++)
        equal = equal && a->size[axis] == b->size[axis] && a->normal[axis] == b->normal[axis] &&
                a->mesh.scale[axis] == b->mesh.scale[axis];
    return equal;
}

struct primitive shape_primitive(const struct shape_def *shape) {
    assert(shape->kind != SHAPE_MESH);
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
