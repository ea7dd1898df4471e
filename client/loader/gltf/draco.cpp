#include "client/loader/gltf/draco.h"

#include <draco/compression/decode.h>

struct draco_mesh {
    draco::Mesh mesh;
};

draco_mesh *draco_decode(const void *data, size_t bytes) try {
    draco::DecoderBuffer buffer;
    buffer.Init(static_cast<const char *>(data), bytes);
    auto decoded = std::make_unique<draco_mesh>();
    return draco::Decoder().DecodeBufferToGeometry(&buffer, &decoded->mesh).ok() ? decoded.release()
                                                                                 : nullptr;
} catch (const std::exception &) {
    return nullptr;
}

void draco_destroy(draco_mesh *mesh) {
    delete mesh;
}

size_t draco_vertex_count(const draco_mesh *mesh) {
    return mesh->mesh.num_points();
}

size_t draco_triangle_count(const draco_mesh *mesh) {
    return mesh->mesh.num_faces();
}

void draco_read_triangles(const draco_mesh *mesh, double *vertices) {
    for (draco::FaceIndex face(0); face < mesh->mesh.num_faces(); ++face)
        for (const draco::PointIndex &vertex : mesh->mesh.face(face))
            *vertices++ = vertex.value();
}

bool draco_read_attribute(draco_mesh *mesh, size_t id, size_t columns, double *values) {
    const int32_t index = mesh->mesh.GetAttributeIdByUniqueId(static_cast<uint32_t>(id));
    draco::PointAttribute *attribute = index < 0 ? nullptr : mesh->mesh.attribute(index);
    if (!attribute || attribute->num_components() != columns)
        return false;
    attribute->set_normalized(false);
    for (draco::PointIndex vertex(0); vertex < mesh->mesh.num_points(); ++vertex)
        if (!attribute->ConvertValue(attribute->mapped_index(vertex), values + columns * vertex.value()))
            return false;
    return true;
}
