#include "daemon/smoke/warnings.h"

#include <stdio.h>

enum { IDLE_EMITTERS_NAMED = 4 };

struct trouble_kind {
    const char *key, *text;
};

static const struct trouble_kind caps[CAP_COUNT] = {
    [CAP_PRESSURE] = {"smoke.pressure",
                      "smoke: the pressure solve stopped at its cap on iterations, short of its tolerance"},
    [CAP_VISCOSITY] = {"smoke.viscosity",
                       "smoke: viscosity was capped, so the air flowed more freely than it should"},
    [CAP_DIFFUSION] = {"smoke.diffusion",
                       "smoke: diffusion was capped, so the smoke spread more slowly than it should"},
    [CAP_TRANSPORT] = {"smoke.transport",
                       "smoke: transport reached its cap on substeps, so the smoke fell behind the air"},
    [CAP_SUBSTEPS] = {"smoke.substeps",
                      "smoke: the air was too fast for its substeps, so jets fell short; raise the rate"}};

static const struct trouble_kind abandonment = {
    "smoke.abandoned", "smoke: a closed space shut altogether, and left its smoke behind"};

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

void smoke_warn(const struct smoke *smoke, struct report *report) {
    for (int face = 0; face < 6; face++)
        warn_of_face(&smoke->air.def, face / 2, face % 2, report);
}

static void note_caps(const struct air *air, struct troubles *troubles) {
    for (int cap = 0; cap < CAP_COUNT; cap++)
        if (air->is_capped[cap])
            troubles_note(troubles, caps[cap].key, "%s", caps[cap].text);
}

static void note_idle_emitters(const struct trails *trails, struct troubles *troubles) {
    uint32_t idle = 0;
    for (uint32_t k = 0; k < trails->placed.count; k++) {
        const struct trail *placed = &trails->placed.items[k];
        if (placed->parts[TRAIL_HELD].count > 0 || idle++ >= IDLE_EMITTERS_NAMED)
            continue;
        char key[TROUBLE_KEY_SIZE];
        snprintf(key, sizeof key, "emitters.%s", placed->name);
        troubles_note(troubles, key, "%s: did nothing, since %s", key,
                      placed->is_outside ? "it is outside the smoke's grid"
                                         : "it reaches no cell of air; is it buried in a collider?");
    }
    if (idle > IDLE_EMITTERS_NAMED)
        troubles_note(troubles, "emitters", "emitters: %u more did nothing", idle - IDLE_EMITTERS_NAMED);
}

void smoke_list_troubles(const struct smoke *smoke, struct troubles *troubles) {
    note_caps(&smoke->air, troubles);
    if (smoke->obstacles.redistribution.has_abandoned_smoke)
        troubles_note(troubles, abandonment.key, "%s", abandonment.text);
    note_idle_emitters(&smoke->trails, troubles);
}

static bool adopt_counts(struct archive *archive, const char *name, const struct trouble_kind *kinds,
                         size_t count, struct troubles *troubles) {
    if (!archive_has(archive, name))
        return true;
    const uint64_t *steps = archive_get(archive, name, ARCHIVE_U64, count);
    for (size_t k = 0; steps && k < count; k++)
        troubles_adopt(troubles, kinds[k].key, kinds[k].text, steps[k]);
    return steps != NULL;
}

bool smoke_load_troubles(struct archive *archive, struct troubles *troubles) {
    archive_enter(archive, "smoke");
    return adopt_counts(archive, "capped_steps", caps, CAP_TRANSPORT + 1, troubles) &&
           adopt_counts(archive, "abandoning_steps", &abandonment, 1, troubles);
}
