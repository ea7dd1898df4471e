#include "daemon/cloth/contact/obstacle.h"

#include "daemon/geometry/pose.h"
#include "daemon/list.h"

#include <string.h>

// Takes the shape that the next step ends with.
static void read_shape(struct obstacle *obstacle, const struct shape_def *shape) {
    obstacle->shape = *shape;
    obstacle->rests = false;
    if (shape->kind != SHAPE_MESH) {
        obstacle->primitives[1] = shape_primitive(shape);
        return;
    }
    point reach = {0};
    for (uint32_t vertex = 0; vertex < shape->mesh.positions.rows; vertex++) {
        const point place = obstacle->vertices[1][vertex] = mesh_def_vertex(&shape->mesh, vertex);
        reach = point_max(reach, point_max(place, -place));
    }
    obstacle->primitives[1] = (struct primitive){.half_size = {reach[0], reach[1], reach[2]}, .sign = 1};
}

static void stop_swelling(struct obstacle *obstacle) {
    obstacle->primitives[0] = obstacle->primitives[1];
    obstacle->swell = 0;
    if (obstacle->shape.kind == SHAPE_MESH)
        memcpy(obstacle->vertices[0], obstacle->vertices[1],
               obstacle->shape.mesh.positions.rows * sizeof(point));
}

void obstacle_jump(struct obstacle *obstacle, const struct collider_def *def, const struct pose *pose) {
    obstacle->poses[0] = obstacle->poses[1] = *pose;
    obstacle->may_differ = true; // its welds may have parted
    read_shape(obstacle, &def->shape);
    stop_swelling(obstacle);
}

static bool weld(struct obstacle *obstacle) {
    const struct mesh_def *shape = &obstacle->shape.mesh;
    const struct mesh_def mesh = {.positions = {obstacle->welded_at, shape->positions.rows, 0},
                                  .triangles = {obstacle->given_triangles, shape->triangles.rows, 0},
                                  .scale = {1, 1, 1}};
    hull_release(&obstacle->hull);
    return hull_create(&obstacle->hull, &mesh);
}

static bool weld_as_it_stands(struct obstacle *obstacle) {
    for (uint32_t vertex = 0; vertex < obstacle->shape.mesh.positions.rows; vertex++)
        memcpy(obstacle->welded_at[vertex], &obstacle->vertices[1][vertex], sizeof *obstacle->welded_at);
    return weld(obstacle);
}

static bool build(struct obstacle *obstacle, const struct collider_def *def, const struct pose *pose) {
    const struct mesh_def *mesh = &def->shape.mesh;
    const bool is_mesh = def->shape.kind == SHAPE_MESH;
    if (is_mesh && (!NEW(obstacle->given_triangles, mesh->triangles.rows) ||
                    !NEW(obstacle->welded_at, mesh->positions.rows) ||
                    !NEW(obstacle->vertices[0], mesh->positions.rows) ||
                    !NEW(obstacle->vertices[1], mesh->positions.rows)))
        return false;
    if (is_mesh)
        memcpy(obstacle->given_triangles, mesh->triangles.data, mesh->triangles.rows * sizeof(uint32_t[3]));
    memcpy(obstacle->name, def->name, sizeof obstacle->name);
    obstacle_jump(obstacle, def, pose);
    return !is_mesh || weld_as_it_stands(obstacle);
}

bool obstacle_resume(struct obstacle *obstacle) {
    obstacle->may_differ = true;
    return obstacle->shape.kind != SHAPE_MESH || weld(obstacle);
}

struct obstacle *obstacle_create(const struct scene *scene, const struct collider_def *def,
                                 struct error *error) {
    const struct pose pose = pose_in_world(scene, &def->placement);
    struct obstacle *obstacle;
    if (NEW(obstacle, 1) && build(obstacle, def, &pose))
        return obstacle;
    if (obstacle)
        obstacle_destroy(obstacle);
    error_set(error, ERROR_LIMIT, "out of memory");
    return NULL;
}

void obstacle_destroy(struct obstacle *obstacle) {
    hull_release(&obstacle->hull);
    free(obstacle->given_triangles);
    free(obstacle->welded_at);
    free(obstacle->vertices[0]);
    free(obstacle->vertices[1]);
    free(obstacle);
}

