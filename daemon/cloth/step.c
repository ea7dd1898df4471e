#include "daemon/cloth/step.h"

#include "daemon/cloth/air.h"
#include "daemon/geometry/pose.h"
#include "kernels/list.h"

// In seconds. Contact needs substeps this short, and air needs such rounds, however coarse the mesh.
#define LONGEST_SUBSTEP (1.0 / 1920)
#define LONGEST_ROUND (1.0 / 480)
// `auto` goes below this only for stability, and otherwise leaves a very stiff fabric softer, and says so.
#define SHORTEST_SUBSTEP (1.0 / 24000)

// A scene that gives under one in HASTY of the substeps that its fabric needs has chosen speed. Its rounds
// are then longer too, by up to MOST_LEEWAY, which leaves bending softer as well.
#define HASTY 8
#define MOST_LEEWAY 4

static uint32_t count_in(double seconds, double each) {
    return (uint32_t)fmax(1, fmin(ceil(seconds / each - 1e-6), MAX_SUBSTEPS));
}

// As short as the fabric needs, and the same number in each round.
static void choose_auto_substeps(struct cloth *cloth, const struct time_scales *scales, double seconds) {
    const double accurate = fmax(scales->substep, SHORTEST_SUBSTEP);
    const uint32_t least = count_in(seconds, fmin(fmin(accurate, scales->stable_substep), LONGEST_SUBSTEP));
    cloth->leeway = 1;
    cloth->rounds = even_parts(least, count_in(seconds, fmin(scales->round, LONGEST_ROUND)));
    cloth->substeps = (uint32_t)fmin(cloth->rounds * ceil((double)least / cloth->rounds), MAX_SUBSTEPS);
}

static void take_substeps(struct cloth *cloth, uint32_t given, const struct time_scales *scales,
                          double seconds) {
    cloth->substeps = given;
    cloth->leeway = fmin(fmax(cloth->needed_substeps / given / HASTY, 1), MOST_LEEWAY);
    uint32_t rounds = count_in(seconds, fmin(scales->round, LONGEST_ROUND) * cloth->leeway);
    if (cloth->leeway > 1) // even rounds by making them longer, and not shorter
        rounds = (uint32_t)fmax(given / ceil((double)given / rounds), 1);
    cloth->rounds = even_parts(given, rounds);
}

static void divide_step(struct cloth *cloth, uint32_t given, double seconds) {
    const struct time_scales scales = cloth->method->time_scales(cloth->method_state, &cloth->fabric);
    cloth->needed_substeps = ceil(seconds / scales.substep - 1e-6);
    cloth->substeps_are_auto = !given;
    if (given)
        take_substeps(cloth, given, &scales, seconds);
    else
        choose_auto_substeps(cloth, &scales, seconds);
}

static bool weigh(struct cloth *cloth, const struct cast *cast) {
    DEVICE_RUN(cloth->device, weigh_nodes, cloth_range(cloth, 1), cloth->nodes, (float)cloth->fabric.density);
    cloth->held.count = 0;
    for (uint32_t k = 0; k < cast->pin_count; k++)
        if (cast->pins[k]->cloth == cloth && !pin_hold(cast->pins[k]))
            return false;
    cloth->weighings++;
    cloth->needs_weighing = false;
    return true;
}

// False when memory runs out.
static bool read_scene(const struct cast *cast, const struct scene *scene) {
    for (uint32_t k = 0; k < cast->cloth_count; k++) {
        struct cloth *cloth = cast->cloths[k];
        const struct cloth_def *def = &scene->cloths[k];
        cloth->needs_weighing |= cloth->fabric.density != def->fabric.density;
        cloth->fabric = def->fabric;
        cloth->self_collision = def->self_collision;
        divide_step(cloth, def->substeps, 1 / scene->rate);
        if (cloth->needs_weighing && !weigh(cloth, cast))
            return false;
    }
    for (uint32_t k = 0; k < cast->pin_count; k++) {
        const struct pose pose = pose_in_world(scene, &scene->pins[k].placement);
        pin_set_goal(cast->pins[k], &scene->pins[k], &pose);
    }
    return true;
}

static struct step_plan plan_for(const struct cloth *cloth, const struct scene *scene) {
    return (struct step_plan){1 / scene->rate, cloth->substeps, cloth->rounds, scene, cloth->leeway};
}

static void aim_pins(const struct cast *cast, const struct cloth *cloth, const struct step_plan *plan,
                     uint32_t first, uint32_t end) {
    for (uint32_t k = 0; k < cast->pin_count; k++)
        if (cast->pins[k]->cloth == cloth)
            pin_aim(cast->pins[k], plan, first, end);
}

static void begin_round(const struct cast *cast, struct cloth *cloth, const struct step_plan *plan) {
    const uint32_t first = cloth_round_start(cloth, cloth->rounds_begun),
                   end = cloth_round_start(cloth, ++cloth->rounds_begun);
    cloth->round_seconds = (float)(plan->seconds * (end - first) / plan->substeps);
    aim_pins(cast, cloth, plan, first, end);
    if (cloth->rounds_begun == cloth->rounds && cloth->method->begin_round) {
        cloth_expose(cloth);
        DEVICE_RUN_TILES(cloth->device, mark_nodes, cloth_tiles(cloth), 0.5f, cloth->nodes);
    }
    if (plan->scene->air.density > 0)
        cloth_air_blow(cloth, plan->scene, cloth->round_seconds);
    if (cloth->method->begin_round)
        cloth->method->begin_round(cloth->method_state, cloth, cloth->round_seconds);
}

