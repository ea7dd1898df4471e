#include "daemon/cloth/contact/contact.h"

enum {
    MOST_WINDOWS = 64, // in a sixtieth of a second
    MOST_SWEEPS = 4,   // over the contacts, in one substep
    SETTLING_SWEEPS = 4,
    PUSHING_PASSES = 6, // at undoing crossings, before zones take over
    UNDOING_PASSES = 24,
    EFFORT_FLOOR_NODES = 500,
    LEAF_FIT_NS = 60,
};

#define LONGEST_WINDOW (1.0 / 60)

static struct device *device_of(const struct contact *contact) {
    return contact->island->cloths[0]->device;
}

// Half the thickness, but enough to tell a cloth's two sides apart.
static float radius_of(const struct cloth *cloth) {
    return greater((float)cloth->fabric.thickness, 1e-4f * cloth->sheet.spacing) / 2;
}

// How far surfaces may move past each other before their contacts have to be found again.
static float stride_of(const struct cloth *cloth) {
    const float thickness = 2 * radius_of(cloth), spacing = cloth->sheet.spacing;
    return greater(thickness, lesser(spacing, greater(10 * thickness, 0.1f * spacing)));
}

bool contact_begin_step(struct contact *contact, const struct cast *cast, const struct island *island,
                        const struct step_plan *plan) {
    contact->cast = cast;
    contact->island = island;
    contact->plan = *plan;
    contact->end_substep = 0;
    size_t nodes = EFFORT_FLOOR_NODES;
    for (uint32_t k = 0; k < island->count; k++)
        nodes += island->cloths[k]->sheet.mesh.node_count;
    contact->effort_per_search = nodes * MAX_CONTACT_TESTS / 4;
    contact->effort_left = (uint64_t)((double)nodes * MAX_CONTACT_TESTS *
                                      fmin(fmax(plan->seconds / LONGEST_WINDOW, 1), MOST_WINDOWS));
    contact->is_needed = island->count > 1 || island->cloths[0]->self_collision || cast->obstacle_count > 0;
    return batch_begin_step(&contact->batch, island);
}

static bool fetch_nodes(const struct contact *contact, struct error *error) {
    for (uint32_t k = 0; k < contact->island->count; k++) {
        cloth_absorb(contact->island->cloths[k]);
        cloth_fetch(contact->island->cloths[k]);
    }
    return device_wait(device_of(contact), error);
}

static point place_of(const struct cloth *cloth, uint32_t node, point origin) {
    return (point_of_quad(cloth->host.base[node]) - origin) + point_of_quad(cloth->host.moved[node]);
}

// What the island's nodes and the obstacles near them are doing as a window opens.
struct survey {
    struct box places, velocities;
    float stride, thinnest, thickest, coarsest;
    size_t node_count, obstacle_triangles;
    bool has_mesh;
};

static bool survey_cloth(struct contact *contact, struct cloth *cloth, struct survey *survey,
                         struct error *error) {
    const point origin = point_of(contact->window.origin);
    point_mask unsound = {0};
    for (uint32_t node = 0; node < cloth->sheet.mesh.node_count; node++) {
        const point velocity = point_of_quad(cloth->host.velocity[node]);
        cloth->body.from[node] = place_of(cloth, node, origin);
        survey->places = box_with(survey->places, cloth->body.from[node]);
        survey->velocities = box_with(survey->velocities, velocity);
        unsound |= ~(velocity * velocity <= SPEED_LIMIT * SPEED_LIMIT);
    }
    if (point_any(unsound))
        return cloth_fail_diverged(cloth, error);
    const float radius = radius_of(cloth);
    survey->stride = lesser(survey->stride, stride_of(cloth));
    survey->thinnest = lesser(survey->thinnest, radius);
    survey->thickest = greater(survey->thickest, radius);
    survey->coarsest = greater(survey->coarsest, cloth->sheet.spacing);
    survey->node_count += cloth->sheet.mesh.node_count;
    return LIST_APPEND(&contact->search.parties, (struct party){cloth, NULL, &cloth->body, 0, radius,
                                                                (float)cloth->fabric.friction, false}) ||
           FAIL_OUT_OF_MEMORY(error);
}

