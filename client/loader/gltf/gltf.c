#include "client/loader/gltf/gltf.h"

#include "client/lib/failure.h"
#include "client/loader/gltf/palette.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum draw_mode { DRAW_TRIANGLES = 4, DRAW_STRIP, DRAW_FAN }; // those below draw points and lines

// One mesh of the file, where a node puts it.
struct instance {
    struct gltf *gltf;
    const json_t *morph_weights;
    struct affine place;
    struct skin skin;
    struct mesh *mesh;             // that it is added to
    const struct palette *palette; // NULL unless that is to be skinned
    uint32_t carrier;              // the palette's joint for a primitive with no weights
    uint32_t *palette_joints;      // for each of the skin's
};

// The arrays of one of its primitives.
struct part {
    struct primitive primitive;
    struct table positions, uvs, indices, colours;
    struct influences influences;
    uint32_t first_vertex;
    bool is_mirrored;
};

static bool check_rows(const struct gltf *gltf, const struct table *table, size_t rows, const char *name) {
    return table->rows == rows ||
           FAILURE(gltf->error, ERROR_INVALID, "%s has %zu rows for %zu vertices", name, table->rows, rows);
}

static bool add_morph_target(struct gltf *gltf, const json_t *index, double weight, struct table *table) {
    struct table offsets = {0};
    const bool ok = gltf_read(gltf, index, table->columns, &offsets) &&
                    check_rows(gltf, &offsets, table->rows, "a morph target");
    for (size_t k = 0; ok && k < table->rows * table->columns; k++)
        table->values[k] += weight * offsets.values[k];
    free(offsets.values);
    return ok;
}

static bool read_morphed(const struct instance *instance, const struct part *part, const char *name,
                         size_t columns, struct table *table) {
    if (!primitive_attribute(&part->primitive, name, columns, table))
        return false;
    size_t k;
    const json_t *target;
    json_array_foreach(json_object_get(part->primitive.json, "targets"), k, target) {
        const double weight = json_number_value(json_array_get(instance->morph_weights, k));
        const json_t *index = json_object_get(target, name);
        if (table->values && index && weight != 0 && !add_morph_target(instance->gltf, index, weight, table))
            return false;
    }
    return true;
}

// The KHR_texture_transform of a material's first texture that has one for TEXCOORD_0. NULL if none has.
static const json_t *find_uv_transform(json_t *material) {
    const json_t *found =
        gltf_size(material, "texCoord", 0) == 0 ? gltf_extension(material, "KHR_texture_transform") : NULL;
    for (void *at = json_object_iter(material); at && !found; at = json_object_iter_next(material, at))
        found = find_uv_transform(json_object_iter_value(at));
    return found;
}

// KHR_mesh_quantization keeps the scale of quantised uvs in the material. glTF counts v from the top of a
// texture, and simd from the bottom.
static bool restore_uvs(const struct gltf *gltf, struct part *part) {
    json_t *material = json_array_get(json_object_get(gltf->root, "materials"),
                                      gltf_size(part->primitive.json, "material", SIZE_MAX));
    const json_t *transform = part->uvs.is_quantised ? find_uv_transform(material) : NULL;
    double offset[2] = {0, 0}, scale[2] = {1, 1};
    if (!gltf_numbers(gltf, transform, "offset", offset, 2) ||
        !gltf_numbers(gltf, transform, "scale", scale, 2))
        return false;
    for (double *uv = part->uvs.values; uv < part->uvs.values + 2 * part->uvs.rows; uv += 2) {
        uv[0] = offset[0] + scale[0] * uv[0];
        uv[1] = 1 - (offset[1] + scale[1] * uv[1]);
    }
    return true;
}

