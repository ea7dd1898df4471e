#include "daemon/cloth/xpbd/bracing.h"

#include "daemon/cloth/xpbd/cords.h"

#define CORDED_SHARE 0.8 // of the fabric's modulus: cords come in when the threads reach less
#define RIGID_SHARE 0.02 // and limits when they reach less; struts when triangles do, in stretch and in shear

static const uint32_t thread_cord_lengths[] = {36, 12, 4, 0};
static const uint32_t grid_cord_lengths[] = {36, 12, 4, 2, 0}; // in strips, where they cost far less
static const uint32_t strut_cord_lengths[] = {6, 0};

// The modulus at which the sweep uses up all of an element's compliance. `seconds` is its time scale.
static double reached(const struct cloth *cloth, double seconds, double share, double substep_seconds) {
    return cloth->fabric.density * seconds * seconds / (share * substep_seconds * substep_seconds);
}

static bool is_made(const struct threads *list) {
    return list->elements.blocks != NULL;
}

static bool limit(struct bracing *bracing, struct threads *threads, const struct cloth *cloth) {
    bracing->limited[bracing->limited_count++] = threads;
    return threads_allow_limits(threads, cloth->device);
}

static bool plan_cords(struct bracing *bracing, struct weave *weave, int way, const struct cloth *cloth,
                       const struct strips *strips, double substep_seconds) {
    const double wanted = cloth->fabric.stretch[way],
                 by_threads = reached(cloth, weave->stretch_seconds[way], SHARE_OF_THREADS, substep_seconds);
    const struct elements *links = &weave->threads[way].elements;
    struct elements *cords = &bracing->lists[way].elements;
    const bool has_cords = elements_slot_count(links) > 0 && by_threads < CORDED_SHARE * wanted;
    bracing->moduli[way] = has_cords ? wanted - by_threads : 0;
    if (!has_cords)
        return true;
    return (is_made(&bracing->lists[way]) ||
            (strips->width ? grid_cords_create(cords, way == WARP, grid_cord_lengths, cloth, strips)
                           : cords_create(cords, links, thread_cord_lengths, cloth))) &&
           (by_threads >= RIGID_SHARE * wanted || limit(bracing, &weave->threads[way], cloth));
}

static bool plan_struts(struct bracing *bracing, const struct weave *weave, const struct cloth *cloth,
                        double substep_seconds) {
    const struct fabric *fabric = &cloth->fabric;
    struct threads *struts = &bracing->lists[STRUTS], *cords = &bracing->lists[STRUT_CORDS];
    bool is_rigid = elements_slot_count(&weave->triangles) > 0 &&
                    reached(cloth, weave->shear_seconds, SHARE_OF_TRIANGLES, substep_seconds) <
                        RIGID_SHARE * fabric->shear;
    for (int way = WARP; way <= WEFT; way++)
        is_rigid = is_rigid && reached(cloth, weave->stretch_seconds[way], SHARE_OF_TRIANGLES,
                                       substep_seconds) < RIGID_SHARE * fabric->stretch[way];
    // Three links cross each node's share of the fabric, and struts and their cords take half each.
    const double least = fmin(fmin(fabric->stretch[WARP], fabric->stretch[WEFT]), 2 * fabric->shear);
    bracing->moduli[STRUTS] = bracing->moduli[STRUT_CORDS] = is_rigid ? least / 2 : 0;
    if (!is_rigid)
        return true;
    return (is_made(cords) ||
            (struts_create(&struts->elements, &weave->triangles, cloth) &&
             cords_create(&cords->elements, &struts->elements, strut_cord_lengths, cloth))) &&
           limit(bracing, struts, cloth);
}

bool bracing_plan(struct bracing *bracing, struct weave *weave, const struct cloth *cloth,
                  const struct strips *strips, double substep_seconds) {
    bracing->limited_count = 0;
    return plan_cords(bracing, weave, WARP, cloth, strips, substep_seconds) &&
           plan_cords(bracing, weave, WEFT, cloth, strips, substep_seconds) &&
           (strips->width || plan_struts(bracing, weave, cloth, substep_seconds));
}

void bracing_release(struct bracing *bracing, struct device *device) {
    for (int brace = 0; brace < BRACE_KINDS; brace++)
        threads_release(&bracing->lists[brace], device);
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
        threads_sweep(&bracing->lists[brace], cloth, sweep, kind, brace != STRUTS);
}

void bracing_limit(const struct bracing *bracing, const struct cloth *cloth, struct sweep sweep,
                   enum colour_kind kind, bool searches) {
    for (uint32_t k = 0; k < bracing->limited_count; k++)
        threads_limit(bracing->limited[k], cloth, sweep, kind, searches);
}
