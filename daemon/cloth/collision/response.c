#include "daemon/cloth/collision/response.h"

#include "kernels/list.h"

// The pressure, in Pa, of a collider that sinks through trapped cloth. The solver's second sweep can double
// it.
#define TRAPPED_PRESSURE 5000.0f

// In m/s.
#define ELASTIC_SPEED 0.02f   // the most that overlap from an earlier interval may give a node
#define LOADED_SPEED 0.005f   // a node that contact gives less in each substep counts as having no load
#define UNFORESEEN_SPEED 2.0f // the most at which a gap is taken to close, beyond what is predicted

#define UNTANGLING_SHARE 0.2f    // of the spacing: how far the untangler moves a node in one interval
#define CLAMPED_SHARE 0.03f      // of the thickness: see `clamped_depth`
#define CLAMPED_ELASTIC_FACTOR 3 // times that: the overlap that may push a body out
#define OVERLAP_SECONDS 1e-3f    // sets the fixed-point unit for removing overlap

// The most sweeps: after a substep, to remove overlap, and to do so as a period closes.
enum { SUBSTEP_SWEEPS = 4, OVERLAP_SWEEPS = 6, CLOSING_SWEEPS = MAX_SWEEPS };

struct solver_accuracy {
    struct sweep_tolerance tolerance;
    float cloth_elastic_speed; // as ELASTIC_SPEED, between cloths. On a collider, more would make cloth hop.
};

// One sweep leaves friction short of its limit, and overlap is removed without any. Neither shows in cloth
// that moves, but they would make a heap creep. So cloth that is settling has more sweeps, for all that
// touches, and they hold its slight overlaps too.
static struct solver_accuracy accuracy_for(const struct response *response) {
    return response->collidables->island->is_settling ? (struct solver_accuracy){{0.01f, 0}, 0.2f}
                                                      : (struct solver_accuracy){{0.4f, 0.1f}, ELASTIC_SPEED};
}

struct response response_begin(const struct collidables *collidables, const struct detection *detection,
                               float substep_seconds) {
    const struct cloth *first = collidables->island->cloths[0];
    float density = INFINITY, spacing = INFINITY, thickness = INFINITY;
    for (uint32_t k = 0; k < collidables->island->cloth_count; k++) {
        density = lesser(density, (float)collidables->island->cloths[k]->fabric.density);
        thickness = lesser(thickness, (float)collidables->island->cloths[k]->fabric.thickness);
        spacing = lesser(spacing, collidables->island->cloths[k]->rest.spacing);
    }
    return (struct response){collidables,
                             detection,
                             first->nodes.displacement - first->first,
                             substep_seconds,
                             1 / (density * spacing * spacing),
                             TRAPPED_PRESSURE * substep_seconds * substep_seconds / density,
                             UNTANGLING_SHARE * spacing,
                             collidables_are_piled(collidables),
                             CLAMPED_SHARE * thickness};
}

static struct list_range contact_range(const struct response *response, const uint32_t *count,
                                       float contact_ns, bool scatters) {
    const struct detection *detection = response->detection;
    return (struct list_range){detection->lists.capacity, count,
                               contact_ns * (float)detection->expected_contacts / CONTACT_LISTS, scatters};
}

static struct list_range whole_list(const struct response *response, uint32_t list, float contact_ns) {
    return contact_range(response, &response->detection->lists.ledger->sweeps[0][list].contacts, contact_ns,
                         false);
}

static bool is_skipped(const struct response *response, const struct sweep_size *size) {
    return device_list_is_empty(response->collidables->workspace->device, &size->contacts);
}

static struct contact_sweep sweep_over(const struct response *response, uint32_t list, float seconds) {
    return (struct contact_sweep){contact_run_of(&response->detection->lists, list), response->displacement,
                                  response->collidables->workspace->corrections, CORRECTION_UNITS / seconds,
                                  response->collidables->on_device.bodies};
}

// Ends a sweep whose contacts have been measured. The thread that pushed also moves the nodes, since their
// corrections are in its cache.
static void push_and_apply(const struct response *response, struct contact_sweep sweep,
                           const struct sweep_size *size, bool gives_impulses) {
    const struct island *island = response->collidables->island;
    DEVICE_RUN_LIST(island->cloths[0]->device, push_contacts, contact_range(response, &size->pushes, 0, true),
                    sweep, response->typical_inverse_mass);
    for (uint32_t k = 0; k < island->cloth_count; k++) {
        const struct cloth *cloth = island->cloths[k];
        const struct list_range nodes = {whole_blocks(cloth->rest.mesh.node_count), &size->nodes, 0, false};
        DEVICE_RUN_LIST(cloth->device, apply_corrections, nodes, sweep.corrections + cloth->first,
                        cloth->nodes.displacement, cloth->nodes.reaction, 1 / sweep.units,
                        gives_impulses ? 1 / (CORRECTION_UNITS * response->typical_inverse_mass) : 0);
    }
    if (sweep.bodies)
        dynamics_take_pushes(island->dynamics, response->substep_seconds, &size->nodes);
}

