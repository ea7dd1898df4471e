#include "daemon/cloth/saving.h"

#include "daemon/cloth/air.h"
#include "daemon/cloth/cut/cut.h"

#include <string.h>

// Writes or reads `columns` numbers from each of `count` records that lie `stride` bytes apart.
static bool copy_columns(struct archive *archive, const char *name, enum archive_type type, void *first,
                         size_t stride, size_t columns, size_t count) {
    const bool reading = archive_is_reading(archive);
    const size_t bytes = columns * sizeof(uint32_t);
    char *packed = reading ? (char *)archive_get(archive, name, type, columns * count)
                           : archive_add(archive, name, type, columns * count);
    for (size_t k = 0; packed && k < count; k++)
        memcpy(reading ? (char *)first + k * stride : packed + k * bytes,
               reading ? packed + k * bytes : (char *)first + k * stride, bytes);
    return packed != NULL;
}

static bool copy_pattern(struct archive *archive, const struct pattern *pattern) {
    const size_t triangles = pattern->triangle_count, added = pattern->added_count;
    return ARCHIVE_COPY(archive, "triangles", pattern->shown[0], 3 * triangles) &&
           ARCHIVE_COPY(archive, "uvs", pattern->uvs[0][0], 6 * triangles) &&
           copy_columns(archive, "threads", ARCHIVE_F32, pattern->threads, sizeof(point), 3, 2 * triangles) &&
           ARCHIVE_COPY(archive, "severed", pattern->severed, triangles) &&
           copy_columns(archive, "parents", ARCHIVE_U32, pattern->added->parents, sizeof *pattern->added, 3,
                        added) &&
           copy_columns(archive, "weights", ARCHIVE_F32, pattern->added->weights, sizeof *pattern->added, 3,
                        added);
}

static bool save_pattern(const struct sheet *sheet, struct archive *archive) {
    const struct mesh *mesh = &sheet->mesh;
    const struct pattern pattern = {mesh->triangle_count, mesh->vertex_count - sheet->given_vertices,
                                    sheet->shown,         sheet->uvs,
                                    sheet->threads,       mesh->severed,
                                    sheet->added};
    uint32_t *welded = copy_pattern(archive, &pattern)
                           ? archive_add(archive, "welded", ARCHIVE_U32, pattern.added_count)
                           : NULL;
    for (uint32_t k = 0; welded && k < pattern.added_count; k++)
        welded[k] = k > 0 && sheet->added[k].node == sheet->added[k - 1].node;
    return welded != NULL;
}

// Numbers the added vertices' nodes, and checks all that sheet_recut() relies on.
static bool check_pattern(struct pattern *pattern, const struct sheet *sheet, const uint32_t *welded,
                          struct archive *archive) {
    const uint32_t given = sheet->given_vertices;
    for (uint32_t k = 0, node = sheet->mesh.node_count; k < pattern->added_count; k++) {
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
                vertex < given ? sheet->mesh.node_of_vertex[vertex] : pattern->added[vertex - given].node;
        }
        if (nodes[0] == nodes[1] || nodes[1] == nodes[2] || nodes[2] == nodes[0])
            return archive_refuse(archive, "triangles", "has a triangle with two corners at one node");
    }
    return pattern->triangle_count > 0 || archive_refuse(archive, "triangles", "is empty");
}

static bool load_pattern(struct cast *cast, const struct scene *scene, uint32_t index,
                         struct archive *archive, struct error *error) {
    const struct sheet *sheet = &cast->cloths[index]->sheet;
    const size_t most_added = cutting_vertex_limit(sheet->given_vertices) - sheet->given_vertices;
    size_t added, triangles;
    const uint32_t *welded = archive_get_rows(archive, "welded", ARCHIVE_U32, 1, most_added, &added);
    if (!welded || !archive_get_rows(archive, "severed", ARCHIVE_U32, 1,
                                     sheet->mesh.triangle_count + 2 * added, &triangles))
        return false;
    struct pattern pattern;
    const bool loaded =
        (pattern_create(&pattern, (uint32_t)triangles, (uint32_t)added) || FAIL_OUT_OF_MEMORY(error)) &&
        copy_pattern(archive, &pattern) && check_pattern(&pattern, sheet, welded, archive) &&
        cloth_recut(cast->cloths[index], &scene->cloths[index], &pattern, error);
    pattern_release(&pattern);
    return loaded;
}

