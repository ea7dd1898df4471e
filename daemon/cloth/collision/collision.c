#include "daemon/cloth/collision/collision.h"

#include "daemon/cloth/collision/ballast.h"
#include "daemon/cloth/collision/crossings.h"
#include "kernels/list.h"

#include <string.h>

// In seconds.
#define LONGEST_UNCHECKED 0.09 // see is_full_check_due()
#define LONGEST_INTERVAL (1.0 / 60 / 8)

// Crossings for each node. Above CRUSHED_CROSSINGS, shorter periods do not help.
#define TANGLED_CROSSINGS 0.02f
#define BADLY_TANGLED_CROSSINGS 0.08f
#define CRUSHED_CROSSINGS 4.0f

// An impact can crush a pile flat, and cross a few of its layers. The untangler drops the contacts round a
// crossing, so the load would spread it through the pile. It waits while a pile has this many contacts and
// this few crossings for each node, and moves at this many m/s; but for so many seconds at most, since a
// crossing can itself keep a pile trembling.
#define IMPACT_CONTACTS 4
#define IMPACT_CROSSINGS 0.2f
#define IMPACT_SPEED 0.3f
#define LONGEST_IMPACT 0.6

#define CREEP_SPEED \
    0.07f // m/s; times a substep, the most creep that static friction remembers: see add_creep()

// The most that a loaded node is expected to spring back in one interval, as a share of the thickness.
#define SPRING_SHARE 0.2f

bool collision_is_needed(const struct island *island, const struct scene *scene) {
    return island->cloth_count > 1 || island->collider_count > 0 ||
           scene->cloths[island->cloths[0]->index].self_collision;
}

// Whether the untangler is to wait through this step. It counts the time.
static bool waits_for_impact(const struct collision *collision) {
    const struct island *island = collision->island;
    struct cloth_contact *contact = &island->cloths[0]->contact;
    const bool waits = contact->waited_seconds < LONGEST_IMPACT &&
                       island_contacts(island) > IMPACT_CONTACTS * collision->collidables.node_count &&
                       island_crossings_per_node(island) < IMPACT_CROSSINGS &&
                       island_top_speed(island) > IMPACT_SPEED;
    contact->waited_seconds += waits ? collision->plan.seconds : 0;
    return waits;
}

// In seconds. The untangler gains a ring of nodes in each period, so a larger tangle has shorter ones. They
// do not help while a collider sinks through the cloth and leaves it no room.
static double longest_period(const struct island *island) {
    const float crossings = island_crossings_per_node(island);
    if (crossings <= TANGLED_CROSSINGS || crossings >= CRUSHED_CROSSINGS ||
        island->cloths[0]->contact.has_yielded)
        return 1.0 / 45;
    return crossings <= BADLY_TANGLED_CROSSINGS ? 1.0 / 110 : 1.0 / 170;
}

bool collision_begin_step(struct collision *collision, struct collision_workspace *workspace,
                          struct island *island, const struct step_plan *plan) {
    *collision = (struct collision){
        .island = island,
        .plan = *plan,
        .period_count = (uint32_t)fmin(ceil(plan->seconds / longest_period(island)), plan->substeps)};
    if (!collidables_list(&collision->collidables, workspace, island, plan->scene, true))
        return false;
    collision->detection = detection_begin(&collision->collidables);
    collision->response = response_begin(&collision->collidables, &collision->detection,
                                         (float)(plan->seconds / plan->substeps));
    for (uint32_t k = 0; k < island->cloth_count; k++) {
        const struct cloth *cloth = island->cloths[k];
        collision->may_be_tangled |= cloth->contact.may_be_tangled;
        if (island->collider_count > 0)
            DEVICE_RUN(workspace->device, pack_node_normals, cloth_range(cloth, 3), cloth->nodes,
                       cloth->rings, workspace->paths.normals + cloth->first);
    }
    if (!collision->may_be_tangled)
        island->cloths[0]->contact.waited_seconds = 0;
    if (collision->may_be_tangled && !waits_for_impact(collision))
        collision->detection.tangles = workspace->untangler.tangles;
    const size_t impulse_bytes = island->collider_count * sizeof *island->impulses;
    device_upload(workspace->device, workspace->impulses + island->cloth_count,
                  memset(island->impulses, 0, impulse_bytes), impulse_bytes);
    ballast_weigh(&collision->collidables, true);
    island->impulse_unit = response_impulse_unit(&collision->response);
    return true;
}

static void absorb_corrections_of(const struct island *island) {
    for (uint32_t k = 0; k < island->cloth_count; k++)
        cloth_absorb(island->cloths[k]);
}

static void begin_period(struct collision *collision, uint32_t first) {
    const struct step_plan *plan = &collision->plan;
    const uint32_t substeps = ++collision->periods_begun * plan->substeps / collision->period_count - first;
    const double wanted = ceil(plan->seconds * substeps / plan->substeps / LONGEST_INTERVAL - 0.1);
    const uint32_t count = collision->period.interval_count =
        (uint32_t)fmax(fmin(fmin(wanted, substeps), MAX_INTERVALS), 1);
    for (uint32_t k = 0; k <= count; k++) {
        collision->starts[k] = first + k * substeps / count;
        collision->period.fractions[k] = (double)collision->starts[k] / plan->substeps;
    }
    collision->interval = 0;
    collidables_begin_period(&collision->collidables, &collision->period);
    if (collision->detection.tangles.escapes)
        crossings_plan_escapes(&collision->collidables);
}