static void build(const struct response *response, struct collision_interval interval) {
    const struct collision_workspace *workspace = response->collidables->workspace;
    const struct contact_lists *lists = &response->detection->lists;
    for (uint32_t list = 0; list < CONTACT_LISTS; list++) {
        DEVICE_RUN_LIST(workspace->device, build_contacts, whole_list(response, list, 25),
                        response->collidables->on_device, interval, response->detection->pool.blocks,
                        contact_run_of(lists, list), &lists->ledger->sweeps[0][list].contacts,
                        response->displacement, workspace->history.now, response->untangling_step,
                        UNFORESEEN_SPEED * interval.seconds, response->is_piled);
        DEVICE_RUN_LIST(workspace->device, spread_support,
                        contact_range(response, &lists->ledger->sweeps[0][list].contacts, 3, true),
                        contact_run_of(lists, list), workspace->history);
    }
    DEVICE_RUN_LIST(workspace->device, find_sole_contacts, whole_list(response, NODE_CONTACTS, 1),
                    sweep_over(response, NODE_CONTACTS, response->substep_seconds),
                    &lists->ledger->sweeps[0][NODE_CONTACTS], workspace->history.node_contacts);
    for (uint32_t list = 0; list < CONTACT_LISTS; list++)
        DEVICE_RUN_LIST(workspace->device, limit_contacts, whole_list(response, list, 4),
                        contact_run_of(lists, list), lists->ledger, workspace->history,
                        response->collidables->on_device, ELASTIC_SPEED * response->substep_seconds,
                        accuracy_for(response).cloth_elastic_speed * response->substep_seconds,
                        CLAMPED_ELASTIC_FACTOR * response->clamped_depth, response->squeeze_depth);
}

static void remove_overlap(const struct response *response, int sweeps) {
    struct contact_ledger *ledger = response->detection->lists.ledger;
    for (int turn = 0; turn < sweeps; turn++)
        for (uint32_t list = 0; list < CONTACT_LISTS; list++) {
            const struct sweep_size *size = &ledger->overlap_sweeps[turn][list];
            if (is_skipped(response, size))
                continue;
            struct contact_sweep sweep = sweep_over(response, list, OVERLAP_SECONDS);
            sweep.bodies = NULL;
            DEVICE_RUN_LIST(response->collidables->workspace->device, measure_overlap,
                            contact_range(response, &size->contacts, 0, true), sweep, ledger, turn);
            push_and_apply(response, sweep, size, false);
        }
}

void response_begin_interval(const struct response *response, struct collision_interval interval) {
    const struct collidables *collidables = response->collidables;
    const bool is_closing = interval.index == interval.count;
    build(response, interval);
    remove_overlap(response, is_closing ? CLOSING_SWEEPS : OVERLAP_SWEEPS);
    if (is_closing)
        return;
    // The next interval looks back to where the nodes are now, and not to where they overlapped.
    for (uint32_t k = 0; k < collidables->island->cloth_count; k++)
        collidables_locate_nodes(collidables, k);
    for (uint32_t list = 0; list < CONTACT_LISTS; list++)
        DEVICE_RUN_LIST(collidables->workspace->device, anchor_contacts, whole_list(response, list, 3),
                        sweep_over(response, list, response->substep_seconds),
                        collidables->workspace->history);
}

void response_solve(const struct response *response, float progress) {
    struct contact_ledger *ledger = response->detection->lists.ledger;
    for (int turn = 0; turn < SUBSTEP_SWEEPS; turn++)
        for (uint32_t list = 0; list < CONTACT_LISTS; list++) {
            const struct sweep_size *size = &ledger->sweeps[turn][list];
            if (is_skipped(response, size))
                continue;
            const struct contact_sweep sweep = sweep_over(response, list, response->substep_seconds);
            DEVICE_RUN_LIST(response->collidables->workspace->device, measure_contacts,
                            contact_range(response, &size->contacts, 0, true), sweep, ledger, turn, progress,
                            accuracy_for(response).tolerance);
            push_and_apply(response, sweep, size, true);
        }
}

double response_impulse_unit(const struct response *response) {
    return 0x1p-24 / response->typical_inverse_mass;
}

void response_end_interval(const struct response *response, uint32_t interval, uint32_t substeps) {
    const struct collision_workspace *workspace = response->collidables->workspace;
    const struct contact_lists *lists = &response->detection->lists;
    for (uint32_t list = 0; list < CONTACT_LISTS; list++)
        DEVICE_RUN_LIST(workspace->device, retire_contacts, whole_list(response, list, 3),
                        response->collidables->on_device, interval, contact_run_of(lists, list),
                        workspace->history, 1 / (float)substeps, LOADED_SPEED * response->substep_seconds,
                        BALLAST_UNITS * response->typical_inverse_mass /
                            ((float)substeps * response->clamped_depth),
                        response->collidables->is_ballasted, workspace->impulses, workspace->node_impulses,
                        (float)(1 / (response_impulse_unit(response) * response->substep_seconds)));
}
