#include "daemon/scene/garment_rules.h"

#include "proto/frame.h"

#include <string.h>

static uint32_t given_vertices(const struct cloth_def *cloth) {
    return cloth->grid.nodes[0] * cloth->grid.nodes[1] + cloth->mesh.positions.rows;
}

// Each array in a map of the cloth has one value, or one for each vertex.
static bool check_by_vertex(const struct value *tree, const char *group, const struct cloth_def *cloth,
                            struct error *error) {
    const struct value *map = value_get(tree, group);
    for (uint32_t k = 0; map && k < map->count; k++) {
        const struct value *values = map->members[k].value;
        if (values->kind == VALUE_ARRAY && values->count != 1 && values->count != given_vertices(cloth))
            return FAIL(error, ERROR_INVALID,
                        "there are %u values for %u vertices; give one for each, or one number for all",
                        values->count, given_vertices(cloth)) ||
                   AT_KEY(error, "cloths.%s.%s.%s", cloth->name, group, map->members[k].name);
    }
    return true;
}

static bool check_solver(const struct cloth_def *cloth, struct error *error) {
    bool is_painted = false;
    for (int paint = 0; paint < PAINT_COUNT; paint++)
        is_painted |= cloth->paint[paint].rows > 0;
    const char *key = is_painted ? "paint" : cloth->rest == REST_UVS ? "rest" : NULL;
    return cloth->solver == SOLVER_XPBD || !key ||
           FAIL(error, ERROR_INVALID, "%s needs the xpbd solver", key) ||
           AT_KEY(error, "cloths.%s.%s", cloth->name, key);
}

static bool check_cloth(const struct value *tree, const struct cloth_def *cloth, struct error *error) {
    const struct value *stitches = value_get(tree, "stitches");
    if (cloth->rest == REST_UVS && !cloth->mesh.uvs.data)
        return FAIL(error, ERROR_INVALID, "a rest shape of uvs needs a mesh that has them") ||
               AT_KEY(error, "cloths.%s.rest", cloth->name);
    if (cloth->render.positions.data && strlen(cloth->name) + sizeof ".render.positions" > FIELD_NAME_BYTES)
        return FAIL(error, ERROR_LIMIT, "a cloth with a render mesh needs a name of at most %zu bytes",
                    FIELD_NAME_BYTES - sizeof ".render.positions") ||
               AT_KEY(error, "cloths.%s.render", cloth->name);
    if (stitches && stitches->bulk->largest >= given_vertices(cloth))
        return FAIL(error, ERROR_INVALID, "a stitch names vertex %.0f, but there are %u, counted from 0",
                    stitches->bulk->largest, given_vertices(cloth)) ||
               AT_KEY(error, "cloths.%s.stitches", cloth->name);
    if (cloth->stitches.rows > MAX_NODES)
        return FAIL(error, ERROR_LIMIT, "there may be at most %d stitches", MAX_NODES) ||
               AT_KEY(error, "cloths.%s.stitches", cloth->name);
    return check_by_vertex(tree, "paint", cloth, error) && check_by_vertex(tree, "skin", cloth, error) &&
           check_solver(cloth, error);
}

static bool check_seam(const struct seam_def *seam, struct error *error) {
    const uint32_t a = seam->sides[0].nodes.rows, b = seam->sides[1].nodes.rows;
    if (a == b && a > 0 && a <= MAX_NODES)
        return true;
    error_set(error, a == b && a > 0 ? ERROR_LIMIT : ERROR_INVALID,
              "side a has %u nodes and side b has %u; they are sewn in pairs, so give each the same number, "
              "from 1 to %d",
              a, b, MAX_NODES);
    return AT_KEY(error, "seams.%s.b.nodes", seam->name);
}

bool garment_rules_check(const struct value *tree, const struct scene *scene, struct error *error) {
    for (uint32_t k = 0; k < scene->cloth_count; k++)
        if (!check_cloth(value_get(tree, "cloths")->members[k].value, &scene->cloths[k], error))
            return false;
    for (uint32_t k = 0; k < scene->seam_count; k++)
        if (!check_seam(&scene->seams[k], error))
            return false;
    return true;
}
