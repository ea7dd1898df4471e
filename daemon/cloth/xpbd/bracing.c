#include "daemon/cloth/xpbd/bracing.h"

#include "daemon/cloth/xpbd/cords.h"

#define CORDED_SHARE 0.8 // of the fabric's modulus: cords come in when the threads reach less
#define RIGID_SHARE 0.02 // and struts when the triangles reach less, in stretch and in shear

static const uint32_t thread_cord_lengths[] = {36, 12, 4, 0};
static const uint32_t strut_cord_lengths[] = {8, 3, 0};

// The modulus at which the sweep uses up all of an element's compliance. `seconds` is its time scale.
static double reached(const struct cloth *cloth, double seconds, double share, double substep_seconds) {
    return cloth->fabric.density * seconds * seconds / (share * substep_seconds * substep_seconds);
}

static bool is_made(const struct elements *list) {
    return list->blocks != NULL;
}

bool bracing_plan(struct bracing *bracing, const struct weave *weave, const struct cloth *cloth,
                  double substep_seconds) {
    const struct fabric *fabric = &cloth->fabric;
    struct elements *lists = bracing->lists;
    bool is_rigid = colours_slot_count(&weave->triangles.colours) > 0 &&
                    reached(cloth, weave->shear_seconds, SHARE_OF_TRIANGLES, substep_seconds) <
                        RIGID_SHARE * fabric->shear;
    for (int way = WARP; way <= WEFT; way++) {
        const double by_threads =
            reached(cloth, weave->stretch_seconds[way], SHARE_OF_THREADS, substep_seconds);
        const bool has_cords = colours_slot_count(&weave->threads[way].colours) > 0 &&
                               by_threads < CORDED_SHARE * fabric->stretch[way];
        bracing->moduli[way] = has_cords ? fabric->stretch[way] - by_threads : 0;
        is_rigid = is_rigid && reached(cloth, weave->stretch_seconds[way], SHARE_OF_TRIANGLES,
                                       substep_seconds) < RIGID_SHARE * fabric->stretch[way];
        if (has_cords && !is_made(&lists[way]) &&
            !cords_create(&lists[way], &weave->threads[way], thread_cord_lengths, cloth))
            return false;
    }
    // Three links cross each node's share of the fabric, and struts and their cords take half each.
    const double least = fmin(fmin(fabric->stretch[WARP], fabric->stretch[WEFT]), 2 * fabric->shear);
    bracing->moduli[STRUTS] = bracing->moduli[STRUT_CORDS] = is_rigid ? least / 2 : 0;
    return !is_rigid || is_made(&lists[STRUT_CORDS]) ||
           (struts_create(&lists[STRUTS], &weave->triangles, cloth) &&
            cords_create(&lists[STRUT_CORDS], &lists[STRUTS], strut_cord_lengths, cloth));
}

void bracing_release(struct bracing *bracing, struct device *device) {
    for (int brace = 0; brace < BRACE_KINDS; brace++)
        elements_release(&bracing->lists[brace], device);
}
