// Small-step XPBD (Macklin et al. 2019): predict, then one sweep over the constraints in each substep.
// Bending is far softer than stretch, so it is swept only once a round, and shear as often as it needs.
#include "daemon/cloth/method.h"
#include "daemon/cloth/xpbd/bracing.h"
#include "daemon/cloth/xpbd/hinges.h"
#include "daemon/cloth/xpbd/mover.h"
#include "daemon/cloth/xpbd/weave.h"
#include "kernels/list.h"

// `auto` gives a fabric this much stretch or shear, in N/m, however many substeps that takes.
#define ASSURED_MODULUS 100.0

// Hinges read each other's torques a round late, which would feed vibration if nothing damped it.
#define LEAST_HINGE_DAMPING 1.0f

enum shearing { WITH_ROUNDS, APART, WITH_SUBSTEPS };

struct xpbd {
    struct mover mover;
    struct weave weave;
    struct hinges hinges;
    enum shearing shearing; // when cells are swept in this step
    uint32_t shear_sweeps, shear_sweeps_begun, substeps_begun;
    struct bracing bracing;
    // Whether each has had its first sweep with damping, which tells the dashpots where they stand.
    bool weave_primed, hinges_primed;
};

static void xpbd_destroy(void *state, struct device *device) {
    struct xpbd *xpbd = state;
    weave_release(&xpbd->weave, device);
    elements_release(&xpbd->hinges.elements, device);
    mover_release(&xpbd->mover, device);
    bracing_release(&xpbd->bracing, device);
    free(xpbd);
}

struct making {
    struct xpbd *xpbd;
    const struct cloth *cloth;
    bool made[2];
};

// The small faces along a cut are left softer, and never ask for more substeps than the whole cloth did.
static void make_elements(void *context, uint32_t first, uint32_t end) {
    struct making *making = context;
    const struct cloth *cloth = making->cloth;
    const struct strips *strips = &making->xpbd->mover.strips;
    const struct xpbd *uncut = cloth->method_state;
    for (uint32_t part = first; part < end; part++)
        making->made[part] =
            part == 0 ? weave_create(&making->xpbd->weave, cloth, strips, uncut ? &uncut->weave : NULL)
                      : hinges_create(&making->xpbd->hinges, cloth, strips, uncut ? &uncut->hinges : NULL);
}

