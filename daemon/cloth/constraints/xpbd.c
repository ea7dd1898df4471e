// Small-step XPBD (Macklin et al. 2019): each substep predicts the positions, and then makes one Gauss-Seidel
// sweep over the constraints of kinds.h.
//
// It is multirate. Softer kinds are swept less often, on positions extrapolated to the end of their longer
// interval, and their corrections become impulses. Those on the outer level are swept once in each outer
// substep, and those on the middle level at a rate between that and the substeps'.
#include "daemon/cloth/constraints/xpbd.h"

#include "daemon/cloth/constraints/cut_region.h"
#include "daemon/cloth/constraints/integrator.h"
#include "daemon/cloth/constraints/snapshot_arrays.h"

#include <assert.h>
#include <string.h>

// `substeps: auto` resolves stretch and shear moduli of up to this many N/m, however many substeps that
// takes.
#define ASSURED_MODULUS 100.0

#define SURPLUS_SUBSTEPS 1.5 // a multiple of the needed substeps; see xpbd_substep()

// Each constraint acts on positions that later ones then change, which leaves a small net torque that would
// spin hanging cloth up. Sweeps in the reverse order have the opposite torque, so the two orders take turns.
#define REVERSAL_PERIOD 0.4 // s
#define STILL_SPEED 0.01f   // m/s

struct xpbd {
    struct integrator integrator;
    uint32_t grid[2];            // see integrator_create()
    struct constraint_sets sets; // of the uncut cloth
    struct cut_region region;

    // See time_scale_seconds(). Cuts change neither: the small faces along a cut are then softer than the
    // fabric, but add no substeps.
    double unit_seconds[MODULUS_COUNT];
    double plain_unit_seconds[MODULUS_COUNT]; // the same without paint

    // How AS_NEEDED kinds are swept in this step. If it is AS_NEEDED, they form the middle level.
    enum schedule adaptive_schedule;
    uint32_t middle_sweeps, middle_sweeps_begun, substeps_begun;

    double reversal_phase; // from 0 to 1, through REVERSAL_PERIOD

    // Whether the dashpots hold the strain of the last sweep: `outer_primed` for EVERY_OUTER_SUBSTEP kinds,
    // and `inner_primed` for all others. If they do not, the next sweep records the strain and damps nothing.
    bool outer_primed, inner_primed;
};

static struct all_sets all_sets_of(const struct xpbd *xpbd) {
    return (struct all_sets){&xpbd->sets, &xpbd->region.sets};
}

static void xpbd_destroy(void *state, struct device *device) {
    struct xpbd *xpbd = state;
    constraint_sets_release(&xpbd->sets, device);
    cut_region_release(&xpbd->region, device);
    integrator_release(&xpbd->integrator, device);
    free(xpbd);
}

static bool build_uncut(struct xpbd *xpbd, const struct cloth *cloth, const struct rest_mesh *uncut,
                        struct error *error) {
    if (weave_is_square(uncut, 0))
        memcpy(xpbd->grid, uncut->grid, sizeof xpbd->grid);
    return (integrator_create(&xpbd->integrator, cloth, xpbd->grid) &&
            constraint_sets_create(&xpbd->sets, cloth, uncut, &xpbd->integrator.layout,
                                   xpbd->plain_unit_seconds)) ||
           FAIL_OUT_OF_MEMORY(error);
}

static bool build(struct xpbd *xpbd, const struct cloth *cloth, const struct cloth_def *def,
                  struct error *error) {
    if (!cloth->rest.is_altered)
        return build_uncut(xpbd, cloth, &cloth->rest, error);
    struct rest_mesh uncut;
    const bool built = rest_mesh_create(&uncut, def, error) && build_uncut(xpbd, cloth, &uncut, error) &&
                       (cut_region_begin(&xpbd->region, &xpbd->sets, &uncut) || FAIL_OUT_OF_MEMORY(error));
    rest_mesh_release(&uncut);
    return built &&
           cut_region_update(&xpbd->region, &xpbd->sets, cloth, &xpbd->integrator.layout, NULL, error);
}

static void *xpbd_create(const struct cloth *cloth, const struct cloth_def *def, struct error *error) {
    const struct xpbd *old = cloth->method_state;
    struct xpbd *xpbd;
    if (!NEW(xpbd, 1)) {
        error_set(error, ERROR_LIMIT, "out of memory");
        return NULL;
    }
    if (!build(xpbd, cloth, def, error)) {
        xpbd_destroy(xpbd, cloth->device);
        return NULL;
    }
    if (old)
        memcpy(xpbd->plain_unit_seconds, old->plain_unit_seconds, sizeof xpbd->plain_unit_seconds);
    memcpy(xpbd->unit_seconds, xpbd->plain_unit_seconds, sizeof xpbd->unit_seconds);
    return xpbd;
}