static bool read_part(const struct instance *instance, struct part *part) {
    const struct gltf *gltf = instance->gltf;
    return read_morphed(instance, part, "POSITION", 3, &part->positions) &&
           (part->positions.rows == 0 ||
            (read_morphed(instance, part, "TEXCOORD_0", 2, &part->uvs) &&
             (!part->uvs.values || (check_rows(gltf, &part->uvs, part->positions.rows, "TEXCOORD_0") &&
                                    restore_uvs(gltf, part))) &&
             influences_read(&part->influences, &part->primitive, &instance->skin, part->positions.rows) &&
             primitive_indices(&part->primitive, &part->indices)));
}

// Adds a vertex's joints and weights. One that has its own is left where the file stores it.
static bool bind_vertex(const struct instance *instance, const struct part *part, size_t vertex,
                        double position[3]) {
    uint32_t joints[4] = {instance->carrier};
    float weights[4] = {1};
    if (part->influences.set_count > 0) {
        memcpy(position, part->positions.values + 3 * vertex, sizeof(double[3]));
        influences_heaviest(&part->influences, vertex, joints, weights);
        for (int k = 0; k < 4; k++)
            joints[k] = instance->palette_joints[joints[k]];
    }
    return (vector_append(&instance->mesh->joints, joints, sizeof joints, 1) &&
            vector_append(&instance->mesh->weights, weights, sizeof weights, 1)) ||
           FAILURE_OUT_OF_MEMORY(instance->gltf->error);
}

static bool add_colours(const struct instance *instance, struct part *part) {
    struct table *colours = &part->colours;
    if (!instance->mesh->options.has_colours)
        return true;
    bool ok = primitive_attribute(&part->primitive, "COLOR_0", 0, colours) &&
              (!colours->values || check_rows(instance->gltf, colours, part->positions.rows, "COLOR_0"));
    for (size_t vertex = 0; ok && colours->values && vertex < colours->rows; vertex++) {
        double colour[4] = {[3] = 1};
        for (size_t k = 0; k < 4 && k < colours->columns; k++)
            colour[k] = colours->values[vertex * colours->columns + k];
        ok = mesh_add_colour(instance->mesh, colour, instance->gltf->error);
    }
    return ok;
}

static bool is_carrier_mirrored(const struct instance *instance) {
    const struct skin_joint *joints = instance->palette ? instance->palette->joints.items : NULL;
    return joints && affine_determinant(&joints[instance->carrier].matrix) < 0;
}

static bool add_vertices(const struct instance *instance, struct part *part) {
    part->first_vertex = (uint32_t)instance->mesh->positions.count;
    for (size_t vertex = 0; vertex < part->positions.rows; vertex++) {
        const struct affine place = part->influences.set_count > 0
                                        ? influences_blend(&part->influences, &instance->skin, vertex)
                                        : instance->place;
        double position[3];
        affine_apply(&place, part->positions.values + 3 * vertex, position);
        if (vertex == 0)
            part->is_mirrored = (affine_determinant(&place) < 0) !=
                                (part->influences.set_count == 0 && is_carrier_mirrored(instance));
        if ((instance->palette && !bind_vertex(instance, part, vertex, position)) ||
            !mesh_add_vertex(instance->mesh, position, instance->gltf->error))
            return false;
    }
    return true;
}

// `places` are among the primitive's indices.
static bool add_triangle(const struct instance *instance, const struct part *part, const size_t places[3],
                         enum draw_mode mode) {
    struct corner corners[3];
    for (int k = 0; k < 3; k++) {
        const size_t place = places[part->is_mirrored ? (3 - k) % 3 : k];
        const double vertex = part->indices.values ? part->indices.values[place] : (double)place;
        if (!(vertex >= 0 && vertex < (double)part->positions.rows))
            return FAILURE(instance->gltf->error, ERROR_INVALID,
                           "a face names vertex %.0f, and there are only %zu", vertex, part->positions.rows);
        const double *uv = part->uvs.values ? part->uvs.values + 2 * (size_t)vertex : (const double[2]){0};
        corners[k] = corner_of(part->first_vertex + (uint32_t)vertex, uv);
    }
    instance->mesh->has_uvs |= part->uvs.values != NULL;
    return (mode == DRAW_STRIP && corners_repeat(corners)) ||
           mesh_add_triangle(instance->mesh, &corners[0], &corners[1], &corners[2], instance->gltf->error);
}