static bool survey_obstacles(struct contact *contact, struct survey *survey) {
    const float seconds = (float)contact->plan.seconds;
    const float fastest = point_length(point_max(survey->velocities.high, -survey->velocities.low));
    const float fall = point_length(point_of(contact->plan.scene->gravity)) * seconds;
    const struct box region =
        box_grown(survey->places, (fastest + fall) * seconds + 2 * survey->stride + survey->thickest);
    contact->obstacle_travel = 0;
    for (uint32_t k = 0; k < contact->cast->obstacle_count; k++) {
        struct obstacle *obstacle = contact->cast->obstacles[k];
        const bool is_mesh = obstacle->shape.kind == SHAPE_MESH;
        struct box travel;
        if (obstacle->sharp || !obstacle_nears(obstacle, contact->window.origin, region, &travel))
            continue;
        survey->velocities =
            box_union(survey->velocities, (struct box){travel.low / seconds, travel.high / seconds});
        survey->has_mesh |= is_mesh;
        survey->obstacle_triangles += obstacle->hull.mesh.triangle_count;
        const float girth = obstacle_girth(obstacle);
        const bool is_thin = !is_mesh && girth < 2 * survey->coarsest;
        if (girth <
            survey->stride) // cloth that slides further than this round a tip is no longer where it was met
            survey->stride = lesser(survey->stride, girth + 2 * survey->thinnest);
        if (is_mesh || is_thin)
            contact->obstacle_travel =
                greater(contact->obstacle_travel, point_length(point_max(travel.high, -travel.low)));
        if (!LIST_APPEND(&contact->search.parties,
                         (struct party){NULL, obstacle, is_mesh ? &obstacle->hull.body : NULL, k, 0,
                                        obstacle->friction, is_thin}))
            return false;
    }
    return true;
}

static bool take_survey(struct contact *contact, struct survey *survey, struct error *error) {
    const struct island *island = contact->island;
    for (int axis = 0; axis < 3; axis++)
        contact->window.origin[axis] = round((double)point_of_quad(island->cloths[0]->host.base[0])[axis]);
    *survey = (struct survey){box_empty(), box_empty(), .stride = INFINITY, .thinnest = INFINITY};
    contact->search.parties.count = 0;
    contact->search.cloth_count = island->count;
    for (uint32_t k = 0; k < island->count; k++)
        if (!survey_cloth(contact, island->cloths[k], survey, error))
            return false;
    return survey_obstacles(contact, survey) || FAIL_OUT_OF_MEMORY(error);
}

static float window_seconds(const struct contact *contact) {
    return (float)(contact->plan.seconds * (contact->end_substep - contact->first_substep) /
                   contact->plan.substeps);
}

static void plan_window(struct contact *contact, const struct survey *survey, uint32_t substep) {
    const uint32_t substeps = contact->plan.substeps, left = substeps - substep;
    const double substep_seconds = contact->plan.seconds / substeps;
    const float speed =
        point_length(survey->velocities.high - survey->velocities.low); // of anything past anything
    const double longest = fmax(fmin(survey->stride / speed, LONGEST_WINDOW), LONGEST_WINDOW / MOST_WINDOWS);
    const double windows = fmax(1, ceil(left * substep_seconds / longest - 1e-6));
    contact->first_substep = substep;
    contact->end_substep = substep + (uint32_t)fmax(1, round(left / windows));
    contact->sweeps = (uint32_t)fmin(1 + speed * substep_seconds / (2 * survey->thinnest), MOST_SWEEPS);

    // A mesh that rests would have to be fitted anew in a drifting frame.
    const float seconds = window_seconds(contact);
    contact->window.start = (double)substep / substeps;
    contact->window.end = (double)contact->end_substep / substeps;
    contact->window.drift =
        (survey->velocities.low + survey->velocities.high) * (survey->has_mesh ? 0 : seconds / 2);
    contact->search.drift = contact->window.drift;
    contact->search.margin = 0.4f * survey->thinnest +
                             point_length(point_of(contact->plan.scene->gravity)) * seconds * seconds / 2 +
                             0.1f * lesser(speed * seconds, 2 * survey->stride);
    contact->search.node_margin = contact->search.margin + speed * seconds;
    contact->search.most_touches = search_most_touches(survey->node_count, survey->obstacle_triangles);
}

