#include "client/loader/import.h"

#include "client/lib/failure.h"
#include "client/loader/polygon.h"

#include <assimp/cimport.h>
#include <assimp/scene.h>
#include <stdlib.h>

// Each of Assimp's post-processing steps is left off, since most reorder vertices.
enum { NO_PROCESSING = 0 };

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

bool import_ply(const char *path, const char *bytes, size_t count, struct mesh *mesh,
                struct simd_error *error) {
    return add_scene(path, aiImportFileFromMemory(bytes, (unsigned)count, NO_PROCESSING, "ply"), mesh, error);
}

bool import_stl(const char *path, const char *bytes, size_t count, struct mesh *mesh,
                struct simd_error *error) {
    return add_scene(path, aiImportFileFromMemory(bytes, (unsigned)count, NO_PROCESSING, "stl"), mesh, error);
}

// A glTF file may keep its buffers in files beside it, so Assimp needs its path.
bool import_gltf(const char *path, const char *bytes, size_t count, struct mesh *mesh,
                 struct simd_error *error) {
    (void)bytes;
    (void)count;
    return add_scene(path, aiImportFile(path, NO_PROCESSING), mesh, error);
}
