#include "client/loader/import.h"

#include "client/lib/failure.h"
#include "client/loader/ply.h"
#include "client/loader/polygon.h"

#include <assimp/cimport.h>
#include <assimp/scene.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

// Each of Assimp's post-processing steps is left off, since most reorder vertices.
enum { NO_PROCESSING = 0 };

enum { STL_HEADER_BYTES = 84, STL_FACET_BYTES = 50 };

struct importer {
    const struct aiScene *scene;
    struct vector corners; // struct corner, of the face being added
    struct mesh *mesh;
    struct simd_error *error;
};

static bool add_face(struct importer *importer, const struct aiMesh *part, const struct aiFace *face,
                     uint32_t first_vertex, bool is_mirrored) {
    const size_t count = face->mNumIndices;
    importer->corners.count = 0;
    struct corner *corners = vector_extend(&importer->corners, sizeof *corners, count);
    if (!corners)
        return FAILURE_OUT_OF_MEMORY(importer->error);
    const struct aiVector3D *uvs = part->mTextureCoords[0];
    for (size_t i = 0; i < count; i++) {
        const unsigned index = face->mIndices[is_mirrored ? (count - i) % count : i];
        if (index >= part->mNumVertices)
            return FAILURE(importer->error, ERROR_INVALID, "a face names vertex %u, and there are only %u",
                           index, part->mNumVertices);
        corners[i] = (struct corner){first_vertex + index, {uvs ? uvs[index].x : 0, uvs ? uvs[index].y : 0}};
    }
    importer->mesh->has_uvs |= uvs != NULL;
    return polygon_add(importer->mesh, corners, count, importer->error);
}

static bool add_part(struct importer *importer, const struct aiMesh *part, const struct aiMatrix4x4 *place) {
    const uint32_t first_vertex = (uint32_t)importer->mesh->positions.count;
    for (unsigned i = 0; i < part->mNumVertices; i++) {
        struct aiVector3D vertex = part->mVertices[i];
        aiTransformVecByMatrix4(&vertex, place);
        if (!mesh_add_vertex(importer->mesh, (double[]){vertex.x, vertex.y, vertex.z}, importer->error))
            return false;
    }
    const bool is_mirrored = aiMatrix4Determinant(place) < 0;
    for (unsigned i = 0; i < part->mNumFaces; i++) {
        const struct aiFace *face = &part->mFaces[i];
        if (face->mNumIndices >= 3 && !add_face(importer, part, face, first_vertex, is_mirrored))
            return false;
    }
    return true;
}

static bool add_node(struct importer *importer, const struct aiNode *node, struct aiMatrix4x4 place) {
    aiMultiplyMatrix4(&place, &node->mTransformation);
    for (unsigned i = 0; i < node->mNumMeshes; i++)
        if (!add_part(importer, importer->scene->mMeshes[node->mMeshes[i]], &place))
            return false;
    for (unsigned i = 0; i < node->mNumChildren; i++)
        if (!add_node(importer, node->mChildren[i], place))
            return false;
    return true;
}

// Takes over `scene`, which is NULL if Assimp refused the file.
static bool add_scene(const char *path, const struct aiScene *scene, struct mesh *mesh,
                      struct simd_error *error) {
    if (!scene)
        return FAILURE(error, ERROR_INVALID, "%s: %s", path, aiGetErrorString());
    struct importer importer = {.scene = scene, .mesh = mesh, .error = error};
    struct aiMatrix4x4 identity;
    aiIdentityMatrix4(&identity);
    const bool ok = !scene->mRootNode || add_node(&importer, scene->mRootNode, identity);
    if (!ok)
        failure_prefix(error, "%s: ", path);
    free(importer.corners.items);
    aiReleaseImport(scene);
    return ok;
}

// Takes over `tidy`, which is of no use unless `ok`.
static bool add_tidied(bool ok, const char *path, struct vector *tidy, const char *format, struct mesh *mesh,
                       struct simd_error *error) {
    ok = ok &&
         add_scene(path, aiImportFileFromMemory(tidy->items, (unsigned)tidy->count, NO_PROCESSING, format),
                   mesh, error);
    free(tidy->items);
    return ok;
}

bool import_ply(const char *path, const char *bytes, size_t count, struct mesh *mesh,
                struct simd_error *error) {
    struct vector tidy = {0};
    return add_tidied(ply_tidy(path, bytes, count, &tidy, error), path, &tidy, "ply", mesh, error);
}

// Assimp knows a binary STL file only by its exact size, a text one only in lower case, and does not notice
// when text is cut short between facets.
static bool stl_tidy(const char *path, const char *bytes, size_t count, struct vector *tidy,
                     struct simd_error *error) {
    const bool is_text = strlen(bytes) == count;
    uint32_t facets = 0;
    if (count >= STL_HEADER_BYTES)
        memcpy(&facets, bytes + STL_HEADER_BYTES - sizeof facets, sizeof facets);
    const size_t needed = is_text ? count : STL_HEADER_BYTES + (size_t)facets * STL_FACET_BYTES;
    if (count < needed || count - needed >= STL_FACET_BYTES)
        return FAILURE(error, ERROR_INVALID, "%s has %zu bytes, and its %u triangles take %zu", path, count,
                       facets, needed);
    if (is_text && !strcasestr(bytes, "endsolid"))
        return FAILURE(error, ERROR_INVALID, "%s has no `endsolid`: it is cut short, or not STL", path);
    if (!vector_append(tidy, bytes, 1, needed))
        return FAILURE_OUT_OF_MEMORY(error);
    for (size_t i = 0; is_text && i < count; i++)
        ((char *)tidy->items)[i] = (char)tolower((unsigned char)bytes[i]);
    return true;
}

bool import_stl(const char *path, const char *bytes, size_t count, struct mesh *mesh,
                struct simd_error *error) {
    struct vector tidy = {0};
    return add_tidied(stl_tidy(path, bytes, count, &tidy, error), path, &tidy, "stl", mesh, error);
}

// A glTF file may keep its buffers in files beside it, so Assimp needs its path.
bool import_gltf(const char *path, const char *bytes, size_t count, struct mesh *mesh,
                 struct simd_error *error) {
    (void)bytes;
    (void)count;
    return add_scene(path, aiImportFile(path, NO_PROCESSING), mesh, error);
}
