#include "daemon/cloth/saving.h"

#include "daemon/cloth/air.h"
#include "daemon/cloth/cutting.h"
#include "daemon/cloth/particles/lifecycle.h"
#include "daemon/geometry/saving.h"

#include <string.h>

static bool copy_pattern(struct archive *archive, const struct pattern *pattern) {
    const size_t triangles = pattern->triangle_count, added = pattern->added_count;
    return ARCHIVE_COPY(archive, "triangles", pattern->shown[0], 3 * triangles) &&
           ARCHIVE_COPY(archive, "uvs", pattern->uvs[0][0], 6 * triangles) &&
           ARCHIVE_COPY(archive, "threads", pattern->threads[0][0], 6 * triangles) &&
           ARCHIVE_COPY(archive, "severed", pattern->severed, triangles) &&
           archive_copy_columns(archive, "parents", ARCHIVE_U32, pattern->added->parents,
                                sizeof *pattern->added, 3, added) &&
           archive_copy_columns(archive, "weights", ARCHIVE_F32, pattern->added->weights,
                                sizeof *pattern->added, 3, added);
}

static bool save_pattern(const struct rest_mesh *rest, struct archive *archive) {
    const struct mesh *mesh = &rest->mesh;
    const struct pattern pattern = {mesh->triangle_count, mesh->vertex_count - rest->given_vertices,
                                    rest->shown,          rest->uvs,
                                    rest->threads,        mesh->severed,
                                    rest->added};
    uint32_t *welded = copy_pattern(archive, &pattern)
                           ? archive_add(archive, "welded", ARCHIVE_U32, pattern.added_count)
                           : NULL;
    for (uint32_t k = 0; welded && k < pattern.added_count; k++)
        welded[k] = k > 0 && rest->added[k].node == rest->added[k - 1].node;
    return welded != NULL;
}

// Numbers the added vertices' nodes, and checks all that rest_mesh_recut() relies on.
static bool check_pattern(struct pattern *pattern, const struct rest_mesh *rest, const uint32_t *welded,
                          struct archive *archive) {
    const uint32_t given = rest->given_vertices;
    for (uint32_t k = 0, node = rest->mesh.node_count; k < pattern->added_count; k++) {
        struct added_vertex *added = &pattern->added[k];
        added->node = k > 0 && welded[k] ? node - 1 : node++;
        if (!archive_check_below(archive, "parents", added->parents, 3, given + k))
            return false;
        for (int corner = 0; corner < 3; corner++)
            if (fabsf(added->weights[corner] - 0.5f) > 0.501f)
                return archive_refuse(archive, "weights", "has a weight outside 0 to 1");
    }
    if (!archive_check_below(archive, "triangles", pattern->shown[0], 3 * (size_t)pattern->triangle_count,
                             given + pattern->added_count))
        return false;
    for (uint32_t triangle = 0; triangle < pattern->triangle_count; triangle++) {
        uint32_t nodes[3];
        for (int k = 0; k < 3; k++) {
            const uint32_t vertex = pattern->shown[triangle][k];
            nodes[k] =
                vertex < given ? rest->mesh.node_of_vertex[vertex] : pattern->added[vertex - given].node;
        }
        if (nodes[0] == nodes[1] || nodes[1] == nodes[2] || nodes[2] == nodes[0])
            return archive_refuse(archive, "triangles", "has a triangle with two corners at one node");
    }
    return pattern->triangle_count >= rest->mesh.triangle_count ||
           archive_refuse(archive, "triangles", "has fewer than the uncut cloth");
}