static bool add_triangles(const struct instance *instance, const struct part *part) {
    const size_t count = part->indices.values ? part->indices.rows : part->positions.rows;
    size_t mode = gltf_size(part->primitive.json, "mode", DRAW_TRIANGLES);
    if (mode > DRAW_FAN)
        return FAILURE(instance->gltf->error, ERROR_INVALID, "its `mode` is unknown");
    if (part->primitive.draco) // which decodes a strip as its triangles
        mode = DRAW_TRIANGLES;
    for (size_t k = 0; mode >= DRAW_TRIANGLES && k + 2 < count; k += mode == DRAW_TRIANGLES ? 3 : 1) {
        const size_t swap = mode == DRAW_STRIP ? k % 2 : 0;
        const size_t places[3] = {mode == DRAW_FAN ? 0 : k + swap, k + 1 - swap, k + 2};
        if (!add_triangle(instance, part, places, (enum draw_mode)mode))
            return false;
    }
    return true;
}

static bool add_primitive(const struct instance *instance, const json_t *json) {
    struct part part = {0};
    const bool ok = primitive_open(&part.primitive, instance->gltf, json) && read_part(instance, &part) &&
                    add_vertices(instance, &part) && add_colours(instance, &part) &&
                    add_triangles(instance, &part);
    free(part.positions.values);
    free(part.uvs.values);
    free(part.indices.values);
    free(part.colours.values);
    influences_release(&part.influences);
    primitive_close(&part.primitive);
    return ok;
}

static bool add_primitives(const struct instance *instance, const json_t *mesh) {
    size_t k;
    const json_t *primitive;
    json_array_foreach(json_object_get(mesh, "primitives"), k, primitive) {
        if (!add_primitive(instance, primitive))
            return false;
    }
    return true;
}

// EXT_mesh_gpu_instancing repeats a node's mesh, with a transform of its own for each copy.
static bool add_copies(struct instance *instance, const json_t *mesh, const json_t *attributes) {
    static const char *const names[] = {"TRANSLATION", "ROTATION", "SCALE"};
    static const double defaults[3][4] = {{0}, {0, 0, 0, 1}, {1, 1, 1}};
    const struct affine node = instance->place;
    struct table tables[3] = {0};
    size_t count = SIZE_MAX;
    bool ok = true;
    for (size_t k = 0; ok && k < 3; k++) {
        const json_t *index = json_object_get(attributes, names[k]);
        ok = !index || gltf_read(instance->gltf, index, k == 1 ? 4 : 3, &tables[k]);
        count = index && tables[k].rows < count ? tables[k].rows : count;
    }
    for (size_t copy = 0; ok && copy < (count == SIZE_MAX ? 1 : count); copy++) {
        const double *parts[3];
        for (size_t k = 0; k < 3; k++)
            parts[k] = tables[k].values ? tables[k].values + copy * tables[k].columns : defaults[k];
        const struct affine own = affine_compose(parts[0], parts[1], parts[2]);
        instance->place = affine_multiply(&node, &own);
        ok = add_primitives(instance, mesh);
    }
    for (size_t k = 0; k < 3; k++)
        free(tables[k].values);
    return ok;
}

static bool find_palette_joints(struct instance *instance) {
    instance->palette_joints = calloc(instance->skin.count + 1, sizeof *instance->palette_joints);
    for (size_t k = 0; instance->palette_joints && k < instance->skin.count; k++)
        instance->palette_joints[k] = palette_find(instance->palette, &instance->skin.joints[k]);
    return instance->palette_joints || FAILURE_OUT_OF_MEMORY(instance->gltf->error);
}

