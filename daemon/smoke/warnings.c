#include "daemon/smoke/warnings.h"

#include <inttypes.h>

enum { IDLE_EMITTERS_NAMED = 4 };

static void warn_of_steps(const struct air *air, struct report *report) {
    static const char *const capped[CAP_COUNT] = {
        [CAP_PRESSURE] = "the pressure solve stopped at its cap on iterations, short of its tolerance",
        [CAP_VISCOSITY] = "viscosity was capped, so the air flowed more freely than it should",
        [CAP_DIFFUSION] = "diffusion was capped, so the smoke spread more slowly than it should",
        [CAP_TRANSPORT] = "transport reached its cap on substeps, so the smoke fell behind the air"};
    for (int cap = 0; cap < CAP_COUNT; cap++)
        if (air->capped_steps[cap] > 0)
            report_warning(report, "smoke: in %" PRIu64 " of %" PRIu64 " steps, %s", air->capped_steps[cap],
                           air->steps, capped[cap]);
    if (air->abandoning_steps > 0)
        report_warning(report,
                       "smoke: in %" PRIu64 " of %" PRIu64 " steps, a closed space shut or moved clear of "
                       "itself, and left its smoke behind; spread such a move over more steps",
                       air->abandoning_steps, air->steps);
}

static void warn_of_face(const struct smoke_def *def, int axis, int side, struct report *report) {
    const struct boundary_def *face = &def->boundary[axis][side];
    const bool slides = face->velocity[(axis + 1) % 3] != 0 || face->velocity[(axis + 2) % 3] != 0;
    const char *reason = NULL;
    if (!slides && face->velocity[axis] == 0)
        return;
    if (face->type == BOUNDARY_FREE_SLIP || face->type == BOUNDARY_PERIODIC)
        reason = "unless the type is no_slip, inflow or outflow";
    else if (face->type == BOUNDARY_NO_SLIP && !slides)
        reason = "across a no_slip wall; an inflow lets air through";
    else if (face->type == BOUNDARY_NO_SLIP && def->viscosity == 0)
        reason = "on a no_slip wall while smoke.viscosity is 0";
    if (reason)
        report_warning(report, "smoke.boundary.%c_%s.velocity: does nothing %s", "xyz"[axis],
                       side ? "max" : "min", reason);
}

static void warn_of_emitters(const struct emitters *emitters, struct report *report) {
    uint32_t idle = 0;
    for (uint32_t k = 0; k < emitters->placed.count; k++) {
        const struct emitter_cells *placed = &emitters->placed.items[k];
        if (placed->runs.count == 0 && idle++ < IDLE_EMITTERS_NAMED)
            report_warning(report, "emitters.%s: did nothing in the last step, since %s", placed->name,
                           placed->is_outside ? "it is outside the smoke's grid"
                                              : "it reaches no cell of air; is it buried in a collider?");
    }
    if (idle > IDLE_EMITTERS_NAMED)
        report_warning(report, "emitters: %u more did nothing in the last step", idle - IDLE_EMITTERS_NAMED);
}

void smoke_warn(const struct smoke *smoke, struct report *report) {
    warn_of_steps(&smoke->air, report);
    for (int face = 0; face < 6; face++)
        warn_of_face(&smoke->air.def, face / 2, face % 2, report);
    warn_of_emitters(&smoke->emitters, report);
}