static void predict_paths(const struct collision *collision, struct cloth *cloth) {
    const struct collision_workspace *workspace = collision->collidables.workspace;
    const uint32_t *starts = collision->starts, index = collision->interval,
                   count = collision->period.interval_count;
    const float substep_seconds = collision->response.substep_seconds;
    const double *origin = collision->collidables.origin;
    const float substeps = (float)(starts[1] - starts[0]);
    struct nodes nodes = cloth->nodes;
    // The last step's mean velocity is of use only at the start of this one, and until the last outer substep
    // begins.
    if (starts[0] > 0 || cloth->schedule.outer_substeps == 1)
        nodes.mean_velocity = nodes.velocity;
    DEVICE_RUN_TILES(
        cloth->device, predict_node_paths, cloth_tiles(cloth), 3, nodes,
        paths_from(workspace->paths, cloth->first),
        {workspace->history.now + cloth->first, workspace->history.last + cloth->first,
         workspace->history.hold + cloth->first,
         .node_contacts = workspace->history.node_contacts + cloth->first},
        {(float)origin[0], (float)origin[1], (float)origin[2]}, sqrtf((float)cloth->fabric.friction),
        index > 0 ? (float)(starts[index] - starts[index - 1]) * substep_seconds : 0,
        index < count ? (float)(starts[index + 1] - starts[index]) * substep_seconds : 0,
        (float)(starts[count] - starts[index]) * substep_seconds, substeps * (substeps + 1) / 2,
        SPRING_SHARE * (float)cloth->fabric.thickness, CREEP_SPEED * substep_seconds, cloth->paint.on_device);
}

static void begin_interval(const struct collision *collision) {
    const uint32_t *starts = collision->starts, index = collision->interval,
                   count = collision->period.interval_count;
    const float length = (float)(starts[count] - starts[0]);
    const struct collision_interval interval = {
        index,
        count,
        (float)(index < count ? starts[index + 1] - starts[index] : starts[1] - starts[0]) *
            collision->response.substep_seconds,
        (float)(starts[index > 0 ? index - 1 : 0] - starts[0]) / length,
        (float)(starts[index] - starts[0]) / length,
        (float)(starts[index < count ? index + 1 : count] - starts[0]) / length};
    if (index > 0)
        collidables_begin_interval(&collision->collidables, &collision->period, interval);
    for (uint32_t k = 0; k < collision->island->cloth_count; k++)
        predict_paths(collision, collision->island->cloths[k]);
    ballast_renew(&collision->response, index,
                  index > 0 ? (float)(starts[index] - starts[index - 1]) * collision->response.substep_seconds
                            : 0);
    detection_find_candidates(&collision->detection, &collision->collidables, interval);
    detection_pick_contacts(&collision->detection, &collision->collidables, interval);
    response_begin_interval(&collision->response, interval);
}

void collision_before_substep(struct collision *collision, uint32_t substep) {
    if (substep != collision->starts[collision->interval])
        return;
    absorb_corrections_of(collision->island);
    if (collision->interval == collision->period.interval_count)
        begin_period(collision, substep);
    begin_interval(collision);
    for (uint32_t k = 0; k < collision->island->cloth_count; k++)
        collision->island->cloths[k]->has_jumped = island_contacts(collision->island) > 0;
}

void collision_after_substep(struct collision *collision, uint32_t substep) {
    const uint32_t first = collision->starts[collision->interval],
                   end = collision->starts[collision->interval + 1];
    for (uint32_t k = 0; k < collision->island->cloth_count; k++) {
        cloth_expose(collision->island->cloths[k], &collision->detection.lists.ledger->total);
        collision->island->cloths[k]->unabsorbed = 1 / collision->response.substep_seconds;
    }
    response_solve(&collision->response, (float)(substep + 1 - first) / (float)(end - first));
    if (substep + 1 < end)
        return;
    response_end_interval(&collision->response, collision->interval, end - first);
    if (++collision->interval < collision->period.interval_count)
        return;
    // The closing interval pushes back whatever got through in the last one.
    absorb_corrections_of(collision->island);
    begin_interval(collision);
}

static void fetch_tally(const struct collision_workspace *workspace, struct island *island) {
    device_download(workspace->device, &island->tally, workspace->tally, sizeof island->tally);
}

// Contact notices nearly all cloth that passes through anything, so the search for the rest can be rare.
static bool is_full_check_due(const struct collision *collision) {
    struct cloth_contact *contact = &collision->island->cloths[0]->contact;
    contact->unchecked_seconds += collision->plan.seconds;
    if (collision->may_be_tangled || contact->unchecked_seconds > LONGEST_UNCHECKED)
        contact->unchecked_seconds = 0;
    return contact->unchecked_seconds == 0;
}

void collision_end_step(const struct collision *collision) {
    const struct collision_workspace *workspace = collision->collidables.workspace;
    struct island *island = collision->island;
    ballast_weigh(&collision->collidables, false);
    for (uint32_t k = 0; workspace->node_forces && k < island->cloth_count; k++) {
        const struct cloth *cloth = island->cloths[k];
        DEVICE_RUN(workspace->device, finish_node_forces, cloth_range(cloth, 2),
                   workspace->node_impulses + cloth->first, workspace->node_forces + cloth->first,
                   (float)(island->impulse_unit / collision->plan.seconds));
    }
    crossings_count(&collision->collidables, !is_full_check_due(collision));
    fetch_tally(workspace, island);
    device_download(workspace->device, island->impulses, workspace->impulses + island->cloth_count,
                    island->collider_count * sizeof *island->impulses);
}

bool collision_count_crossings(struct collision_workspace *workspace, struct island *island,
                               const struct scene *scene) {
    struct collidables collidables;
    if (!collidables_list(&collidables, workspace, island, scene, false))
        return false;
    crossings_count(&collidables, false);
    fetch_tally(workspace, island);
    return true;
}