static bool load_pattern(struct particle_system *system, const struct scene *scene, uint32_t index,
                         struct archive *archive, struct error *error) {
    const struct rest_mesh *rest = &system->cloths[index]->rest;
    const size_t most_added = cutting_vertex_limit(rest->given_vertices) - rest->given_vertices;
    size_t added, triangles;
    const uint32_t *welded = archive_get_rows(archive, "welded", ARCHIVE_U32, 1, most_added, &added);
    if (!welded || !archive_get_rows(archive, "severed", ARCHIVE_U32, 1,
                                     rest->mesh.triangle_count + 2 * added, &triangles))
        return false;
    struct pattern pattern;
    const bool loaded =
        (pattern_create(&pattern, (uint32_t)triangles, (uint32_t)added) || FAIL_OUT_OF_MEMORY(error)) &&
        copy_pattern(archive, &pattern) && check_pattern(&pattern, rest, welded, archive) &&
        cloth_recut(system->cloths[index], &scene->cloths[index], &pattern, error);
    pattern_release(&pattern);
    return loaded;
}

static bool copy_fronts(struct cloth *cloth, struct archive *archive, struct error *error) {
    const struct mesh *mesh = &cloth->rest.mesh;
    size_t count = cloth->cuts.fronts.count;
    if (!archive_is_reading(archive)) {
        uint32_t *vertices = archive_add(archive, "fronts", ARCHIVE_U32, count);
        for (size_t k = 0; vertices && k < count; k++)
            vertices[k] = mesh->vertex_of_node[cloth->cuts.fronts.items[k]];
        return vertices != NULL;
    }
    const uint32_t *vertices = archive_get_rows(archive, "fronts", ARCHIVE_U32, 1, MAX_NODES, &count);
    if (!vertices || !archive_check_below(archive, "fronts", vertices, count, mesh->vertex_count))
        return false;
    for (size_t k = 0; k < count; k++)
        if (!LIST_APPEND(&cloth->cuts.fronts, mesh->node_of_vertex[vertices[k]]))
            return FAIL_OUT_OF_MEMORY(error);
    return true;
}

static bool copy_loads(struct cloth_contact *contact, uint32_t collider_count, struct archive *archive,
                       struct error *error) {
    size_t count = contact->loads.count;
    if (archive_is_reading(archive)) {
        const uint32_t *colliders =
            archive_get_rows(archive, "loaded_colliders", ARCHIVE_U32, 1, collider_count, &count);
        if (!colliders || !archive_check_below(archive, "loaded_colliders", colliders, count, collider_count))
            return false;
    }
    if (!LIST_RESERVE(&contact->loads, count + 1))
        return FAIL_OUT_OF_MEMORY(error);
    struct collider_load *loads = contact->loads.items;
    const bool has_torques = archive_includes(archive, "load_torques", true);
    if (!has_torques)
        memset(loads, 0, count * sizeof *loads);
    contact->loads.count = count;
    return archive_copy_columns(archive, "loaded_colliders", ARCHIVE_U32, &loads->collider, sizeof *loads, 1,
                                count) &&
           archive_copy_columns(archive, "loads", ARCHIVE_F32, loads->load.force, sizeof *loads, 3, count) &&
           (!has_torques || archive_copy_columns(archive, "load_torques", ARCHIVE_F32, loads->load.torque,
                                                 sizeof *loads, 3, count));
}

static bool copy_ballast(struct cloth *cloth, struct quad *ballast, struct archive *archive,
                         struct error *error) {
    if (!archive_includes(archive, "contact_ballast", true))
        return true;
    uint32_t is_wanted = cloth->contact.wants_ballast;
    const bool copied = cloth_archive_quads(cloth, ballast, "contact_ballast", 4, archive, error) &&
                        ARCHIVE_COPY(archive, "wants_ballast", &is_wanted, 1);
    cloth->contact.wants_ballast = is_wanted != 0;
    return copied;
}

