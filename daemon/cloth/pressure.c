#include "daemon/cloth/pressure.h"

#include "daemon/cloth/sewing.h"
#include "daemon/revision.h"
#include "kernels/list.h"

// A piece that encloses less than this share of its area^(3/2) is flat, and pushed towards its front.
#define LEAST_VOLUME_SHARE 1e-5

struct piece {
    double volume, area; // the first is that of the cones from the cloth's centre to its triangles
    bool is_cut;
};

// Marks the groups that have a cut or a ripped stitch.
static void find_leaks(const struct particle_system *system, const uint32_t *groups, bool *leaks) {
    for (struct cloth *const *cloth = system->cloths; cloth < system->cloths + system->cloth_count; cloth++) {
        const struct mesh *mesh = &(*cloth)->rest.mesh;
        for (uint32_t triangle = 0; mesh->severed && triangle < mesh->triangle_count; triangle++)
            leaks[groups[(*cloth)->first + mesh->triangles[triangle][0]]] |= mesh->severed[triangle] != 0;
    }
    for (struct seam *const *seam = system->seams; seam < system->seams + system->seam_count; seam++)
        for (uint32_t pair = 0; pair < (*seam)->count; pair++)
            leaks[groups[seam_store_node(*seam, pair, 0)]] |= (*seam)->lengths[pair] == RIPPED;
}

// A piece with a border is closed only by what it is sewn to, and leaks with that. False when memory runs
// out.
static bool mark_leaking_panels(const struct particle_system *system, const struct cloth *cloth,
                                struct piece *pieces) {
    const struct mesh *mesh = &cloth->rest.mesh;
    uint32_t *groups = sewing_group_nodes(system, true);
    bool *leaks = NULL;
    if (groups && NEW(leaks, system->store->count))
        find_leaks(system, groups, leaks);
    const bool has_room = leaks != NULL;
    for (const struct edge *edge = mesh->edges; has_room && edge < mesh->edges + mesh->edge_count; edge++)
        pieces[cloth->rest.pieces[edge->nodes[0]]].is_cut |=
            edge->sides[1] == NO_INDEX && leaks[groups[cloth->first + edge->nodes[0]]];
    free(groups);
    free(leaks);
    return has_room;
}

// Changes with any cut or rip that may bear on the cloth.
static uint64_t leak_revision(const struct particle_system *system, const struct cloth *cloth) {
    uint64_t revision = cloth->rest.revision;
    for (struct seam *const *seam = system->seams; seam < system->seams + system->seam_count; seam++)
        revision = revision_mix(revision, (*seam)->revision + (*seam)->cloths[0]->rest.revision +
                                              (*seam)->cloths[1]->rest.revision);
    return revision;
}

static point centre_of(const struct rest_mesh *rest) {
    double sum[3] = {0};
    for (uint32_t node = 0; node < rest->mesh.node_count; node++)
        for (int axis = 0; axis < 3; axis++)
            sum[axis] += rest_mesh_span(rest, 0, node)[axis] / (double)rest->mesh.node_count;
    return point_of(sum);
}

// Out is away from the cloth's centre, on the whole. That is exact for a closed piece, and right for the
// panels of one that is sewn shut. A piece that has been cut open holds no pressure.
static void find_sides(const struct rest_mesh *rest, struct piece *pieces, float *sides) {
    const point centre = centre_of(rest);
    for (uint32_t triangle = 0; triangle < rest->mesh.triangle_count; triangle++) {
        const uint32_t *nodes = rest->mesh.triangles[triangle];
        const point normal =
            point_cross(rest_mesh_span(rest, nodes[0], nodes[1]), rest_mesh_span(rest, nodes[0], nodes[2]));
        struct piece *piece = &pieces[rest->pieces[nodes[0]]];
        piece->volume += point_dot(rest_mesh_span(rest, 0, nodes[0]) - centre, normal) / 6;
        piece->area += point_length(normal) / 2;
        piece->is_cut |= rest->mesh.severed && rest->mesh.severed[triangle];
    }
    for (uint32_t node = 0; node < rest->mesh.node_count; node++) {
        const struct piece *piece = &pieces[rest->pieces[node]];
        const bool is_inside_out = piece->volume < -LEAST_VOLUME_SHARE * piece->area * sqrt(piece->area);
        sides[node] = piece->is_cut ? 0.0f : is_inside_out ? -1.0f : 1.0f;
    }
}

bool pressure_begin_step(const struct particle_system *system, struct cloth *cloth,
                         const struct cloth_def *def) {
    struct cloth_pressure *pressure = &cloth->pressure;
    pressure->pascals = (float)def->pressure;
    if (pressure->pascals == 0 || pressure->revision == leak_revision(system, cloth))
        return true;
    struct piece *pieces = NULL;
    float *sides = NULL;
    device_release(cloth->device, pressure->sides);
    pressure->sides = NULL;
    if (NEW(pieces, cloth->rest.mesh.node_count) && NEW(sides, cloth->padded_count) &&
        mark_leaking_panels(system, cloth, pieces)) {
        find_sides(&cloth->rest, pieces, sides);
        pressure->sides = device_clone(cloth->device, sides, cloth->padded_count * sizeof *sides);
    }
    free(pieces);
    free(sides);
    pressure->revision = leak_revision(system, cloth);
    return pressure->sides != NULL;
}

void pressure_push(struct cloth *cloth, float seconds) {
    if (cloth->pressure.pascals == 0)
        return;
    cloth_absorb(cloth);
    DEVICE_RUN_TILES(cloth->device, place_nodes, cloth_tiles(cloth), 0.7f, cloth->nodes);
    DEVICE_RUN(cloth->device, press_nodes, cloth_range(cloth, 3), cloth->nodes, cloth->rings,
               cloth->pressure.sides, cloth->pressure.pascals * seconds);
}
