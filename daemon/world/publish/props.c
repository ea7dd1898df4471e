#include "daemon/world/publish/props.h"

#include "daemon/geometry/pose.h"

#include <math.h>
#include <string.h>

enum prop { PIN_POSE, CAMERA_POSE, COLLIDER_POSE, PRIMITIVE, MESH_POSITIONS, MESH_TRIANGLES, INSIDE };

_Static_assert(MAX_NAME_BYTES + sizeof ".mesh.positions" <= FIELD_NAME_BYTES, "the longest name must fit");

static void list_collider(const struct collider_def *collider, uint32_t index, field_visitor *visit,
                          void *context) {
    static const struct {
        const char *name;
        uint32_t numbers;
    } primitives[] = {[SHAPE_SPHERE] = {"sphere", 1},
                      [SHAPE_BOX] = {"box", 3},
                      [SHAPE_CAPSULE] = {"capsule", 2},
                      [SHAPE_PLANE] = {"plane", 3}};
    const char *owner = collider->name;
    const struct shape_def *shape = &collider->shape;
    const struct mesh_def *mesh = &shape->mesh;
    visit(context, &(struct field){owner, "pose", FIELD_FLOAT32, 1, {7}, .kind = COLLIDER_POSE, index});
    if (shape->kind == SHAPE_MESH) {
        visit(context, &(struct field){owner, "mesh.positions", FIELD_FLOAT32, 2,
                                       .shape = {mesh->positions.rows, 3}, mesh_def_revision(mesh),
                                       MESH_POSITIONS, index, .lineage = mesh->triangles.revision});
        visit(context,
              &(struct field){owner, "mesh.triangles", FIELD_UINT32, 2, .shape = {mesh->triangles.rows, 3},
                              mesh->triangles.revision, MESH_TRIANGLES, index});
    } else if (shape->kind != SHAPE_NONE) {
        visit(context, &(struct field){owner, primitives[shape->kind].name, FIELD_FLOAT32, 1,
                                       .shape = {primitives[shape->kind].numbers}, 0, PRIMITIVE, index});
    }
    if (shape->inside)
        visit(context, &(struct field){owner, "inside", FIELD_UINT32, 1, {1}, .kind = INSIDE, index});
}

void props_list_fields(const struct scene *scene, field_visitor *visit, void *context) {
    for (uint32_t k = 0; k < scene->pin_count; k++)
        visit(context,
              &(struct field){scene->pins[k].name, "pose", FIELD_FLOAT32, 1, {7}, .kind = PIN_POSE, k});
    for (uint32_t k = 0; k < scene->collider_count; k++)
        list_collider(&scene->colliders[k], k, visit, context);
    for (uint32_t k = 0; k < scene->camera_count; k++)
        visit(context,
              &(struct field){scene->cameras[k].name, "pose", FIELD_FLOAT32, 1, {7}, .kind = CAMERA_POSE, k});
}

static void write_floats(float *to, const double *from, int count, double divisor) {
    for (int k = 0; k < count; k++)
        to[k] = (float)(from[k] / divisor);
}

static void write_pose(const struct scene *scene, const struct placement *placement, float *data) {
    const struct pose pose = pose_in_world(scene, placement);
    write_floats(data, pose.position, 3, 1);
    write_floats(data + 3, pose.rotation, 4, 1);
}

static void write_primitive(const struct shape_def *shape, float *data) {
    const double *normal = shape->normal;
    if (shape->kind == SHAPE_BOX)
        write_floats(data, shape->size, 3, 1);
    else if (shape->kind == SHAPE_PLANE)
        write_floats(data, normal, 3, hypot(hypot(normal[0], normal[1]), normal[2]));
    else
        write_floats(data, (double[]){shape->radius, shape->length}, shape->kind == SHAPE_CAPSULE ? 2 : 1, 1);
}

static void write_scaled(const struct mesh_def *mesh, float (*data)[3]) {
    const float(*positions)[3] = mesh_def_points(mesh)->data;
    for (uint32_t row = 0; row < mesh->positions.rows; row++)
        for (int axis = 0; axis < 3; axis++)
            data[row][axis] = (float)(positions[row][axis] * mesh->scale[axis]);
}

void props_write_field(const struct scene *scene, const struct field *field, void *data) {
    if (field->kind == PIN_POSE || field->kind == CAMERA_POSE) {
        write_pose(scene,
                   field->kind == PIN_POSE ? &scene->pins[field->index].placement
                                           : &scene->cameras[field->index].placement,
                   data);
        return;
    }
    const struct collider_def *collider = &scene->colliders[field->index];
    const struct mesh_def *mesh = &collider->shape.mesh;
    if (field->kind == COLLIDER_POSE)
        write_pose(scene, &collider->placement, data);
    else if (field->kind == PRIMITIVE)
        write_primitive(&collider->shape, data);
    else if (field->kind == MESH_POSITIONS)
        write_scaled(mesh, data);
    else if (field->kind == MESH_TRIANGLES)
        memcpy(data, mesh->triangles.data, sizeof(uint32_t[3]) * mesh->triangles.rows);
    else
        *(uint32_t *)data = 1;
}
