#include "daemon/cloth/teleport.h"

#include "daemon/cloth/air.h"
#include "daemon/cloth/seams/sewing.h"
#include "daemon/geometry/pose.h"
#include "daemon/geometry/shape.h"

#include <string.h>

// A skinned mesh that moves this fast and this far in a step, on average, has met a cut in its animation.
#define CUT_SPEED 30.0   // m/s
#define SHORTEST_CUT 0.2 // m

static bool pin_jumps(const struct scene *previous, const struct scene *next, const struct pin_def *def) {
    const struct pin_def *old = find_def(previous->pins, previous->pin_count, sizeof *old, def->name);
    if (!old)
        return def->positions.data != NULL;
    const struct pose from = pose_in_world(previous, &old->placement),
                      to = pose_in_world(next, &def->placement);
    return !pose_equal(&from, &to) ||
           (def->positions.data && def->positions.revision != old->positions.revision);
}

static int compare_indices(const void *a, const void *b) {
    return (*(const uint32_t *)a > *(const uint32_t *)b) - (*(const uint32_t *)a < *(const uint32_t *)b);
}

// Finds the rigid motion that takes a pin's nodes to their targets, as nearly as one does.
static void plan_jump(struct pin *pin, bool jumps) {
    const struct pose back = pose_inverse(&pin->from);
    pin->jump.motion = jumps ? pose_compose(&pin->to, &back) : pose_identity;
    double centre[3] = {0}, goal[3] = {0}, turned[3];
    for (uint32_t k = 0; k < pin->driven_count; k++) {
        const point now = point_of_quad(pin->cloth->host.base[pin->driven_nodes[k]]),
                    target = jumps ? pin_target(pin, k) : now;
        for (int axis = 0; axis < 3; axis++) {
            centre[axis] += (double)now[axis] / pin->driven_count;
            goal[axis] += (double)target[axis] / pin->driven_count;
        }
    }
    pose_rotate(&pin->jump.motion, centre, turned);
    for (int axis = 0; axis < 3; axis++)
        pin->jump.motion.position[axis] = goal[axis] - turned[axis];
    memcpy(pin->jump.centre, centre, sizeof centre);
    pin->jump.happens = jumps;
    for (uint32_t k = 0; k < pin->driven_count; k++)
        pin->jump.pieces[k] = pin->cloth->rest.pieces[pin->driven_nodes[k]];
    qsort(pin->jump.pieces, pin->driven_count, sizeof(uint32_t), compare_indices);
}

// A node goes with the pins that hold its piece, and most with the nearest. If they all jump alike,
// the piece moves rigidly.
static void carry_node(const struct particle_system *system, const struct cloth *cloth, uint32_t node) {
    const point base = point_of_quad(cloth->host.base[node]),
                displacement = point_of_quad(cloth->host.displacement[node]);
    const point velocity = point_of_quad(cloth->host.velocity[node]);
    const double place[3] = {(double)base[0] + displacement[0], (double)base[1] + displacement[1],
                             (double)base[2] + displacement[2]};
    double total = 0, goal[3] = {0}, goal_velocity[3] = {0};
    bool carried = false;
    for (uint32_t k = 0; k < system->pin_count; k++) {
        struct pin *pin = system->pins[k];
        if (pin->cloth != cloth || !bsearch(&cloth->rest.pieces[node], pin->jump.pieces, pin->driven_count,
                                            sizeof(uint32_t), compare_indices))
            continue;
        const point apart = point_between(pin->jump.centre, place);
        const double weight = 1 / (point_dot(apart, apart) + 1e-20);
        double placed[3], turned[3];
        pose_apply(&pin->jump.motion, place, placed);
        pose_rotate(&pin->jump.motion, (double[]){velocity[0], velocity[1], velocity[2]}, turned);
        for (int axis = 0; axis < 3; axis++) {
            goal[axis] += (placed[axis] - goal[axis]) * weight / (total + weight);
            goal_velocity[axis] += (turned[axis] - goal_velocity[axis]) * weight / (total + weight);
        }
        total += weight;
        carried |= pin->jump.happens;
    }
    if (carried) {
        nodes_put(&cloth->host, node, goal);
        quad_set(&cloth->host.velocity[node], point_of(goal_velocity));
    }
}