bool obstacle_matches(const struct obstacle *obstacle, const struct collider_def *def) {
    const struct mesh_def *had = &obstacle->shape.mesh, *mesh = &def->shape.mesh;
    if (obstacle->shape.kind != def->shape.kind || obstacle->shape.inside != def->shape.inside)
        return false;
    return def->shape.kind != SHAPE_MESH ||
           (had->positions.rows == mesh->positions.rows && had->triangles.rows == mesh->triangles.rows &&
            (had->triangles.revision == mesh->triangles.revision ||
             memcmp(obstacle->given_triangles, mesh->triangles.data,
                    mesh->triangles.rows * sizeof(uint32_t[3])) == 0));
}

static bool has_regained_a_face(const struct obstacle *obstacle) {
    const struct mesh *mesh = &obstacle->hull.mesh;
    const point *places = obstacle->vertices[1];
    for (uint32_t face = 0, kept = 0;
         mesh->repairs.degenerate_faces > 0 && face < obstacle->shape.mesh.triangles.rows; face++) {
        const uint32_t *given = obstacle->given_triangles[face], *nodes = mesh->node_of_vertex;
        const point first = point_of_floats(obstacle->welded_at[given[0]]);
        if (kept < mesh->triangle_count && mesh->given_corners[kept][0] / 3 == face)
            kept++;
        else if (nodes[given[0]] != nodes[given[1]] && nodes[given[1]] != nodes[given[2]] &&
                 nodes[given[2]] != nodes[given[0]] &&
                 mesh_face_is_degenerate(point_of_floats(obstacle->welded_at[given[1]]) - first,
                                         point_of_floats(obstacle->welded_at[given[2]]) - first) &&
                 !mesh_face_is_degenerate(places[given[1]] - places[given[0]],
                                          places[given[2]] - places[given[0]]))
            return true;
    }
    return false;
}

// Vertices that were welded may part as a mesh deforms, as when closed jaws open, and flat faces may open.
// Then it is welded anew.
static bool deform_mesh(struct obstacle *obstacle) {
    const struct mesh *mesh = &obstacle->hull.mesh;
    const point *after = obstacle->vertices[1];
    float parted = 0;
    for (uint32_t vertex = 0; vertex < mesh->vertex_count; vertex++) {
        obstacle->swell =
            greater(obstacle->swell, point_length(after[vertex] - obstacle->vertices[0][vertex]));
        parted = greater(
            parted, point_length(after[vertex] - after[mesh->vertex_of_node[mesh->node_of_vertex[vertex]]]));
    }
    const float *half_size = obstacle->primitives[1].half_size;
    return (parted <= 1e-5f * (half_size[0] + half_size[1] + half_size[2]) &&
            !has_regained_a_face(obstacle)) ||
           weld_as_it_stands(obstacle);
}

bool obstacle_begin_step(struct obstacle *obstacle, const struct scene *scene,
                         const struct collider_def *def) {
    obstacle->friction = (float)def->friction;
    obstacle->sharp = def->sharp;
    obstacle->poses[1] = pose_in_world(scene, &def->placement);
    memset(obstacle->impulse, 0, sizeof obstacle->impulse);
    if (!obstacle->may_differ && shape_equal(&obstacle->shape, &def->shape))
        return true;
    obstacle->may_differ = false;
    read_shape(obstacle, &def->shape);
    if (def->shape.kind == SHAPE_MESH)
        return deform_mesh(obstacle);
    const struct primitive *before = &obstacle->primitives[0], *after = &obstacle->primitives[1];
    obstacle->swell = fabsf(after->radius - before->radius);
    for (int axis = 0; axis < 3; axis++)
        obstacle->swell += fabsf(after->half_size[axis] - before->half_size[axis]);
    return true;
}

void obstacle_end_step(struct obstacle *obstacle, double seconds) {
    for (int axis = 0; axis < 3; axis++)
        obstacle->force[axis] = (float)(obstacle->impulse[axis] / seconds);
    obstacle->poses[0] = obstacle->poses[1];
    obstacle->primitives[0] = obstacle->primitives[1];
    if (obstacle->swell > 0)
        stop_swelling(obstacle);
}

// How far a plane's own normal turns in this step.
static float tilt_of(const struct obstacle *obstacle) {
    return point_length(point_of_floats(obstacle->primitives[1].normal) -
                        point_of_floats(obstacle->primitives[0].normal));
}