struct fitting {
    struct body *body;
    const point *posed;
};

static void fit_leaves(void *context, uint32_t first, uint32_t end) {
    const struct fitting *fitting = context;
    body_fit_leaves(fitting->body, fitting->posed, first, end);
}

static void fit_cloth(struct cloth *cloth, const point *posed) {
    device_spread(cloth->device, fit_leaves,
                  &(struct fitting){&cloth->body, cloth->self_collision ? posed : NULL},
                  cloth->body.leaf_count, LEAF_FIT_NS);
    body_fit_branches(&cloth->body, cloth->self_collision);
}

struct burial {
    const struct contact *contact;
    struct cloth *cloth;
};

// Asks about every node as a step begins, and later only about those that were buried.
static void find_buried(void *context, uint32_t first, uint32_t end) {
    const struct burial *burial = context;
    const struct search *search = &burial->contact->search;
    const struct party *obstacles = search->parties.items + search->cloth_count,
                       *last = search->parties.items + search->parties.count;
    for (uint32_t node = first; node < end; node++) {
        uint32_t *buried = &burial->cloth->buried[node];
        if (!*buried && burial->contact->first_substep > 0)
            continue;
        *buried = 0;
        for (const struct party *party = obstacles; !*buried && party < last; party++)
            if (obstacle_is_solid_mesh(party->obstacle) &&
                obstacle_buries(party->obstacle, burial->cloth->body.from[node]))
                *buried = party->index + 1;
    }
}

static void foresee_ways(struct contact *contact, const struct survey *survey) {
    const float seconds = window_seconds(contact);
    const struct search *search = &contact->search;
    for (size_t k = search->cloth_count; k < search->parties.count; k++)
        obstacle_place(search->parties.items[k].obstacle, &contact->window);
    for (uint32_t k = 0; k < contact->island->count; k++) {
        struct cloth *cloth = contact->island->cloths[k];
        const uint32_t node_count = cloth->sheet.mesh.node_count;
        for (uint32_t node = 0; node < node_count; node++)
            cloth->body.to[node] = cloth->body.from[node] +
                                   (point_of_quad(cloth->host.velocity[node]) * seconds - search->drift);
        fit_cloth(cloth, cloth->body.from);
        if (survey->has_mesh || contact->first_substep == 0)
            device_spread(cloth->device, find_buried, &(struct burial){contact, cloth}, node_count,
                          survey->has_mesh && contact->first_substep == 0 ? 300 : 1);
    }
}

// Returns how many touches it found, or -1 when memory runs out.
static int64_t run_search(struct contact *contact, bool looks_back) {
    struct search *search = &contact->search;
    search->looks_back = looks_back;
    search->most_effort =
        contact->effort_left < contact->effort_per_search ? contact->effort_left : contact->effort_per_search;
    if (!search_run(search, device_of(contact)))
        return -1;
    int64_t found = 0;
    for (const struct finds *finds = search->finds; finds < search->finds + SEARCH_SHARES; finds++) {
        found += (int64_t)finds->touches.count;
        contact->effort_left -= finds->effort < contact->effort_left ? finds->effort : contact->effort_left;
        contact->tally.reached_cap |= finds->reached_cap;
        contact->least_distance = lesser(contact->least_distance, finds->least_distance);
    }
    contact->tally.reached_cap |= (size_t)found > search->most_touches;
    contact->tally.searches++;
    return found;
}

static struct sweep sweep_of(const struct contact *contact, float per_second) {
    return (struct sweep){contact->cast->store->nodes.moved, contact->cast->store->nodes.reaction,
                          .per_second = per_second};
}

