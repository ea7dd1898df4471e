// Small-step XPBD (Macklin et al. 2019): predict, then one sweep over the constraints in each substep.
// Bending is far softer than stretch, so it is swept only once a round; so is shear, where that is enough.
#include "daemon/cloth/method.h"
#include "daemon/cloth/xpbd/hinges.h"
#include "daemon/cloth/xpbd/weave.h"
#include "kernels/list.h"

// `auto` gives a fabric this much stretch or shear, in N/m, however many substeps that takes.
#define ASSURED_MODULUS 100.0

// Hinges read each other's torques a round late, which would feed vibration if nothing damped it.
#define LEAST_HINGE_DAMPING 1.0f

struct xpbd {
    struct weave weave;
    struct hinges hinges;
    bool shears_in_rounds;
    // Whether each has had its first sweep with damping, which tells the dashpots where they stand.
    bool weave_primed, cells_primed, hinges_primed;
};

static void xpbd_destroy(void *state, struct device *device) {
    struct xpbd *xpbd = state;
    weave_release(&xpbd->weave, device);
    hinges_release(&xpbd->hinges, device);
    free(xpbd);
}

static void *xpbd_create(const struct cloth *cloth, const struct cloth_def *def, struct error *error) {
    (void)def;
    struct xpbd *xpbd;
    if (NEW(xpbd, 1) && weave_create(&xpbd->weave, &cloth->sheet, cloth->device) &&
        hinges_create(&xpbd->hinges, &cloth->sheet, cloth->device))
        return xpbd;
    if (xpbd)
        xpbd_destroy(xpbd, cloth->device);
    error_set(error, ERROR_LIMIT, "out of memory");
    return NULL;
}

static double weave_seconds(const struct weave *weave, const struct fabric *fabric, double largest_modulus) {
    double seconds = weave->shear_seconds / sqrt(fmin(fabric->shear, largest_modulus));
    for (int way = WARP; way <= WEFT; way++)
        seconds =
            fmin(seconds, weave->stretch_seconds[way] / sqrt(fmin(fabric->stretch[way], largest_modulus)));
    return seconds * sqrt(fabric->density);
}

static struct time_scales xpbd_time_scales(const void *state, const struct fabric *fabric) {
    const struct xpbd *xpbd = state;
    const double round = xpbd->hinges.seconds * sqrt(fabric->density / fabric->bend);
    return (struct time_scales){.substep = fmin(round, weave_seconds(&xpbd->weave, fabric, INFINITY)),
                                .round = round,
                                .stable_substep =
                                    fmin(round, weave_seconds(&xpbd->weave, fabric, ASSURED_MODULUS))};
}

static void xpbd_begin_step(void *state, struct cloth *cloth, const struct step_plan *plan) {
    struct xpbd *xpbd = state;
    const struct fabric *fabric = &cloth->fabric;
    xpbd->shears_in_rounds =
        plan->seconds / plan->rounds <= xpbd->weave.shear_seconds * sqrt(fabric->density / fabric->shear);
    elements_measure(&xpbd->weave.threads[WARP], cloth);
    elements_measure(&xpbd->weave.threads[WEFT], cloth);
    elements_measure(&xpbd->weave.cells, cloth);
    elements_measure(&xpbd->weave.triangles, cloth);
    elements_measure(&xpbd->hinges.elements, cloth);
}

// `damping` is in sweeps. A dashpot that is not primed gives way at once, and so learns its strain.
static struct modulus modulus_over(double modulus, float seconds, float damping, bool primed) {
    return (struct modulus){(float)(1 / fmax(modulus * seconds * seconds, 1e-18)),
                            primed ? damping : lesser(damping, 1e-20f)};
}

static void sweep_cells(struct xpbd *xpbd, const struct cloth *cloth, struct sweep sweep, float seconds) {
    const struct elements *cells = &xpbd->weave.cells;
    const struct modulus shear = modulus_over(cloth->fabric.shear, seconds,
                                              (float)cloth->fabric.damping / seconds, xpbd->cells_primed);
    for (uint32_t colour = 0; colour < cells->colour_count; colour++)
        DEVICE_RUN(cloth->device, shear_cells, elements_range(cells, colour, 2.5f), sweep,
                   elements_blocks(cells, colour), shear);
    xpbd->cells_primed = shear.damping > 0;
}