bool obstacle_nears(const struct obstacle *obstacle, const double origin[3], struct box region,
                    struct box *travel) {
    const struct primitive *shape = &obstacle->primitives[1];
    const struct rigid frame = pose_rigid(&obstacle->poses[1], origin);
    const point centre = point_of_lanes(place_inward(&frame, lanes_of((region.low + region.high) / 2)));
    const point shift = point_between(obstacle->poses[0].position, obstacle->poses[1].position);
    const float radius = point_length(region.high - region.low) / 2;
    float arm = point_length(centre) + radius;
    if (!is_plane(shape))
        arm = lesser(arm, point_length(point_of_floats(shape->half_size)) + shape->radius);
    const float angle = (float)pose_angle(&obstacle->poses[0], &obstacle->poses[1]) + tilt_of(obstacle);
    const float spread = angle * arm + obstacle->swell;
    *travel = box_grown((struct box){shift, shift}, spread / 2);
    return (obstacle->shape.kind == SHAPE_MESH && obstacle->shape.inside) ||
           primitive_surface(shape, lanes_of(centre)).distance <= radius + point_length(shift) + spread;
}

float obstacle_girth(const struct obstacle *obstacle) {
    const struct primitive *shape = &obstacle->primitives[1];
    const float *half = shape->half_size;
    const float middle = greater(lesser(half[0], half[1]), lesser(greater(half[0], half[1]), half[2]));
    return is_plane(shape) || obstacle->shape.inside ? INFINITY : 2 * (middle + shape->radius);
}

static struct primitive primitive_between(const struct primitive ends[2], float fraction) {
    struct primitive between = ends[1];
    const point normal =
        point_unit(point_mix(point_of_floats(ends[0].normal), point_of_floats(ends[1].normal), fraction));
    between.radius = mix(ends[0].radius, ends[1].radius, fraction);
    for (int axis = 0; axis < 3; axis++) {
        between.half_size[axis] = mix(ends[0].half_size[axis], ends[1].half_size[axis], fraction);
        between.normal[axis] = point_length(normal) > 0 ? normal[axis] : ends[1].normal[axis];
    }
    return between;
}

static void place_nodes_of(const struct obstacle *obstacle, const struct rigid *frame, float fraction,
                           point *places) {
    const struct mesh *mesh = &obstacle->hull.mesh;
    const point axes[3] = {point_of_floats(frame->axes[0]), point_of_floats(frame->axes[1]),
                           point_of_floats(frame->axes[2])};
    for (uint32_t node = 0; node < mesh->node_count; node++) {
        const uint32_t vertex = mesh->vertex_of_node[node];
        const point local = point_mix(obstacle->vertices[0][vertex], obstacle->vertices[1][vertex], fraction);
        places[node] =
            axes[0] * local[0] + axes[1] * local[1] + axes[2] * local[2] + point_of_floats(frame->origin);
    }
}

void obstacle_place(struct obstacle *obstacle, const struct window *window) {
    const bool rests = obstacle->swell == 0 && pose_equal(&obstacle->poses[0], &obstacle->poses[1]) &&
                       point_dot(window->drift, window->drift) == 0;
    if (rests && obstacle->rests && point_length(point_between(window->origin, obstacle->window.origin)) == 0)
        return;
    obstacle->rests = rests && tilt_of(obstacle) == 0;
    obstacle->window = *window;
    struct body *body = &obstacle->hull.body;
    for (int end = 0; end < 2; end++) {
        const double fraction = end ? window->end : window->start;
        struct pose pose = pose_between(&obstacle->poses[0], &obstacle->poses[1], fraction);
        for (int axis = 0; end && axis < 3; axis++)
            pose.position[axis] -= window->drift[axis];
        obstacle->frames[end] = pose_rigid(&pose, window->origin);
        obstacle->sizes[end] = primitive_between(obstacle->primitives, (float)fraction);
        if (obstacle->shape.kind == SHAPE_MESH)
            place_nodes_of(obstacle, &obstacle->frames[end], (float)fraction, end ? body->to : body->from);
    }
    if (obstacle->shape.kind == SHAPE_MESH) {
        body_fit_leaves(body, NULL, 0, body->leaf_count);
        body_fit_branches(body, false);
    }
}

point obstacle_face_normal(const struct obstacle *obstacle, uint32_t triangle) {
    return body_normal(&obstacle->hull.body, triangle) *
           (obstacle->shape.inside ? -obstacle->hull.outward : obstacle->hull.outward);
}
