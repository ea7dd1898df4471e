#include "daemon/cloth/warnings.h"

#include "daemon/cloth/cut/cut.h"

#include "daemon/cloth/method.h"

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
    report->figure(report, "cloths", cloth->name, "nodes", cloth->sheet.mesh.node_count);
    report->figure(report, "cloths", cloth->name, "substeps", cloth->substeps);
    if (cloth->substeps_are_auto && cloth->substeps < cloth->needed_substeps)
        report_warning(report,
                       "cloths.%s.substeps: auto stops at %u, so the fabric is softer than given; its full "
                       "stiffness takes %.0f",
                       cloth->name, cloth->substeps, cloth->needed_substeps);
    if (cloth->method->report)
        cloth->method->report(cloth->method_state, cloth, report);
    if (cloth->leeway > 1 && cloth->method == &xpbd_method)
        report_warning(report,
                       "cloths.%s.substeps: with so few, the fabric is softer than given, in bending too; "
                       "its full stiffness takes %.0f",
                       cloth->name, cloth->needed_substeps);
    if (cloth->is_cut_to_limit)
        report_warning(
            report, "cloths.%s: cuts and tears have reached its limit of %u vertices, so it parts no further",
            cloth->name, cutting_vertex_limit(cloth->sheet.given_vertices));
    report_repairs("cloths", cloth->name, &cloth->sheet.mesh.repairs, report);
}

void cast_report(const struct cast *cast, const struct contact_tally *tally, struct report *report) {
    if (tally->reached_cap)
        report_warning(report, "contacts: too many to find or keep, so cloth may pass through cloth; is it "
                               "crushed, yanked without teleport, or far thicker than its mesh is fine?");
    if (tally->unresolved > 0)
        report_warning(report, "contacts: cloth was forced through a surface in %u places",
                       tally->unresolved);
    for (uint32_t k = 0; k < cast->cloth_count; k++)
        report_cloth(cast->cloths[k], report);
    for (uint32_t k = 0; k < cast->obstacle_count; k++)
        if (cast->obstacles[k]->shape.kind == SHAPE_MESH)
            report_repairs("colliders", cast->obstacles[k]->name, &cast->obstacles[k]->hull.mesh.repairs,
                           report);
    if (cast->cloth_count > 0) {
        report->figure(report, "contact", NULL, "contacts", tally->most_contacts);
        report->figure(report, "contact", NULL, "searches", tally->searches);
        report->figure(report, "contact", NULL, "crossings_undone", tally->undone);
    }
}