bool contact_before_substep(struct contact *contact, uint32_t substep, struct error *error) {
    if (!contact->is_needed || substep < contact->end_substep)
        return true;
    struct survey survey;
    if (!fetch_nodes(contact, error) || !take_survey(contact, &survey, error))
        return false;
    plan_window(contact, &survey, substep);
    foresee_ways(contact, &survey);
    contact->least_distance = survey.thinnest;
    struct batch *batch = &contact->batch;
    if (run_search(contact, false) < 0 || !batch_fill(batch, &contact->search, contact->cast->store->count))
        return FAIL_OUT_OF_MEMORY(error);
    if (batch->touch_count > contact->tally.most_contacts)
        contact->tally.most_contacts = (uint32_t)batch->touch_count;

    // Overlap that is there already goes before the first substep, and so gives the cloth no speed.
    for (int sweep = 0; sweep < SETTLING_SWEEPS && batch->deepest_overlap > 0.02f * survey.thinnest; sweep++)
        batch_sweep(batch, sweep_of(contact, 0), 0);
    return true;
}

// Sets the bodies' `to` to where the nodes are. Returns the longest way that one went.
static float trace_ways(const struct contact *contact) {
    const point origin = point_of(contact->window.origin);
    point longest = {0};
    for (uint32_t k = 0; k < contact->island->count; k++) {
        const struct cloth *cloth = contact->island->cloths[k];
        for (uint32_t node = 0; node < cloth->sheet.mesh.node_count; node++) {
            cloth->body.to[node] = place_of(cloth, node, origin) - contact->window.drift;
            const point way = cloth->body.to[node] - cloth->body.from[node];
            longest = point_max(longest, way * way);
        }
    }
    return sqrtf(point_dot(longest, point_all(1)));
}

static bool undo_crossings(struct contact *contact) {
    const struct nodes *nodes = &contact->cast->store->host;
    int pass = 0;
    for (; trace_ways(contact) + contact->obstacle_travel > contact->least_distance / 2; pass++) {
        for (uint32_t k = 0; k < contact->island->count; k++)
            fit_cloth(contact->island->cloths[k], contact->island->cloths[k]->body.to);
        const int64_t found = run_search(contact, true);
        if (found < 0 ||
            (pass == PUSHING_PASSES && !zones_reset(&contact->zones, contact->cast->store->count)))
            return false;
        const bool gives_up = pass == UNDOING_PASSES || (pass > 0 && contact->effort_left == 0);
        *(gives_up ? &contact->tally.unresolved : &contact->tally.undone) += (uint32_t)found;
        if (found == 0 || gives_up)
            break;
        if (pass < PUSHING_PASSES)
            undo_by_pushing(&contact->search, nodes, window_seconds(contact));
        else
            undo_by_zones(&contact->zones, &contact->search, nodes, window_seconds(contact));
        undo_intrusions(&contact->batch, nodes, window_seconds(contact));
    }
    for (uint32_t k = 0; pass > 0 && k < contact->island->count; k++)
        cloth_send(contact->island->cloths[k], false);
    return true;
}

// Whether any two parties could pass through each other unseen.
static bool can_cross(const struct search *search) {
    bool can = search->parties.items[0].cloth->self_collision;
    for (size_t k = 1; k < search->parties.count; k++)
        can |= search->parties.items[k].body || search->parties.items[k].is_thin;
    return can;
}

bool contact_after_substep(struct contact *contact, uint32_t substep, struct error *error) {
    if (!contact->is_needed)
        return true;
    if (contact->batch.touch_count > 0) {
        const float per_second = (float)(contact->plan.substeps / contact->plan.seconds);
        const float progress = (float)(substep + 1 - contact->first_substep) /
                               (float)(contact->end_substep - contact->first_substep);
        for (uint32_t k = 0; k < contact->island->count; k++) {
            cloth_expose(contact->island->cloths[k]);
            contact->island->cloths[k]->unabsorbed = per_second;
        }
        for (uint32_t sweep = 0; sweep < contact->sweeps; sweep++)
            batch_sweep(&contact->batch, sweep_of(contact, per_second), progress);
    }
    if (substep + 1 < contact->end_substep)
        return true;
    batch_fetch_impulses(&contact->batch);
    if (!fetch_nodes(contact, error))
        return false;
    batch_pay(&contact->batch, contact->cast);
    return !can_cross(&contact->search) || undo_crossings(contact) || FAIL_OUT_OF_MEMORY(error);
}

void contact_release(struct contact *contact) {
    search_release(&contact->search);
    batch_release(&contact->batch);
    zones_release(&contact->zones);
}