static bool add_node(struct gltf *gltf, const struct node_tree *tree, const struct palette *palette,
                     size_t node_index, struct mesh *joined) {
    const struct gltf_node *node = &tree->nodes[node_index];
    const json_t *index = json_object_get(node->json, "mesh"), *skin = json_object_get(node->json, "skin");
    const json_t *mesh = index ? gltf_item(gltf, "meshes", index) : NULL;
    if (!mesh)
        return !index;
    struct instance instance = {gltf,
                                json_object_get(node->json, "weights") ?: json_object_get(mesh, "weights"),
                                palette ? palette_bind(palette, tree, node_index) : node->world,
                                .mesh = joined,
                                .palette = palette,
                                .carrier = palette ? palette_carrier(palette, tree, node_index) : 0};
    const json_t *copies =
        json_object_get(gltf_extension(node->json, "EXT_mesh_gpu_instancing"), "attributes");
    const bool ok = (!skin || skin_read(&instance.skin, gltf, tree, skin)) &&
                    (!palette || find_palette_joints(&instance)) && add_copies(&instance, mesh, copies);
    if (!ok)
        failure_prefix(gltf->error, "mesh %g: ", json_number_value(index));
    free(instance.skin.joints);
    free(instance.palette_joints);
    return ok;
}

static const char *name_of(const struct gltf_node *node) {
    return json_string_value(json_object_get(node->json, "name")) ?: "";
}

static bool is_picked(const struct node_tree *tree, size_t index, const char *wanted) {
    for (; wanted && index != NO_NODE; index = tree->nodes[index].parent)
        if (strcmp(wanted, name_of(&tree->nodes[index])) == 0 ||
            fnmatch(wanted, name_of(&tree->nodes[index]), 0) == 0)
            return true;
    return !wanted;
}

static bool refuse_node(const struct gltf *gltf, const struct node_tree *tree, const char *wanted) {
    failure_set(gltf->error, ERROR_INVALID, "no mesh is at or below a `node` called '%s'", wanted);
    for (size_t k = 0, listed = 0; k < tree->count; k++)
        if (json_object_get(tree->nodes[k].json, "mesh") && *name_of(&tree->nodes[k]))
            failure_append(gltf->error, "%s%s", listed++ ? ", " : "; those with meshes are ",
                           name_of(&tree->nodes[k]));
    return false;
}

static bool add_scene(struct gltf *gltf, const struct node_tree *tree, const struct palette *palette,
                      struct mesh *joined) {
    const size_t *shown = tree->shown.items;
    bool ok = true;
    for (size_t k = 0; ok && k < tree->shown.count; k++)
        ok = !is_picked(tree, shown[k], joined->options.node) ||
             add_node(gltf, tree, palette, shown[k], joined);
    if (ok && joined->options.node && joined->positions.count == 0)
        return refuse_node(gltf, tree, joined->options.node);
    const json_t *library = tree->count == 0 ? json_object_get(gltf->root, "meshes") : NULL;
    for (size_t k = 0; ok && k < json_array_size(library); k++) {
        const json_t *mesh = json_array_get(library, k);
        ok = add_primitives(
            &(struct instance){gltf, json_object_get(mesh, "weights"), AFFINE_IDENTITY, .mesh = joined},
            mesh);
    }
    return ok;
}

bool gltf_parse(const char *path, const char *bytes, size_t count, struct mesh *mesh,
                struct simd_error *error) {
    struct gltf gltf;
    struct node_tree tree = {0};
    struct palette palette = {0};
    const bool is_skinned = mesh->options.is_skinned;
    const bool ok = gltf_open(&gltf, path, bytes, count, error) && node_tree_read(&tree, &gltf) &&
                    (!is_skinned || palette_read(&palette, &gltf, &tree)) &&
                    add_scene(&gltf, &tree, is_skinned ? &palette : NULL, mesh);
    if (!ok)
        failure_prefix(error, "%s: ", path);
    palette_release(&palette);
    node_tree_release(&tree);
    gltf_close(&gltf);
    return ok;
}