bool cloth_archive_quads(const struct cloth *cloth, struct quad *on_device, const char *name, size_t columns,
                         struct archive *archive, struct error *error) {
    const struct mesh *mesh = &cloth->sheet.mesh;
    const bool reading = archive_is_reading(archive);
    const size_t numbers = columns * mesh->vertex_count, bytes = mesh->node_count * sizeof(struct quad);
    struct quad *by_node;
    float *stored = NULL;
    if (!NEW(by_node, mesh->node_count))
        return FAIL_OUT_OF_MEMORY(error);
    device_download(cloth->device, by_node, on_device, bytes);
    if (device_wait(cloth->device, error))
        stored = reading ? (float *)archive_get(archive, name, ARCHIVE_F32, numbers)
                         : archive_add(archive, name, ARCHIVE_F32, numbers);
    for (uint32_t vertex = 0; stored && vertex < mesh->vertex_count; vertex++) {
        void *node = &by_node[mesh->node_of_vertex[vertex]], *row = stored + columns * vertex;
        memcpy(reading ? node : row, reading ? row : node, columns * sizeof(float));
    }
    if (stored && reading)
        device_upload(cloth->device, on_device, by_node, bytes);
    free(by_node);
    return stored != NULL;
}

static bool copy_fronts(struct cloth *cloth, struct archive *archive, struct error *error) {
    const struct mesh *mesh = &cloth->sheet.mesh;
    size_t count = cloth->fronts.count;
    if (!archive_is_reading(archive)) {
        uint32_t *vertices = archive_add(archive, "fronts", ARCHIVE_U32, count);
        for (size_t k = 0; vertices && k < count; k++)
            vertices[k] = mesh->vertex_of_node[cloth->fronts.items[k]];
        return vertices != NULL;
    }
    const uint32_t *vertices = archive_get_rows(archive, "fronts", ARCHIVE_U32, 1, MAX_NODES, &count);
    if (!vertices || !archive_check_below(archive, "fronts", vertices, count, mesh->vertex_count))
        return false;
    for (size_t k = 0; k < count; k++)
        if (!LIST_APPEND(&cloth->fronts, mesh->node_of_vertex[vertices[k]]))
            return FAIL_OUT_OF_MEMORY(error);
    return true;
}

static bool copy_cloth(struct cloth *cloth, struct archive *archive, struct error *error) {
    const struct nodes *nodes = &cloth->nodes;
    uint32_t is_cut_to_limit = cloth->is_cut_to_limit;
    const bool copied = cloth_archive_quads(cloth, nodes->base, "positions", 3, archive, error) &&
                        cloth_archive_quads(cloth, nodes->moved, "remainders", 3, archive, error) &&
                        cloth_archive_quads(cloth, nodes->velocity, "velocities", 3, archive, error) &&
                        cloth_archive_quads(cloth, nodes->pace, "published_velocities", 3, archive, error) &&
                        copy_fronts(cloth, archive, error) &&
                        ARCHIVE_COPY(archive, "tear_wait", &cloth->tear_wait, 1) &&
                        ARCHIVE_COPY(archive, "cut_to_limit", &is_cut_to_limit, 1);
    cloth->is_cut_to_limit = is_cut_to_limit != 0;
    return copied &&
           (!cloth->method->archive || cloth->method->archive(cloth->method_state, cloth, archive, error)) &&
           cloth_air_archive(cloth, archive, error);
}

static bool copy_pose(struct archive *archive, struct pose *pose) {
    if (!ARCHIVE_COPY(archive, "position", pose->position, 3) ||
        !ARCHIVE_COPY(archive, "rotation", pose->rotation, 4))
        return false;
    const double *turn = pose->rotation;
    return fabs(hypot(hypot(turn[0], turn[1]), hypot(turn[2], turn[3])) - 1) < 1e-3 ||
           archive_refuse(archive, "rotation", "is not of unit length");
}

// The pin's vertices are stored beside this, since making it takes them.
static bool copy_pin(struct pin *pin, struct archive *archive) {
    const bool copied = ARCHIVE_COPY(archive, "places", pin->local[0], 3 * (size_t)pin->caught_count) &&
                        copy_pose(archive, &pin->from) && ARCHIVE_COPY(archive, "age", &pin->age, 1) &&
                        ARCHIVE_COPY(archive, "cloth_vertices", &pin->cloth_vertices, 1) &&
                        ARCHIVE_COPY(archive, "force", pin->force, 3);
    pin->to = pin->from;
    return copied;
}

