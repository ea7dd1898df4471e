#include "daemon/cloth/xpbd/bracing.h"

#include "daemon/cloth/xpbd/cords.h"

// Each comes in when a sweep reaches less than this share of the fabric's modulus.
#define CORDED_SHARE 0.8
#define LIMITED_SHARE 0.1
#define SHORT_CORDED_SHARE 0.02
#define STRUTTED_SHARE 0.02 // in a triangle's stretch and shear alike; struts are always limited

static const uint32_t thread_cord_lengths[] = {36, 12, 4, 0};
// In strips, where they cost little. The shortest would unsettle cords that can reach their share.
static const uint32_t short_grid_cord_lengths[] = {36, 12, 4, 2, 0};
static const uint32_t strut_cord_lengths[] = {6, 0};

// What a step is planned from.
struct outlook {
    const struct cloth *cloth;
    const struct strips *strips;
    struct weave *weave;
    double substep_seconds;
};

// The modulus at which the sweep uses up all of an element's compliance. `seconds` is its time scale.
static double reached(const struct outlook *outlook, double seconds, double share) {
    return outlook->cloth->fabric.density * seconds * seconds /
           (share * outlook->substep_seconds * outlook->substep_seconds);
}

static bool is_made(const struct threads *list) {
    return list->elements.blocks != NULL;
}

static bool limit(struct bracing *bracing, struct threads *threads, const struct cloth *cloth) {
    bracing->limited[bracing->limited_count++] = threads;
    return threads_begin_limits(threads, cloth->device);
}

// `shortfall` is how many times too soft the threads are by themselves. The cords follow it by octaves.
static bool make_grid_cords(struct bracing *bracing, const struct outlook *outlook, int way,
                            double shortfall) {
    struct threads *cords = &bracing->lists[way];
    const uint32_t octave = 1u << (int)fmin(log2(shortfall), 20);
    if (is_made(cords) && octave == bracing->shortfalls[way])
        return true;
    threads_release(cords, outlook->cloth->device);
    bracing->shortfalls[way] = octave;
    const uint32_t *lengths = octave * SHORT_CORDED_SHARE > 1 ? short_grid_cord_lengths : thread_cord_lengths;
    return way == WARP ? row_cords_create(&cords->elements, lengths, octave, outlook->cloth, outlook->strips)
                       : column_cords_create(&cords->elements, lengths, outlook->cloth, outlook->strips);
}

static bool make_cords(struct bracing *bracing, const struct outlook *outlook, int way, double shortfall) {
    struct threads *cords = &bracing->lists[way];
    const bool made =
        outlook->strips->width
            ? make_grid_cords(bracing, outlook, way, shortfall)
            : is_made(cords) || cords_create(&cords->elements, &outlook->weave->threads[way].elements,
                                             thread_cord_lengths, outlook->cloth);
    cords->goes_slack = true;
    return made;
}

static bool plan_cords(struct bracing *bracing, const struct outlook *outlook, int way) {
    struct threads *threads = &outlook->weave->threads[way];
    const double wanted = outlook->cloth->fabric.stretch[way],
                 by_threads = reached(outlook, outlook->weave->stretch_seconds[way], SHARE_OF_THREADS);
    bracing->moduli[way] = 0;
    if (elements_slot_count(&threads->elements) == 0 || by_threads >= CORDED_SHARE * wanted)
        return true;
    bracing->moduli[way] = wanted - by_threads;
    if (!make_cords(bracing, outlook, way, wanted / by_threads))
        return false;
    return by_threads >= LIMITED_SHARE * wanted || limit(bracing, threads, outlook->cloth);
}

static bool are_triangles_rigid(const struct outlook *outlook) {
    const struct weave *weave = outlook->weave;
    const struct fabric *fabric = &outlook->cloth->fabric;
    bool rigid = !outlook->strips->width && elements_slot_count(&weave->triangles) > 0 &&
                 reached(outlook, weave->shear_seconds, SHARE_OF_TRIANGLES) < STRUTTED_SHARE * fabric->shear;
    for (int way = WARP; way <= WEFT; way++)
        rigid = rigid && reached(outlook, weave->stretch_seconds[way], SHARE_OF_TRIANGLES) <
                             STRUTTED_SHARE * fabric->stretch[way];
    return rigid;
}