// Held nodes end exactly on their targets, or stay if their pin does.
static void carry_cloth(const struct particle_system *system, const struct cloth *cloth) {
    for (uint32_t k = 0; k < system->pin_count; k++) {
        struct pin *pin = system->pins[k];
        for (uint32_t place = 0; pin->cloth == cloth && place < pin->driven_count; place++)
            quad_set(&pin->staging[place], pin->jump.happens
                                               ? pin_target(pin, place)
                                               : point_of_quad(cloth->host.base[pin->driven_nodes[place]]));
    }
    const bool went_with_skin = system->skins[cloth->index] && system->skins[cloth->index]->is_in_transit;
    for (uint32_t node = 0; !went_with_skin && node < cloth->rest.mesh.node_count; node++)
        carry_node(system, cloth, node);
    for (uint32_t k = 0; k < system->pin_count; k++) {
        const struct pin *pin = system->pins[k];
        for (uint32_t place = 0; pin->cloth == cloth && place < pin->driven_count; place++) {
            const struct quad target = pin->staging[place];
            nodes_put(&cloth->host, pin->driven_nodes[place], (double[]){target.x, target.y, target.z});
        }
    }
    cloth_send(cloth, false);
}

// Takes along the cloths that are bound to it, and marks them.
static void teleport_collider(const struct particle_system *system, const struct scene *scene,
                              uint32_t index) {
    struct collider *collider = system->colliders[index];
    struct error kept_for_the_next_step;
    for (uint32_t k = 0; k < system->cloth_count; k++) {
        struct skin *skin = system->skins[k];
        if (!skin || skin->collider != collider)
            continue;
        cloth_fetch(skin->cloth);
        skin->is_in_transit = device_wait(skin->cloth->device, &kept_for_the_next_step) &&
                              skin_bind(skin, scene, &kept_for_the_next_step);
        if (skin->is_in_transit) {
            cloth_air_note_teleport(skin->cloth);
            skin_leave(skin);
        }
    }
    const struct pose pose = pose_in_world(scene, &scene->colliders[index].placement);
    collider_teleport(collider, &scene->colliders[index], &pose);
    for (uint32_t k = 0; k < system->cloth_count; k++) {
        struct skin *skin = system->skins[k];
        if (!skin || skin->collider != collider || !skin->is_in_transit)
            continue;
        skin_arrive(skin);
        cloth_send(skin->cloth, false);
        cloth_disturb(skin->cloth);
        if (sewing_is_under_way(system, skin->cloth)) // it is bound for good once it is sewn
            skin->vertices.count = 0;
    }
}

static void teleport_colliders(const struct particle_system *system, const struct scene *previous,
                               const struct scene *next) {
    for (uint32_t k = 0; k < system->cloth_count; k++)
        if (system->skins[k])
            system->skins[k]->is_in_transit = false;
    for (uint32_t k = 0; k < system->collider_count; k++) {
        const struct collider_def *def = &next->colliders[k];
        const struct collider_def *old =
            find_def(previous->colliders, previous->collider_count, sizeof *old, def->name);
        const struct pose to = pose_in_world(next, &def->placement),
                          from = old ? pose_in_world(previous, &old->placement) : to;
        if (old && !(pose_equal(&from, &to) && shape_equal(&old->shape, &def->shape)))
            teleport_collider(system, next, k);
    }
}

// Whether a skeleton is about to move its mesh as no body moves, going by a sample of its vertices.
static bool is_about_to_leap(const struct collider *collider, const struct mesh_def *mesh, double seconds) {
    double travel = 0, samples = 0;
    for (uint32_t vertex = 0; vertex < mesh->positions.rows;
         vertex += 1 + mesh->positions.rows / 64, samples++)
        travel += point_length(mesh_def_vertex(mesh, vertex) - collider->vertices[0][vertex]);
    return mesh->has_leapt || travel / samples > fmax(CUT_SPEED * seconds, SHORTEST_CUT);
}

void system_follow_animation_cuts(const struct particle_system *system, const struct scene *scene) {
    for (uint32_t k = 0; k < system->collider_count; k++)
        if (scene->colliders[k].skeleton >= 0 &&
            is_about_to_leap(system->colliders[k], &scene->colliders[k].shape.mesh, 1 / scene->rate))
            teleport_collider(system, scene, k);
}

void system_teleport(struct particle_system *system, const struct scene *previous, const struct scene *next) {
    bodies_teleport(&system->bodies, previous, next);
    teleport_colliders(system, previous, next);
    struct error kept_for_the_next_step;
    if (system->pin_count == 0 || !system_fetch(system, &kept_for_the_next_step))
        return;
    for (uint32_t k = 0; k < system->pin_count; k++) {
        struct pin *pin = system->pins[k];
        const bool jumps = pin_jumps(previous, next, &next->pins[k]);
        const struct pose pose = pose_in_world(next, &next->pins[k].placement);
        if (jumps)
            pin_set_goal(pin, &next->pins[k], &pose);
        plan_jump(pin, jumps);
        if (jumps)
            cloth_air_note_teleport(pin->cloth);
        pin->from = pin->to;
        pin->place_change = 0;
    }
    for (uint32_t k = 0; k < system->cloth_count; k++)
        carry_cloth(system, system->cloths[k]);
}