static bool xpbd_inherit(void *state, const void *old_state, const struct cloth *cloth, struct error *error) {
    struct xpbd *xpbd = state;
    const struct xpbd *old = old_state;
    xpbd->reversal_phase = old->reversal_phase;
    xpbd->outer_primed = old->outer_primed;
    xpbd->inner_primed = old->inner_primed;
    integrator_inherit(&xpbd->integrator, &old->integrator, cloth);
    return snapshot_arrays_copy(all_sets_of(xpbd), all_sets_of(old), cloth, error);
}

static bool xpbd_expect_cuts(void *state, const struct cloth *cloth) {
    struct xpbd *xpbd = state;
    return cut_region_begin(&xpbd->region, &xpbd->sets, &cloth->rest);
}

static bool enlarge_integrator(struct xpbd *xpbd, const struct cloth *cloth) {
    struct integrator other = {0};
    const bool made = integrator_create(&other, cloth, xpbd->grid);
    if (made) {
        integrator_inherit(&other, &xpbd->integrator, cloth);
        SWAP(other, xpbd->integrator);
    }
    integrator_release(&other, cloth->device);
    return made;
}

// New triangles have no earlier strain, so the dashpots are primed again, which moves no node.
static bool xpbd_follow_cut(void *state, const struct cloth *cloth, const struct mesh_edit *edit,
                            struct error *error) {
    struct xpbd *xpbd = state;
    xpbd->outer_primed = xpbd->inner_primed = false;
    return (!cloth->cuts.has_outgrown_store || enlarge_integrator(xpbd, cloth) ||
            FAIL_OUT_OF_MEMORY(error)) &&
           cut_region_update(&xpbd->region, &xpbd->sets, cloth, &xpbd->integrator.layout, edit->is_changed,
                             error);
}

static void xpbd_forget(void *state, const struct cloth *cloth) {
    struct xpbd *xpbd = state;
    xpbd->reversal_phase = 0;
    xpbd->outer_primed = xpbd->inner_primed = false;
    integrator_forget(&xpbd->integrator, cloth);
    snapshot_arrays_clear(all_sets_of(xpbd), cloth->device);
}

static bool xpbd_paint(void *state, const struct cloth *cloth, struct error *error) {
    static const enum paint paints[MODULUS_COUNT] = {
        [WARP] = PAINT_STRETCH, [WEFT] = PAINT_STRETCH, [SHEAR] = PAINT_SHEAR, [BEND] = PAINT_BEND};
    struct xpbd *xpbd = state;
    for (int id = 0; id < MODULUS_COUNT; id++)
        xpbd->unit_seconds[id] = xpbd->plain_unit_seconds[id] * cloth->paint.time_factors[paints[id]];
    return constraint_sets_paint(&xpbd->sets, cloth, error) &&
           constraint_sets_paint(&xpbd->region.sets, cloth, error);
}

static struct time_scales xpbd_time_scales(const void *state, const struct fabric *fabric) {
    const struct xpbd *xpbd = state;
    const struct time_scale_inputs given = {fabric, xpbd->unit_seconds, INFINITY};
    const struct time_scale_inputs assured = {fabric, xpbd->unit_seconds, ASSURED_MODULUS};
    struct time_scales scales = {INFINITY, INFINITY, INFINITY};
    EACH_SET (set, &xpbd->sets) {
        const double seconds = set->kind->time_scale(&given);
        scales.substep = fmin(scales.substep, seconds);
        scales.stable_substep = fmin(scales.stable_substep, set->kind->time_scale(&assured));
        if (set->kind->schedule == EVERY_OUTER_SUBSTEP)
            scales.outer_substep = fmin(scales.outer_substep, seconds);
    }
    return scales;
}

// Chooses how often the AS_NEEDED kinds are swept in this step.
static void schedule_adaptive_kinds(struct xpbd *xpbd, const struct fabric *fabric,
                                    const struct step_plan *plan) {
    const struct time_scale_inputs given = {fabric, xpbd->unit_seconds, INFINITY};
    double needed = 0;
    EACH_SET (set, &xpbd->sets)
        if (set->kind->schedule == AS_NEEDED && constraint_list_slot_count(&set->list) > 0)
            needed = fmax(needed, ceil(plan->seconds / set->kind->time_scale(&given)));
    const uint32_t sweeps = needed <= plan->outer_substeps
                                ? plan->outer_substeps
                                : even_parts(plan->substeps, (uint32_t)fmin(needed, plan->substeps));
    assert(sweeps >= 1 && sweeps <= plan->substeps);
    xpbd->middle_sweeps = sweeps;
    xpbd->adaptive_schedule = sweeps == plan->substeps         ? EVERY_SUBSTEP
                              : sweeps == plan->outer_substeps ? EVERY_OUTER_SUBSTEP
                                                               : AS_NEEDED;
}