static void *xpbd_create(const struct cloth *cloth, const struct cloth_def *def, struct error *error) {
    (void)def;
    struct making making = {.cloth = cloth};
    if (NEW(making.xpbd, 1) && mover_create(&making.xpbd->mover, cloth, weave_is_square(&cloth->sheet, 0)))
        device_spread_making(cloth->device, make_elements, &making, 2, 400 * (float)cloth->padded_count);
    if (making.made[0] && making.made[1])
        return making.xpbd;
    if (making.xpbd)
        xpbd_destroy(making.xpbd, cloth->device);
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

static void measure_lists(const struct xpbd *xpbd, const struct cloth *cloth) {
    const struct bracing *bracing = &xpbd->bracing;
    for (enum colour_kind kind = INNER_COLOURS; kind <= SEAM_COLOURS; kind++) {
        for (int brace = 0; brace < BRACE_KINDS; brace++)
            if (bracing->moduli[brace] > 0)
                elements_measure(&bracing->lists[brace].elements, cloth, kind);
        elements_measure(&xpbd->weave.threads[WARP].elements, cloth, kind);
        elements_measure(&xpbd->weave.threads[WEFT].elements, cloth, kind);
        elements_measure(&xpbd->weave.cells, cloth, kind);
        if (bracing->moduli[STRUTS] == 0)
            elements_measure(&xpbd->weave.triangles, cloth, kind);
        elements_measure(&xpbd->hinges.elements, cloth, kind);
    }
}

static bool xpbd_begin_step(void *state, struct cloth *cloth, const struct step_plan *plan) {
    struct xpbd *xpbd = state;
    struct weave *weave = &xpbd->weave;
    const struct fabric *fabric = &cloth->fabric;
    const double shear_seconds = plan->leeway * weave->shear_seconds * sqrt(fabric->density / fabric->shear);
    const double shear_sweeps = elements_slot_count(&weave->cells) ? ceil(plan->seconds / shear_seconds) : 0;
    xpbd->shear_sweeps = shear_sweeps <= plan->rounds
                             ? plan->rounds
                             : even_parts(plan->substeps, (uint32_t)fmin(shear_sweeps, plan->substeps));
    xpbd->shearing = xpbd->shear_sweeps == plan->substeps ? WITH_SUBSTEPS
                     : xpbd->shear_sweeps == plan->rounds ? WITH_ROUNDS
                                                          : APART;
    xpbd->shear_sweeps_begun = xpbd->substeps_begun = 0;
    struct strips *strips = &xpbd->mover.strips;
    if (!bracing_plan(&xpbd->bracing, weave, cloth, strips, plan->seconds / plan->substeps))
        return false;
    if (strips->width)
        strips->has_base = false;
    else
        measure_lists(xpbd, cloth);
    return true;
}

static void sweep_cells(const struct xpbd *xpbd, const struct cloth *cloth, struct sweep sweep,
                        enum colour_kind kind) {
    const struct modulus shear =
        modulus_over(cloth->fabric.shear, cloth->fabric.damping, sweep, xpbd->weave_primed);
    EACH_COLOUR (pass, &xpbd->weave.cells, kind)
        DEVICE_RUN_TILES(cloth->device, shear_cells, pass.tiles, 4, sweep, pass.table, pass.blocks, shear);
}

static void sweep_hinges(const struct xpbd *xpbd, const struct cloth *cloth, struct sweep sweep,
                         enum colour_kind kind) {
    const double damping = fmax(cloth->fabric.damping, LEAST_HINGE_DAMPING / sweep.per_second);
    const struct modulus bend = modulus_over(cloth->fabric.bend, damping, sweep, xpbd->hinges_primed);
    EACH_COLOUR (pass, &xpbd->hinges.elements, kind)
        DEVICE_RUN_TILES(cloth->device, bend_hinges, pass.tiles, 7, sweep, pass.table, pass.blocks,
                         xpbd->hinges.elements.blocks, bend);
}

static struct modulus stretch_over(const struct xpbd *xpbd, const struct fabric *fabric, int way,
                                   struct sweep sweep) {
    return modulus_over(fabric->stretch[way], fabric->damping, sweep, xpbd->weave_primed);
}

static void tune(struct xpbd *xpbd, const struct cloth *cloth, struct sweep sweep) {
    for (int way = WARP; way <= WEFT; way++)
        threads_tune(&xpbd->weave.threads[way], cloth, sweep, stretch_over(xpbd, &cloth->fabric, way, sweep));
    bracing_tune(&xpbd->bracing, cloth, sweep);
}

static void sweep_stretch(const struct xpbd *xpbd, const struct cloth *cloth, struct sweep sweep,
                          enum colour_kind kind) {
    const struct fabric *fabric = &cloth->fabric;
    const struct modulus shear = modulus_over(fabric->shear, fabric->damping, sweep, xpbd->weave_primed);
    bracing_sweep(&xpbd->bracing, STRUT_CORDS, cloth, sweep, kind);
    bracing_sweep(&xpbd->bracing, STRUTS, cloth, sweep, kind);
    if (xpbd->bracing.moduli[STRUTS] == 0)
        EACH_COLOUR (pass, &xpbd->weave.triangles, kind)
            DEVICE_RUN_TILES(cloth->device, stretch_triangles, pass.tiles, 7, sweep, pass.table, pass.blocks,
                             stretch_over(xpbd, fabric, WARP, sweep), stretch_over(xpbd, fabric, WEFT, sweep),
                             shear);
    for (int way = WARP; way <= WEFT; way++)
        threads_sweep(&xpbd->weave.threads[way], cloth, sweep, kind);
}

// Solves soft constraints on where the nodes would be in `seconds`, and steers the nodes there.
static void steer(struct xpbd *xpbd, struct cloth *cloth, enum steady source, float seconds) {
    const struct sweep ahead = mover_look_ahead(&xpbd->mover, cloth, seconds);
    elements_weigh(&xpbd->hinges.elements, cloth, ahead);
    elements_weigh(&xpbd->weave.cells, cloth, ahead);
    elements_weigh(&xpbd->weave.triangles, cloth, ahead);
    for (enum colour_kind kind = INNER_COLOURS; kind <= SEAM_COLOURS; kind++) {
        if (source == FROM_ROUNDS)
            sweep_hinges(xpbd, cloth, ahead, kind);
        if (source == FROM_SHEAR || xpbd->shearing == WITH_ROUNDS)
            sweep_cells(xpbd, cloth, ahead, kind);
    }
    mover_steer(&xpbd->mover, cloth, source, seconds);
}

static void xpbd_begin_round(void *state, struct cloth *cloth, float seconds) {
    struct xpbd *xpbd = state;
    steer(xpbd, cloth, FROM_ROUNDS, seconds);
    xpbd->hinges_primed = true;
}

static void shear_if_due(struct xpbd *xpbd, struct cloth *cloth, float substep_seconds) {
    const uint32_t first = xpbd->shear_sweeps_begun * cloth->substeps / xpbd->shear_sweeps;
    if (xpbd->substeps_begun == first) {
        const uint32_t end = ++xpbd->shear_sweeps_begun * cloth->substeps / xpbd->shear_sweeps;
        steer(xpbd, cloth, FROM_SHEAR, (float)(end - first) * substep_seconds);
    }
}

static void xpbd_substep(void *state, struct cloth *cloth, const struct step_plan *plan) {
    struct xpbd *xpbd = state;
    const float seconds = (float)(plan->seconds / plan->substeps);
    if (xpbd->shearing == APART)
        shear_if_due(xpbd, cloth, seconds);
    const struct sweep sweep =
        mover_predict(&xpbd->mover, cloth, point_of(plan->scene->gravity), xpbd->shearing == APART, seconds);
    const bool begins_round = xpbd->substeps_begun == cloth_round_start(cloth, cloth->rounds_begun - 1);
    tune(xpbd, cloth, sweep);
    bracing_tether(&xpbd->bracing, cloth, sweep);
    for (enum colour_kind kind = INNER_COLOURS; kind <= SEAM_COLOURS; kind++)
        for (enum brace cords = WARP_CORDS; cords <= WEFT_CORDS; cords++)
            bracing_sweep(&xpbd->bracing, cords, cloth, sweep, kind);
    for (enum colour_kind kind = INNER_COLOURS; kind <= SEAM_COLOURS; kind++) {
        if (xpbd->shearing == WITH_SUBSTEPS)
            sweep_cells(xpbd, cloth, sweep, kind);
        sweep_stretch(xpbd, cloth, sweep, kind);
        bracing_limit(&xpbd->bracing, cloth, sweep, kind, begins_round);
    }
    xpbd->substeps_begun++;
    xpbd->weave_primed = cloth->fabric.damping > 0;
}

static bool xpbd_hand_back(void *state, struct cloth *cloth, bool with_velocity) {
    struct strips *strips = &((struct xpbd *)state)->mover.strips;
    strips_lower(strips, cloth, with_velocity);
    return strips->width > 0;
}

static bool xpbd_archive(void *state, const struct cloth *cloth, struct archive *archive,
                         struct error *error) {
    struct xpbd *xpbd = state;
    const struct weave *weave = &xpbd->weave;
    const struct elements *hinges = &xpbd->hinges.elements;
    const size_t triangles = cloth->sheet.mesh.triangle_count,
                 memory = offsetof(struct triangle_block, memory);
    const struct element_numbers all[] = {
        {"warp_thread_strains", &weave->threads[WARP].elements, 3 * triangles,
         offsetof(struct thread_block, memory)},
        {"weft_thread_strains", &weave->threads[WEFT].elements, 3 * triangles,
         offsetof(struct thread_block, memory)},
        {"cell_shears", &weave->cells, triangles, offsetof(struct cell_block, memory)},
        {"triangle_shears", &weave->triangles, triangles, memory},
        {"triangle_warp_strains", &weave->triangles, triangles, memory + sizeof(float_row)},
        {"triangle_weft_strains", &weave->triangles, triangles, memory + 2 * sizeof(float_row)},
        {"hinge_angles", hinges, 3 * triangles, offsetof(struct hinge_block, memory)},
        {"hinge_torques", hinges, 3 * triangles, offsetof(struct hinge_block, torque)},
    };
    for (size_t k = 0; k < sizeof all / sizeof *all; k++)
        if (!elements_archive(&all[k], cloth->device, archive, error))
            return false;
    if (!mover_archive(&xpbd->mover, cloth, archive, error))
        return false;
    uint32_t primed[2] = {xpbd->weave_primed, xpbd->hinges_primed};
    const bool copied = ARCHIVE_COPY(archive, "dashpots_primed", primed, 2);
    xpbd->weave_primed = primed[0] != 0;
    xpbd->hinges_primed = primed[1] != 0;
    return copied;
}

const struct cloth_method xpbd_method = {
    .create = xpbd_create,
    .destroy = xpbd_destroy,
    .time_scales = xpbd_time_scales,
    .begin_step = xpbd_begin_step,
    .begin_round = xpbd_begin_round,
    .substep = xpbd_substep,
    .hand_back = xpbd_hand_back,
    .archive = xpbd_archive,
};