static bool load_pin(struct cast *cast, const struct pin_def *def, struct archive *archive,
                     struct error *error) {
    struct cloth *cloth = cast->cloths[def->cloth];
    size_t count;
    archive_enter(archive, "pins.%s", def->name);
    const uint32_t *vertices = archive_get_rows(archive, "vertices", ARCHIVE_U32, 1, UINT32_MAX, &count);
    if (!vertices ||
        !archive_check_below(archive, "vertices", vertices, count, cloth->sheet.mesh.vertex_count))
        return false;
    const struct pin_def listed = {.nodes = {vertices, (uint32_t)count, 0}, .optional = true};
    struct pin *pin = pin_create(cloth, cloth->host.base, &listed, &def->placement.pose, error);
    if (!pin)
        return false;
    memcpy(pin->name, def->name, sizeof pin->name);
    pin->shape = def->shape;
    pin->users = 1;
    cast->pins[cast->pin_count++] = pin;
    if (!copy_pin(pin, archive) || !pin_check_targets(pin, def, error))
        return false;
    if (pin->cloth_vertices < cloth->sheet.given_vertices ||
        pin->cloth_vertices > cloth->sheet.mesh.vertex_count)
        return archive_refuse(archive, "cloth_vertices", "is not a count that the cloth has had");
    cast->last_pin_age = pin->age > cast->last_pin_age ? pin->age : cast->last_pin_age;
    return pin_follow_cuts(pin, error);
}

static bool copy_obstacle(struct obstacle *obstacle, struct archive *archive, struct error *error) {
    struct primitive *size = &obstacle->primitives[0];
    const uint32_t vertices = obstacle->shape.mesh.positions.rows;
    archive_enter(archive, "colliders.%s", obstacle->name);
    if (!copy_pose(archive, &obstacle->poses[0]) || !ARCHIVE_COPY(archive, "half_size", size->half_size, 3) ||
        !ARCHIVE_COPY(archive, "radius", &size->radius, 1) ||
        !ARCHIVE_COPY(archive, "normal", size->normal, 3) ||
        !ARCHIVE_COPY(archive, "force", obstacle->force, 3))
        return false;
    if (obstacle->shape.kind == SHAPE_MESH &&
        (!copy_columns(archive, "vertices", ARCHIVE_F32, obstacle->vertices[0], sizeof(point), 3, vertices) ||
         !ARCHIVE_COPY(archive, "welded_at", obstacle->welded_at[0], 3 * (size_t)vertices)))
        return false;
    return !archive_is_reading(archive) || obstacle_resume(obstacle) || FAIL_OUT_OF_MEMORY(error);
}

bool cast_save(const struct cast *cast, struct archive *archive, struct error *error) {
    bool saved = true;
    for (uint32_t k = 0; saved && k < cast->cloth_count; k++) {
        struct cloth *cloth = cast->cloths[k];
        archive_enter(archive, "cloths.%s", cloth->name);
        saved = (!cloth->sheet.mesh.severed || save_pattern(&cloth->sheet, archive)) &&
                copy_cloth(cloth, archive, error);
    }
    for (uint32_t k = 0; saved && k < cast->pin_count; k++) {
        struct pin *pin = cast->pins[k];
        archive_enter(archive, "pins.%s", pin->name);
        saved = ARCHIVE_PUT(archive, "vertices", pin->vertices, pin->caught_count) && copy_pin(pin, archive);
    }
    for (uint32_t k = 0; saved && k < cast->obstacle_count; k++)
        saved = copy_obstacle(cast->obstacles[k], archive, error);
    return saved;
}

bool cast_load(struct cast *cast, const struct scene *scene, struct archive *archive, struct error *error) {
    for (uint32_t k = 0; k < cast->cloth_count; k++) {
        archive_enter(archive, "cloths.%s", cast->cloths[k]->name);
        if (archive_has(archive, "severed") && !load_pattern(cast, scene, k, archive, error))
            return false;
    }
    if (!cast_follow_cuts(cast, scene, error))
        return false;
    for (uint32_t k = 0; k < cast->cloth_count; k++) {
        archive_enter(archive, "cloths.%s", cast->cloths[k]->name);
        if (!copy_cloth(cast->cloths[k], archive, error))
            return false;
    }
    free(cast->pins);
    if (!NEW(cast->pins, scene->pin_count))
        return FAIL_OUT_OF_MEMORY(error);
    for (uint32_t k = 0; k < scene->pin_count; k++)
        if (!load_pin(cast, &scene->pins[k], archive, error))
            return false;
    for (uint32_t k = 0; k < cast->obstacle_count; k++)
        if (!copy_obstacle(cast->obstacles[k], archive, error))
            return false;
    if (!cast_plan_claims(cast, error))
        return false;
    cast_take_over(cast);
    return true;
}
