// Draco's mesh decoder, for C.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

struct draco_mesh;

// NULL if the data is damaged or memory runs out.
struct draco_mesh *draco_decode(const void *data, size_t bytes);

// Accepts NULL.
void draco_destroy(struct draco_mesh *mesh);

size_t draco_vertex_count(const struct draco_mesh *mesh);
size_t draco_triangle_count(const struct draco_mesh *mesh);

// Three vertices for each triangle.
void draco_read_triangles(const struct draco_mesh *mesh, double *vertices);

// A row for each vertex, with whole numbers left whole. False if no attribute has this id and width.
bool draco_read_attribute(struct draco_mesh *mesh, size_t id, size_t columns, double *values);

#ifdef __cplusplus
}
#endif
