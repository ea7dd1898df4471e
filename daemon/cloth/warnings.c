#include "daemon/cloth/warnings.h"

#include "daemon/cloth/constraints/xpbd.h"
#include "daemon/cloth/sleep.h"

#define TINY_SPACING 2e-4f
#define FAR_TOO_FEW 0.25 // of the substeps that a fabric needs

static void report_repairs(const char *section, const char *name, const struct mesh_repairs *repairs,
                           struct report *report) {
    const struct {
        uint32_t count;
        const char *what;
    } lines[] = {
        {repairs->welded_vertices, "duplicate vertices welded"},
        {repairs->degenerate_faces, "degenerate faces dropped"},
        {repairs->doubled_faces, "doubled faces dropped"},
        {repairs->flipped_faces, "faces flipped to match their neighbours' winding"},
        {repairs->branching_edges, "non-manifold edges, which hinge their faces in pairs"},
        {repairs->loose_vertices, "vertices left in no face"},
    };
    for (size_t k = 0; k < sizeof lines / sizeof *lines; k++)
        if (lines[k].count > 0)
            report_warning(report, "%s.%s.mesh: %u %s", section, name, lines[k].count, lines[k].what);
}

static void report_cloth(const struct cloth *cloth, struct report *report) {
    report->figure(report, "cloths", cloth->name, "nodes", cloth->rest.mesh.node_count);
    report->figure(report, "cloths", cloth->name, "pieces", cloth->rest.piece_count);
    report->figure(report, "cloths", cloth->name, "substeps", cloth->schedule.substeps);
    report->figure(report, "cloths", cloth->name, "asleep", cloth_is_asleep(cloth));
    if (cloth->schedule.substeps_are_auto && cloth->schedule.substeps < cloth->schedule.needed_substeps)
        report_warning(report,
                       "cloths.%s.substeps: auto stops at %u, so the fabric is softer than given; its full "
                       "stiffness takes %.0f%s",
                       cloth->name, cloth->schedule.substeps, cloth->schedule.needed_substeps,
                       cloth->rest.spacing < TINY_SPACING
                           ? "; its nodes are under 0.2 mm apart, so is its scale right?"
                           : "");
    if (cloth->method->report)
        cloth->method->report(cloth->method_state, cloth, report);
    if (!cloth->schedule.substeps_are_auto && cloth->method == &xpbd_method &&
        cloth->schedule.substeps < FAR_TOO_FEW * cloth->schedule.needed_substeps)
        report_warning(report,
                       "cloths.%s.substeps: with so few, the fabric is softer than given; its full "
                       "stiffness takes %.0f",
                       cloth->name, cloth->schedule.needed_substeps);
    if (cloth->cuts.is_cut_to_limit)
        report_warning(
            report, "cloths.%s: cuts and tears have reached its limit of %u vertices, so it parts no further",
            cloth->name, cutting_vertex_limit(cloth->rest.given_vertices));
    report_repairs("cloths", cloth->name, &cloth->rest.mesh.repairs, report);
}

void system_report(const struct particle_system *system, const struct contact_figures *figures,
                   struct report *report) {
    uint32_t contacts = 0, crossings = 0;
    for (uint32_t k = 0; k < system->cloth_count; k++) {
        report_cloth(system->cloths[k], report);
        contacts += system->cloths[k]->contact.contacts;
        crossings += system->cloths[k]->contact.crossings;
    }
    for (uint32_t k = 0; k < system->collider_count; k++)
        report_repairs("colliders", system->colliders[k]->name, &system->colliders[k]->surface.mesh.repairs,
                       report);
    for (uint32_t k = 0; k < system->seam_count; k++) {
        const struct seam *seam = system->seams[k];
        report->figure(report, seam->is_own ? "cloths" : "seams", seam->name, "open_stitches",
                       seam->open_count);
        report->figure(report, seam->is_own ? "cloths" : "seams", seam->name, "ripped_stitches",
                       seam->ripped_count);
        if (seam->is_own && !seam_is_sewing(seam) && seam->open_count > 0)
            report_warning(report,
                           "cloths.%s.stitches: %u of %u are still open after sewing; is the garment too "
                           "small for the body, or does a pin or a collider hold them apart?",
                           seam->name, seam->open_count, seam->count);
    }
    if (system->cloth_count > 0) {
        report->figure(report, "contact", NULL, "contacts", contacts);
        report->figure(report, "contact", NULL, "crossings", crossings);
        report->figure(report, "contact", NULL, "crossings_undone", figures->crossings_undone);
        report->figure(report, "contact", NULL, "searches", figures->searches);
    }
}

void system_list_troubles(const struct particle_system *system, const struct contact_figures *figures,
                          struct troubles *troubles) {
    if (figures->overflowed)
        troubles_note(troubles, "contact.overflow",
                      "contacts: too many to find or keep, so cloth may pass through cloth; is it crushed, "
                      "yanked without teleport, or far thicker than its mesh is fine?");
    if (figures->bodies_overflowed)
        troubles_note(troubles, "bodies.overflow",
                      "colliders: bodies had more than %d contacts with colliders, so some may pass through",
                      MAX_RIGID_CONTACTS);
    for (uint32_t k = 0; k < system->cloth_count; k++)
        if (system->cloths[k]->cuts.has_lacked_memory)
            troubles_note(
                troubles, "cutting.memory",
                "cloths.%s: a cut or tear was not made, since there is no memory for it to grow further",
                system->cloths[k]->name);
    for (uint32_t k = 0; k < system->cloth_count; k++)
        if (system->cloths[k]->contact.crossings > 0)
            troubles_note(troubles, "contact.crossings",
                          "contacts: cloth \"%s\" %swas crossed, with %u edges through faces; "
                          "it comes apart once it has room",
                          system->cloths[k]->name, system->cloth_count > 1 ? "or one near it " : "",
                          system->cloths[k]->contact.crossings);
}