// Without these arrays the cloth is as if it had just been disturbed.
static bool copy_contact_and_sleep(const struct particle_system *system, struct cloth *cloth,
                                   struct archive *archive, struct error *error) {
    if (!archive_includes(archive, "calm_seconds", true))
        return true;
    uint32_t may_be_tangled = cloth->contact.may_be_tangled, has_yielded = cloth->contact.has_yielded;
    const bool copied = ARCHIVE_COPY(archive, "calm_seconds", &cloth->sleep.calm_seconds, 1) &&
                        ARCHIVE_COPY(archive, "surroundings", &cloth->sleep.surroundings, 1) &&
                        cloth_archive_quads(cloth, cloth->nodes.anchor, "anchors", 3, archive, error) &&
                        ARCHIVE_COPY(archive, "contacts", &cloth->contact.contacts, 1) &&
                        ARCHIVE_COPY(archive, "crossings", &cloth->contact.crossings, 1) &&
                        ARCHIVE_COPY(archive, "may_be_tangled", &may_be_tangled, 1) &&
                        ARCHIVE_COPY(archive, "unchecked_seconds", &cloth->contact.unchecked_seconds, 1) &&
                        (!archive_includes(archive, "waited_seconds", true) ||
                         ARCHIVE_COPY(archive, "waited_seconds", &cloth->contact.waited_seconds, 1)) &&
                        (!archive_includes(archive, "has_yielded", true) ||
                         ARCHIVE_COPY(archive, "has_yielded", &has_yielded, 1)) &&
                        copy_loads(&cloth->contact, system->collider_count, archive, error);
    cloth->contact.may_be_tangled = may_be_tangled != 0;
    cloth->contact.has_yielded = has_yielded != 0;
    if (copied && cloth->contact.unchecked_seconds < 0)
        return archive_refuse(archive, "unchecked_seconds", "is negative");
    if (copied && cloth->contact.waited_seconds < 0)
        return archive_refuse(archive, "waited_seconds", "is negative");
    if (!copied || !system->collision)
        return copied;
    struct quad *forces = system->collision->node_forces;
    const struct contact_history *history = &system->collision->history;
    return cloth_archive_quads(cloth, history->now + cloth->first, "contact_history", 3, archive, error) &&
           cloth_archive_quads(cloth, history->hold + cloth->first, "contact_hold", 4, archive, error) &&
           copy_ballast(cloth, history->ballast + cloth->first, archive, error) &&
           (!forces ||
            cloth_archive_quads(cloth, forces + cloth->first, "contact_forces", 3, archive, error));
}

static bool copy_cloth(const struct particle_system *system, struct cloth *cloth, struct archive *archive,
                       struct error *error) {
    const struct nodes *nodes = &cloth->nodes;
    uint32_t is_cut_to_limit = cloth->cuts.is_cut_to_limit;
    const bool copied =
        cloth_archive_quads(cloth, nodes->base, "positions", 3, archive, error) &&
        cloth_archive_quads(cloth, nodes->displacement, "remainders", 3, archive, error) &&
        cloth_archive_quads(cloth, nodes->velocity, "velocities", 3, archive, error) &&
        cloth_archive_quads(cloth, nodes->mean_velocity, "published_velocities", 3, archive, error) &&
        copy_fronts(cloth, archive, error) && ARCHIVE_COPY(archive, "tear_wait", &cloth->cuts.tear_wait, 1) &&
        ARCHIVE_COPY(archive, "cut_to_limit", &is_cut_to_limit, 1);
    cloth->cuts.is_cut_to_limit = is_cut_to_limit != 0;
    struct skin *skin = system->skins[cloth->index];
    return copied && (!skin || skin_archive(skin, archive, error)) &&
           (!cloth->method->archive || cloth->method->archive(cloth->method_state, cloth, archive, error)) &&
           cloth_air_archive(cloth, archive, error) && copy_contact_and_sleep(system, cloth, archive, error);
}

// The pin's vertices are stored beside this, since making it takes them.
static bool copy_pin(struct pin *pin, struct archive *archive) {
    const bool copied = ARCHIVE_COPY(archive, "places", pin->local[0], 3 * (size_t)pin->caught_count) &&
                        pose_archive(archive, &pin->from) && ARCHIVE_COPY(archive, "age", &pin->age, 1) &&
                        ARCHIVE_COPY(archive, "cloth_vertices", &pin->cloth_vertices, 1) &&
                        load_archive(archive, &pin->load);
    pin->to = pin->from;
    return copied;
}