// Each reversal of the sweep order jolts the cloth a little, and would keep it from coming to rest. So the
// order is not reversed when friction resists the torque, when the cloth is nearly still, or when there are
// too few substeps, which makes the jolts large.
static bool needs_reversals(const struct cloth *cloth, const struct step_plan *plan) {
    return !plan->is_supported && cloth->summary.whole.most[SURVEY_SPEED] > STILL_SPEED * STILL_SPEED &&
           plan->substeps >= cloth->schedule.needed_substeps;
}

static void measure_spans_of(const struct constraint_sets *sets, const struct cloth *cloth) {
    EACH_SET (set, sets)
        constraint_list_measure(&set->list, cloth);
}

static bool xpbd_begin_step(void *state, struct cloth *cloth, const struct step_plan *plan) {
    struct xpbd *xpbd = state;
    schedule_adaptive_kinds(xpbd, &cloth->fabric, plan);
    if (needs_reversals(cloth, plan))
        xpbd->reversal_phase = fmod(xpbd->reversal_phase + fmin(plan->seconds / REVERSAL_PERIOD, 0.5), 1);
    xpbd->middle_sweeps_begun = xpbd->substeps_begun = 0;
    integrator_begin_step(&xpbd->integrator, xpbd->adaptive_schedule == AS_NEEDED);
    // `base` has changed since the last step, so whatever was derived from it is out of date.
    if (!simd_layout_is_used(&xpbd->integrator.layout))
        measure_spans_of(&xpbd->sets, cloth);
    measure_spans_of(&xpbd->region.sets, cloth);
    return true;
}

static enum schedule schedule_of(const struct xpbd *xpbd, const struct constraint_set *set) {
    return set->kind->schedule == AS_NEEDED ? xpbd->adaptive_schedule : set->kind->schedule;
}

static bool is_primed(const struct xpbd *xpbd, const struct constraint_set *set) {
    return set->kind->schedule == EVERY_OUTER_SUBSTEP ? xpbd->outer_primed : xpbd->inner_primed;
}

static void prepare_set(struct constraint_set *set, const struct sweep_context *context) {
    const struct cloth *cloth = context->cloth;
    if (set->kind->prepare)
        set->kind->prepare(set, context, set->mass_changes != cloth->mass_changes);
    if (set->weighing != cloth->weighings)
        constraint_list_find_pins(&set->list, cloth->device, context->sweep);
    set->weighing = cloth->weighings;
    set->mass_changes = cloth->mass_changes;
}

// One Gauss-Seidel sweep over the sets that have a bit in `kinds`.
static void sweep_sets(const struct xpbd *xpbd, const struct constraint_sets *sets, uint32_t kinds,
                       struct sweep_context context) {
    EACH_BIT (kind, kinds) {
        context.primed = is_primed(xpbd, &sets->items[kind]);
        prepare_set(&sets->items[kind], &context);
    }
    for (size_t turn = 0; turn < sets->count; turn++) {
        const size_t kind = context.is_reversed ? sets->count - 1 - turn : turn;
        const struct constraint_set *set = &sets->items[kind];
        if (!(kinds >> kind & 1))
            continue;
        context.primed = is_primed(xpbd, set);
        set->kind->sweep(set, &context);
    }
}

static void sweep_region(const struct xpbd *xpbd, uint32_t kinds, struct sweep_context context) {
    const struct sweep uncut = context.sweep;
    context.sweep = cut_region_enter(&xpbd->region, &xpbd->sets, kinds, context.cloth, uncut);
    sweep_sets(xpbd, &xpbd->region.sets, kinds, context);
    cut_region_leave(&xpbd->region, kinds, context.cloth, uncut);
}

// Sweeps the kinds on a schedule once: over the uncut cloth, and then over any cut region.
static void solve_constraints(const struct xpbd *xpbd, const struct cloth *cloth, enum schedule schedule,
                              struct sweep sweep) {
    // The net torque of bending alone is too small to be worth the jolt that a reversal gives stiff cloth.
    const bool only_bends = schedule == EVERY_OUTER_SUBSTEP && xpbd->adaptive_schedule != EVERY_OUTER_SUBSTEP;
    const struct sweep_context context = {
        .cloth = cloth, .sweep = sweep, .is_reversed = xpbd->reversal_phase >= 0.5 && !only_bends};
    const bool is_cut = xpbd->region.sets.count > 0;
    uint32_t kinds = 0;
    for (size_t kind = 0; kind < xpbd->sets.count; kind++)
        kinds |= (uint32_t)(schedule_of(xpbd, &xpbd->sets.items[kind]) == schedule) << kind;
    if (is_cut && context.is_reversed)
        sweep_region(xpbd, kinds, context);
    if (is_cut)
        cut_region_lend(&xpbd->region, &xpbd->sets, kinds, cloth->device);
    sweep_sets(xpbd, &xpbd->sets, kinds, context);
    if (is_cut && !context.is_reversed)
        sweep_region(xpbd, kinds, context);
}