static double least_stretch(const struct fabric *fabric) {
    return fmin(fabric->stretch[WARP], fabric->stretch[WEFT]);
}

static bool plan_struts(struct bracing *bracing, const struct outlook *outlook) {
    const struct cloth *cloth = outlook->cloth;
    struct threads *struts = &bracing->lists[STRUTS], *cords = &bracing->lists[STRUT_CORDS];
    bracing->moduli[STRUTS] = bracing->moduli[STRUT_CORDS] = 0;
    if (!are_triangles_rigid(outlook))
        return true;
    // Three links cross each node's share of the fabric, and struts and their cords take half each.
    bracing->moduli[STRUTS] = bracing->moduli[STRUT_CORDS] =
        fmin(least_stretch(&cloth->fabric), 2 * cloth->fabric.shear) / 2;
    cords->goes_slack = true;
    if (!is_made(cords) && !(struts_create(&struts->elements, &outlook->weave->triangles, cloth) &&
                             cords_create(&cords->elements, &struts->elements, strut_cord_lengths, cloth)))
        return false;
    return limit(bracing, struts, cloth);
}

// Where the warp and the weft are both limited. Struts spread a load too well to need them.
static bool plan_tethers(struct bracing *bracing, const struct outlook *outlook) {
    const struct cloth *cloth = outlook->cloth;
    const uint64_t weighing = bracing->limited_count == 2 && cloth->held.count > 0 ? cloth->weighings : 0;
    if (weighing == bracing->tethered_weighing)
        return true;
    tethers_release(&bracing->tethers, cloth->device);
    bracing->tethered_weighing = weighing;
    return weighing == 0 || tethers_create(&bracing->tethers, cloth, outlook->strips, outlook->weave);
}

bool bracing_plan(struct bracing *bracing, struct weave *weave, const struct cloth *cloth,
                  const struct strips *strips, double substep_seconds) {
    const struct outlook outlook = {cloth, strips, weave, substep_seconds};
    bracing->limited_count = 0;
    return plan_cords(bracing, &outlook, WARP) && plan_cords(bracing, &outlook, WEFT) &&
           plan_tethers(bracing, &outlook) && plan_struts(bracing, &outlook);
}

void bracing_release(struct bracing *bracing, struct device *device) {
    for (int brace = 0; brace < BRACE_KINDS; brace++)
        threads_release(&bracing->lists[brace], device);
    tethers_release(&bracing->tethers, device);
}

void bracing_tune(struct bracing *bracing, const struct cloth *cloth, struct sweep sweep) {
    for (int brace = 0; brace < BRACE_KINDS; brace++)
        if (bracing->moduli[brace] > 0)
            threads_tune(&bracing->lists[brace], cloth, sweep,
                         modulus_over(bracing->moduli[brace], 0, sweep, true));
}

void bracing_sweep(const struct bracing *bracing, enum brace brace, const struct cloth *cloth,
                   struct sweep sweep, enum colour_kind kind) {
    if (bracing->moduli[brace] > 0)
        threads_sweep(&bracing->lists[brace], cloth, sweep, kind);
}

void bracing_limit(const struct bracing *bracing, const struct cloth *cloth, struct sweep sweep,
                   enum colour_kind kind, bool begins_round) {
    for (uint32_t k = 0; k < bracing->limited_count; k++)
        threads_limit(bracing->limited[k], cloth, sweep, kind, begins_round);
}

void bracing_tether(const struct bracing *bracing, const struct cloth *cloth, struct sweep sweep) {
    tethers_sweep(&bracing->tethers, cloth, sweep,
                  modulus_over(least_stretch(&cloth->fabric), 0, sweep, true));
}