static bool load_pin(struct particle_system *system, const struct pin_def *def, struct archive *archive,
                     struct error *error) {
    struct cloth *cloth = system->cloths[def->cloth];
    size_t count;
    archive_enter(archive, "pins.%s", def->name);
    const uint32_t *vertices = archive_get_rows(archive, "vertices", ARCHIVE_U32, 1, UINT32_MAX, &count);
    if (!vertices ||
        !archive_check_below(archive, "vertices", vertices, count, cloth->rest.mesh.vertex_count))
        return false;
    const struct pin_def listed = {.nodes = {vertices, (uint32_t)count, 0}, .optional = true};
    struct pin *pin = pin_create(cloth, cloth->host.base, &listed, &def->placement.pose, error);
    if (!pin)
        return false;
    memcpy(pin->name, def->name, sizeof pin->name);
    pin->shape = def->shape;
    pin->users = 1;
    system->pins[system->pin_count++] = pin;
    if (!copy_pin(pin, archive) || !pin_check_targets(pin, def, error))
        return false;
    if (pin->cloth_vertices < cloth->rest.given_vertices ||
        pin->cloth_vertices > cloth->rest.mesh.vertex_count)
        return archive_refuse(archive, "cloth_vertices", "is not a count that the cloth has had");
    system->last_pin_age = pin->age > system->last_pin_age ? pin->age : system->last_pin_age;
    return pin_follow_cuts(pin, error);
}

bool system_save(const struct particle_system *system, const struct scene *scene, struct archive *archive,
                 struct error *error) {
    bool saved = true;
    for (uint32_t k = 0; saved && k < system->cloth_count; k++) {
        struct cloth *cloth = system->cloths[k];
        archive_enter(archive, "cloths.%s", cloth->name);
        saved = (!cloth->rest.mesh.severed || save_pattern(&cloth->rest, archive)) &&
                copy_cloth(system, cloth, archive, error);
    }
    for (uint32_t k = 0; saved && k < system->pin_count; k++) {
        struct pin *pin = system->pins[k];
        archive_enter(archive, "pins.%s", pin->name);
        saved = ARCHIVE_PUT(archive, "vertices", pin->vertices, pin->caught_count) && copy_pin(pin, archive);
    }
    for (uint32_t k = 0; saved && k < system->seam_count; k++)
        saved = seam_archive(system->seams[k], archive);
    for (uint32_t k = 0; saved && k < system->collider_count; k++)
        saved = collider_archive(system->colliders[k], "colliders", archive, error);
    return saved && bodies_archive(system_rigid_scene(system), scene, archive);
}

bool system_load(struct particle_system *system, const struct scene *scene, struct archive *archive,
                 struct error *error) {
    for (uint32_t k = 0; k < system->cloth_count; k++) {
        archive_enter(archive, "cloths.%s", system->cloths[k]->name);
        if (archive_has(archive, "severed") && !load_pattern(system, scene, k, archive, error))
            return false;
    }
    if (!system_follow_cuts(system, scene, error))
        return false;
    system_disturb(system);
    for (uint32_t k = 0; k < system->cloth_count; k++) {
        archive_enter(archive, "cloths.%s", system->cloths[k]->name);
        if (!copy_cloth(system, system->cloths[k], archive, error))
            return false;
    }
    free(system->pins);
    if (!NEW(system->pins, scene->pin_count))
        return FAIL_OUT_OF_MEMORY(error);
    for (uint32_t k = 0; k < scene->pin_count; k++)
        if (!load_pin(system, &scene->pins[k], archive, error))
            return false;
    for (uint32_t k = 0; k < system->collider_count; k++)
        if (!collider_archive(system->colliders[k], "colliders", archive, error))
            return false;
    for (uint32_t k = 0; k < system->seam_count; k++)
        if (!seam_archive(system->seams[k], archive))
            return false;
    if (!bodies_archive(system_rigid_scene(system), scene, archive) || !system_plan_claims(system, error))
        return false;
    system_take_over(system);
    return true;
}