// Solves a slow level for the next `seconds`.
static void solve_level(struct xpbd *xpbd, struct cloth *cloth, enum slow_level level, float seconds) {
    const struct sweep extrapolated = integrator_extrapolate(&xpbd->integrator, cloth, seconds);
    solve_constraints(xpbd, cloth, level == OUTER_LEVEL ? EVERY_OUTER_SUBSTEP : AS_NEEDED, extrapolated);
    integrator_apply_impulses(&xpbd->integrator, cloth, level, seconds);
}

static void xpbd_begin_outer_substep(void *state, struct cloth *cloth, float seconds) {
    struct xpbd *xpbd = state;
    solve_level(xpbd, cloth, OUTER_LEVEL, seconds);
    xpbd->outer_primed = true;
}

static void solve_middle_level_if_due(struct xpbd *xpbd, struct cloth *cloth, float substep_seconds) {
    const uint32_t first = xpbd->middle_sweeps_begun * cloth->schedule.substeps / xpbd->middle_sweeps;
    if (xpbd->substeps_begun != first)
        return;
    const uint32_t end = ++xpbd->middle_sweeps_begun * cloth->schedule.substeps / xpbd->middle_sweeps;
    assert(first < end && end <= cloth->schedule.substeps);
    solve_level(xpbd, cloth, MIDDLE_LEVEL, (float)(end - first) * substep_seconds);
}

static void xpbd_substep(void *state, struct cloth *cloth, const struct step_plan *plan) {
    struct xpbd *xpbd = state;
    const float seconds = (float)(plan->seconds / plan->substeps);
    if (xpbd->adaptive_schedule == AS_NEEDED)
        solve_middle_level_if_due(xpbd, cloth, seconds);
    // The dashpots would read a jump in position as a very high strain rate, and fling the nodes. So damping
    // is off for one substep, unless the substeps are so few that the springs are about as stiff as the
    // dashpots.
    if (cloth->has_jumped && plan->substeps > SURPLUS_SUBSTEPS * cloth->schedule.needed_substeps)
        xpbd->inner_primed = false;
    cloth->has_jumped = false;
    const struct sweep predicted = integrator_predict(&xpbd->integrator, cloth, plan->gravity, seconds);
    solve_constraints(xpbd, cloth, EVERY_SUBSTEP, predicted);
    xpbd->substeps_begun++;
    xpbd->inner_primed = true;
}

static bool xpbd_hand_back(void *state, struct cloth *cloth, bool with_velocity, const uint32_t *only_if) {
    struct simd_layout *layout = &((struct xpbd *)state)->integrator.layout;
    simd_layout_scatter(layout, cloth, with_velocity, only_if);
    return simd_layout_is_used(layout);
}

static bool xpbd_archive(void *state, const struct cloth *cloth, struct archive *archive,
                         struct error *error) {
    struct xpbd *xpbd = state;
    if (!snapshot_arrays_archive(all_sets_of(xpbd), cloth, archive, error) ||
        !integrator_archive(&xpbd->integrator, cloth, archive, error))
        return false;
    if (archive_includes(archive, "reversal_phase", true) &&
        !ARCHIVE_COPY(archive, "reversal_phase", &xpbd->reversal_phase, 1))
        return false;
    uint32_t primed[2] = {xpbd->inner_primed, xpbd->outer_primed};
    const bool copied = ARCHIVE_COPY(archive, "dashpots_primed", primed, 2);
    xpbd->inner_primed = primed[0] != 0;
    xpbd->outer_primed = primed[1] != 0;
    return copied;
}

const struct cloth_method xpbd_method = {
    .takes_steady_air = true,
    .create = xpbd_create,
    .destroy = xpbd_destroy,
    .inherit = xpbd_inherit,
    .expect_cuts = xpbd_expect_cuts,
    .follow_cut = xpbd_follow_cut,
    .forget = xpbd_forget,
    .paint = xpbd_paint,
    .time_scales = xpbd_time_scales,
    .begin_step = xpbd_begin_step,
    .begin_outer_substep = xpbd_begin_outer_substep,
    .substep = xpbd_substep,
    .hand_back = xpbd_hand_back,
    .archive = xpbd_archive,
};
