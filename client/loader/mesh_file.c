#include "client/loader/mesh_file.h"

#include "client/lib/failure.h"
#include "client/loader/base/file.h"
#include "client/loader/formats/obj.h"
#include "client/loader/formats/ply.h"
#include "client/loader/formats/stl.h"
#include "client/loader/gltf/gltf.h"

#include <stdlib.h>
#include <string.h>

static const struct format {
    const char *extension;
    bool (*parse)(const char *path, const char *bytes, size_t count, struct mesh *mesh,
                  struct simd_error *error);
} formats[] = {
    {".obj", obj_parse},   {".ply", ply_parse},  {".stl", stl_parse},
    {".gltf", gltf_parse}, {".glb", gltf_parse},
};

static const struct format *format_of(const char *path) {
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < sizeof formats / sizeof *formats; i++)
        if (strcasecmp(extension, formats[i].extension) == 0)
            return &formats[i];
    return NULL;
}

bool mesh_read(const char *path, struct mesh *mesh, struct simd_error *error) {
    const struct format *format = format_of(path);
    if (!format)
        return FAILURE(error, ERROR_INVALID, "%s: a mesh file's name ends in .obj, .ply, .stl, .gltf or .glb",
                       path);
    if (mesh->options.node && format->parse != gltf_parse)
        return FAILURE(error, ERROR_INVALID, "%s: only a glTF file has nodes for `node` to pick", path);
    struct vector file = {0};
    if (!file_read(path, &file, error))
        return false;
    const char *bytes = file.items;
    const bool may_be_text = format->parse != stl_parse || !stl_is_binary(bytes, file.count);
    const size_t mark = may_be_text ? file_mark_bytes(bytes) : 0;
    bool ok;
    if (may_be_text && file_is_utf16(bytes))
        ok = FAILURE(error, ERROR_INVALID, "%s is UTF-16 text; save it as UTF-8", path);
    else
        ok = format->parse(path, bytes + mark, file.count - mark, mesh, error);
    free(file.items);
    if (ok && mesh->options.has_colours && mesh->colours.count != mesh->positions.count)
        return FAILURE(error, ERROR_INVALID,
                       "%s has colours for %zu of its %zu vertices; export it with vertex colours", path,
                       mesh->colours.count, mesh->positions.count);
    return ok && (mesh->triangles.count > 0 || FAILURE(error, ERROR_INVALID, "%s has no faces", path));
}
