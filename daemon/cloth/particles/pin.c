// How a pin carries its nodes.
#include "daemon/cloth/particles/pin.h"

#include "daemon/geometry/pose.h"
#include "daemon/geometry/shape.h"
#include "kernels/list.h"

#include <string.h>

void pin_claim(struct pin *pin, bool *taken) {
    pin->driven_count = 0;
    for (uint32_t k = 0; k < pin->count; k++) {
        const uint32_t node = pin->cloth->rest.mesh.node_of_vertex[pin->vertices[k]];
        if (!taken[node]) {
            taken[node] = true;
            pin->driven[pin->driven_count] = k;
            pin->driven_nodes[pin->driven_count++] = node;
        }
    }
    for (uint32_t k = pin->driven_count; k < whole_blocks(pin->driven_count); k++)
        pin->driven_nodes[k] = pin->cloth->rest.mesh.node_count;
    device_upload(pin->cloth->device, pin->device_nodes, pin->driven_nodes,
                  whole_blocks(pin->driven_count) * sizeof(uint32_t));
    pin->targets_are_stale = true;
}

void pin_set_goal(struct pin *pin, const struct pin_def *def, const struct pose *pose) {
    const float(*given)[3] = def->positions.data;
    if (given && def->positions.revision != pin->positions_revision) {
        for (uint32_t k = 0; k < pin->caught_count; k++) {
            const double place[3] = {given[k][0], given[k][1], given[k][2]};
            pin->place_change = greater(pin->place_change, point_length(point_between(pin->local[k], place)));
            memcpy(pin->local[k], place, sizeof place);
        }
        pin_place_offspring(pin);
        pin->positions_revision = def->positions.revision;
        pin->targets_are_stale = true;
    }
    pin->targets_are_stale |= !pose_equal(&pin->to, pose);
    pin->to = *pose;
    pin->shape = def->shape;
}

point pin_target(const struct pin *pin, uint32_t place) {
    double target[3];
    pose_apply(&pin->to, pin->local[pin->driven[place]], target);
    return point_of(target);
}

float pin_travel(const struct pin *pin) {
    float travel = 0;
    for (uint32_t k = 0; k < pin->driven_count && !pose_equal(&pin->from, &pin->to); k++) {
        double start[3];
        pose_apply(&pin->from, pin->local[pin->driven[k]], start);
        travel = greater(travel, point_length(pin_target(pin, k) - point_of(start)));
    }
    return travel + pin->place_change;
}

static struct held held_by(const struct pin *pin) {
    return (struct held){pin->device_nodes, pin->device_targets};
}

static struct range driven_range(const struct pin *pin) {
    return (struct range){(int32_t)whole_blocks(pin->driven_count), 1, 1, 2};
}

void pin_hold(const struct pin *pin) {
    DEVICE_RUN(pin->cloth->device, hold_nodes, driven_range(pin), pin->cloth->nodes, held_by(pin));
}

// How far a turning pin's arcs are from their chords, `fraction` of the way, for each unit of a
// target's place about the pin's origin.
static struct rigid bow_at(const struct pin *pin, double fraction) {
    const struct pose inverse = pose_inverse(&pin->to),
                      between = pose_between(&pin->from, &pin->to, fraction);
    struct rigid bow;
    for (int axis = 0; axis < 3; axis++) {
        double local[3] = {axis == 0, axis == 1, axis == 2}, first[3], now[3], last[3];
        pose_rotate(&inverse, local, local);
        pose_rotate(&pin->from, local, first);
        pose_rotate(&between, local, now);
        pose_rotate(&pin->to, local, last);
        for (int k = 0; k < 3; k++)
            bow.axes[axis][k] = (float)(now[k] - last[k] - (1 - fraction) * (first[k] - last[k]));
        bow.origin[axis] = (float)pin->to.position[axis];
    }
    return bow;
}

void pin_aim(struct pin *pin, const struct step_plan *plan, uint32_t first, uint32_t end) {
    struct cloth *cloth = pin->cloth;
    if (pin->targets_are_stale) {
        for (uint32_t k = 0; k < whole_blocks(pin->driven_count); k++)
            quad_set(&pin->staging[k], k < pin->driven_count ? pin_target(pin, k) : (point){0});
        device_upload(cloth->device, pin->device_targets, pin->staging,
                      whole_blocks(pin->driven_count) * sizeof(struct quad));
        pin->targets_are_stale = false;
    }
    if (pin->body)
        return;
    if (pose_angle(&pin->from, &pin->to) == 0) { // one aim serves the whole step
        if (first > 0)
            return;
        end = plan->substeps;
    }
    cloth_absorb(cloth);
    const double fraction = (double)end / plan->substeps;
    DEVICE_RUN(cloth->device, aim_nodes, driven_range(pin), cloth->nodes, held_by(pin), (float)fraction,
               bow_at(pin, fraction), (float)(plan->seconds * (end - first) / plan->substeps),
               (float)cloth->fabric.density);
}

void pin_carry(struct pin *pin, const struct step_plan *plan, uint32_t substep) {
    struct cloth *cloth = pin->cloth;
    const bool lands = substep == plan->substeps;
    cloth_absorb(cloth);
    DEVICE_RUN(cloth->device, carry_held_nodes, driven_range(pin), cloth->nodes, pin->device_nodes,
               pin->device_targets, pin->device_impulses, pin->body,
               {pin->centre[0], pin->centre[1], pin->centre[2]},
               {plan->gravity[0], plan->gravity[1], plan->gravity[2]},
               (float)(substep + !lands) / (float)plan->substeps, (float)(plan->seconds / plan->substeps),
               (float)cloth->fabric.density, substep == 0, lands);
    pin->targets_are_stale |= lands;
}

void pin_land(const struct pin *pin, const struct step_plan *plan) {
    const struct cloth *cloth = pin->cloth;
    const point weight = plan->gravity * (float)(plan->seconds * cloth->fabric.density);
    DEVICE_RUN(cloth->device, land_nodes, driven_range(pin), cloth->nodes, held_by(pin),
               {weight[0], weight[1], weight[2]}, pin->device_impulses);
    device_download(cloth->device, pin->staging, pin->device_impulses,
                    pin->driven_count * sizeof(struct quad));
}

void pin_end_step(struct pin *pin, const struct pose *reached, double seconds) {
    double impulse[3] = {0}, moment[3] = {0};
    pin->to = *reached;
    for (uint32_t k = 0; k < pin->driven_count; k++) {
        double arm[3];
        pose_rotate(&pin->to, pin->local[pin->driven[k]], arm);
        const point own = point_of_quad(pin->staging[k]), turning = point_cross(point_of(arm), own);
        for (int axis = 0; axis < 3; axis++) {
            impulse[axis] += own[axis];
            moment[axis] += turning[axis];
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        pin->load.force[axis] = (float)(impulse[axis] / seconds);
        pin->load.torque[axis] = (float)(moment[axis] / seconds);
    }
    pin->from = pin->to;
    pin->place_change = 0;
}