// Cloths that may touch go in step with each other, at the most substeps that any of them has.
static bool begin_step(const struct island *island, const struct scene *scene, struct error *error) {
    uint32_t substeps = 0;
    for (uint32_t k = 0; k < island->count; k++)
        substeps = island->cloths[k]->substeps > substeps ? island->cloths[k]->substeps : substeps;
    for (uint32_t k = 0; k < island->count; k++) {
        struct cloth *cloth = island->cloths[k];
        cloth->substeps = substeps;
        cloth->rounds = even_parts(substeps, cloth->rounds);
        cloth->rounds_begun = 0;
        const struct step_plan plan = plan_for(cloth, scene);
        if (!cloth->method->begin_step(cloth->method_state, cloth, &plan))
            return FAIL_OUT_OF_MEMORY(error);
    }
    return true;
}

static bool advance(struct contact *contact, const struct cast *cast, const struct island *island,
                    const struct scene *scene, struct error *error) {
    struct cloth *const *cloths = island->cloths;
    const struct step_plan shared = plan_for(cloths[0], scene);
    if (cloths[0]->method->whole_step) {
        aim_pins(cast, cloths[0], &shared, 0, shared.substeps);
        return cloths[0]->method->whole_step(cloths[0]->method_state, cloths[0], &shared, error);
    }
    if (!contact_begin_step(contact, cast, island, &shared))
        return FAIL_OUT_OF_MEMORY(error);
    for (uint32_t substep = 0; substep < shared.substeps; substep++) {
        for (uint32_t k = 0; k < island->count; k++)
            if (substep == cloth_round_start(cloths[k], cloths[k]->rounds_begun))
                begin_round(cast, cloths[k], &shared);
        if (!contact_before_substep(contact, substep, error))
            return false;
        for (uint32_t k = 0; k < island->count; k++)
            cloths[k]->method->substep(cloths[k]->method_state, cloths[k], &shared);
        if (!contact_after_substep(contact, substep, error))
            return false;
    }
    return true;
}

static bool land(const struct cast *cast, const struct scene *scene, struct error *error) {
    for (uint32_t k = 0; k < cast->cloth_count; k++)
        cloth_absorb(cast->cloths[k]);
    for (uint32_t k = 0; k < cast->pin_count; k++) {
        const struct step_plan plan = plan_for(cast->pins[k]->cloth, scene);
        pin_land(cast->pins[k], &plan);
    }
    for (uint32_t k = 0; k < cast->cloth_count; k++) {
        struct cloth *cloth = cast->cloths[k];
        // What acts once a round makes the velocity ripple, even at rest, so the round's mean is published.
        DEVICE_RUN_TILES(cloth->device, rebase_nodes, cloth_tiles(cloth), 1.5f, cloth->nodes,
                         cloth->method->begin_round ? 1 / cloth->round_seconds : 0, SPEED_LIMIT,
                         cloth->diverged);
        device_download(cloth->device, &cloth->has_diverged, cloth->diverged, sizeof cloth->has_diverged);
    }
    if (!device_wait(cast->cloths[0]->device, error))
        return false;
    for (uint32_t k = 0; k < cast->cloth_count; k++)
        if (cast->cloths[k]->has_diverged)
            return cloth_fail_diverged(cast->cloths[k], error);
    for (uint32_t k = 0; k < cast->pin_count; k++)
        pin_end_step(cast->pins[k], 1 / scene->rate);
    return true;
}

static bool step_cloths(struct stepper *stepper, const struct cast *cast, const struct scene *scene,
                        struct error *error) {
    if (!read_scene(cast, scene))
        return FAIL_OUT_OF_MEMORY(error);
    if (!islands_find(&stepper->islands, cast, scene, error))
        return false;
    for (size_t k = 0; k < stepper->islands.list.count; k++) {
        if (!begin_step(&stepper->islands.list.items[k], scene, error) ||
            !advance(&stepper->contact, cast, &stepper->islands.list.items[k], scene, error))
            return false;
    }
    return land(cast, scene, error);
}

bool stepper_step(struct stepper *stepper, const struct cast *cast, const struct scene *scene,
                  struct error *error) {
    stepper->contact.tally = (struct contact_tally){0};
    for (uint32_t k = 0; k < cast->obstacle_count; k++)
        if (!obstacle_begin_step(cast->obstacles[k], scene, &scene->colliders[k]))
            return FAIL_OUT_OF_MEMORY(error);
    return cast->cloth_count == 0 ||
           (cutting_note_start(cast, scene, error) && step_cloths(stepper, cast, scene, error));
}

bool stepper_end_step(struct stepper *stepper, struct cast *cast, const struct scene *scene,
                      struct error *error) {
    if (!cutting_apply(&stepper->cutting, cast, scene, error))
        return false;
    for (uint32_t k = 0; k < cast->obstacle_count; k++)
        obstacle_end_step(cast->obstacles[k], 1 / scene->rate);
    return true;
}

void stepper_release(struct stepper *stepper) {
    islands_release(&stepper->islands);
    contact_release(&stepper->contact);
    cutting_release(&stepper->cutting);
}