static void sweep_hinges(struct xpbd *xpbd, const struct cloth *cloth, struct sweep sweep, float seconds) {
    const struct elements *hinges = &xpbd->hinges.elements;
    const float damping = greater((float)cloth->fabric.damping / seconds, LEAST_HINGE_DAMPING);
    const struct modulus bend = modulus_over(cloth->fabric.bend, seconds, damping, xpbd->hinges_primed);
    for (uint32_t colour = 0; colour < hinges->colour_count; colour++)
        DEVICE_RUN(cloth->device, bend_hinges, elements_range(hinges, colour, 7), sweep,
                   elements_blocks(hinges, colour), xpbd->hinges.torques,
                   (int32_t)hinges->first_slots[colour], bend);
    xpbd->hinges_primed = true;
}

static void sweep_stretch(struct xpbd *xpbd, const struct cloth *cloth, struct sweep sweep, float seconds) {
    const struct fabric *fabric = &cloth->fabric;
    const float damping = (float)fabric->damping / seconds;
    const struct modulus stretch[2] = {
        modulus_over(fabric->stretch[WARP], seconds, damping, xpbd->weave_primed),
        modulus_over(fabric->stretch[WEFT], seconds, damping, xpbd->weave_primed)};
    const struct modulus shear = modulus_over(fabric->shear, seconds, damping, xpbd->weave_primed);
    const struct elements *triangles = &xpbd->weave.triangles;
    for (uint32_t colour = 0; colour < triangles->colour_count; colour++)
        DEVICE_RUN(cloth->device, stretch_triangles, elements_range(triangles, colour, 5), sweep,
                   elements_blocks(triangles, colour), stretch[WARP], stretch[WEFT], shear);
    for (int way = WARP; way <= WEFT; way++) {
        const struct elements *threads = &xpbd->weave.threads[way];
        for (uint32_t colour = 0; colour < threads->colour_count; colour++)
            DEVICE_RUN(cloth->device, stretch_threads, elements_range(threads, colour, 1.3f), sweep,
                       elements_blocks(threads, colour), stretch[way]);
    }
    xpbd->weave_primed = damping > 0;
}

static void xpbd_begin_round(void *state, struct cloth *cloth, float seconds) {
    struct xpbd *xpbd = state;
    const struct sweep ahead = {cloth->nodes.scratch, cloth->nodes.reaction, 1 / seconds};
    DEVICE_RUN(cloth->device, look_ahead, cloth_range(cloth, 0.7f), cloth->nodes, seconds);
    sweep_hinges(xpbd, cloth, ahead, seconds);
    if (xpbd->shears_in_rounds)
        sweep_cells(xpbd, cloth, ahead, seconds);
    DEVICE_RUN(cloth->device, steer_nodes, cloth_range(cloth, 0.8f), cloth->nodes, seconds);
}

static void xpbd_substep(void *state, struct cloth *cloth, const struct step_plan *plan) {
    struct xpbd *xpbd = state;
    const float seconds = (float)(plan->seconds / plan->substeps);
    const point fall = point_of(plan->scene->gravity) * seconds;
    const struct sweep sweep = {cloth->nodes.moved, cloth->nodes.reaction, 1 / seconds};
    DEVICE_RUN(cloth->device, predict_nodes, cloth_range(cloth, 1), cloth->nodes, cloth->unabsorbed, seconds,
               {fall[0], fall[1], fall[2]});
    if (!xpbd->shears_in_rounds)
        sweep_cells(xpbd, cloth, sweep, seconds);
    sweep_stretch(xpbd, cloth, sweep, seconds);
    cloth->unabsorbed = sweep.per_second;
}

const struct cloth_method xpbd_method = {
    .create = xpbd_create,
    .destroy = xpbd_destroy,
    .time_scales = xpbd_time_scales,
    .begin_step = xpbd_begin_step,
    .begin_round = xpbd_begin_round,
    .substep = xpbd_substep,
};
