#include "daemon/cloth/fields.h"

#include "daemon/cloth/particles/strain.h"
#include "kernels/list.h"

#include <string.h>

enum field_kind {
    POSITIONS,
    NORMALS,
    VELOCITIES,
    STRAIN,
    TRIANGLES,
    UVS,
    PARENTS,
    WEIGHTS,
    PIN_FORCE,
    COLLIDER_FORCE
};

static void list_cloth(const struct cloth *cloth, uint32_t index, const struct cloth_def *def,
                       field_visitor *visit, void *context) {
    const uint32_t vertices = cloth->rest.mesh.vertex_count, triangles = cloth->rest.mesh.triangle_count;
    const uint64_t revision = cloth->rest.revision;
    const char *name = cloth->name;
    visit(context,
          &(struct field){name, "triangles", FIELD_UINT32, 2, {triangles, 3}, revision, TRIANGLES, index});
    visit(context, &(struct field){name, "uvs", FIELD_FLOAT32, 3, {triangles, 3, 2}, revision, UVS, index});
    visit(context, &(struct field){name, "positions", FIELD_FLOAT32, 2, {vertices, 3}, 0, POSITIONS, index});
    visit(context, &(struct field){name, "normals", FIELD_FLOAT32, 2, {vertices, 3}, 0, NORMALS, index});
    if (vertices > cloth->rest.given_vertices) {
        visit(context,
              &(struct field){name, "parents", FIELD_UINT32, 2, {vertices, 3}, revision, PARENTS, index});
        visit(context,
              &(struct field){name, "weights", FIELD_FLOAT32, 2, {vertices, 3}, revision, WEIGHTS, index});
    }
    if (def->publish_velocities)
        visit(context,
              &(struct field){name, "velocities", FIELD_FLOAT32, 2, {vertices, 3}, 0, VELOCITIES, index});
    if (def->publish_strain)
        visit(context, &(struct field){name, "strain", FIELD_FLOAT32, 2, {vertices, 3}, 0, STRAIN, index});
}

void system_list_fields(const struct particle_system *system, const struct scene *scene, field_visitor *visit,
                        void *context) {
    for (uint32_t k = 0; k < system->cloth_count; k++)
        list_cloth(system->cloths[k], k, &scene->cloths[k], visit, context);
    for (uint32_t k = 0; k < system->pin_count; k++)
        visit(context,
              &(struct field){system->pins[k]->name, "force", FIELD_FLOAT32, 1, {3}, 0, PIN_FORCE, k});
    for (uint32_t k = 0; k < system->collider_count; k++)
        visit(context, &(struct field){
                           system->colliders[k]->name, "force", FIELD_FLOAT32, 1, {3}, 0, COLLIDER_FORCE, k});
}

static void export_by_vertex(const struct cloth *cloth, const struct quad *by_node, void *data) {
    const uint32_t count = cloth->rest.mesh.vertex_count;
    void *by_vertex = device_export(cloth->device, data, count * sizeof(float[3]));
    if (by_vertex)
        DEVICE_RUN(cloth->device, spread_to_vertices, ((struct range){(int32_t)count, 1, 1, 1}), by_node,
                   cloth->node_of_vertex, by_vertex);
}

// A given vertex is its own only parent.
static void write_lineage(const struct rest_mesh *rest, enum field_kind kind, uint32_t (*rows)[3]) {
    for (uint32_t vertex = 0; vertex < rest->mesh.vertex_count; vertex++) {
        const struct added_vertex own = {{vertex, vertex, vertex}, {1}, 0};
        const struct added_vertex *added =
            vertex < rest->given_vertices ? &own : rest_mesh_added(rest, vertex);
        memcpy(rows[vertex], kind == PARENTS ? (const void *)added->parents : added->weights, sizeof *rows);
    }
}

static void write_cloth_field(struct cloth *cloth, enum field_kind kind, void *data) {
    const struct rest_mesh *rest = &cloth->rest;
    switch (kind) {
    case TRIANGLES:
        memcpy(data, rest->shown, rest->mesh.triangle_count * sizeof *rest->shown);
        break;
    case UVS:
        memcpy(data, rest->uvs, rest->mesh.triangle_count * sizeof *rest->uvs);
        break;
    case PARENTS:
    case WEIGHTS:
        write_lineage(rest, kind, data);
        break;
    case NORMALS:
        DEVICE_RUN(cloth->device, find_normals, cloth_range(cloth, 3), cloth->nodes, cloth->rings);
        export_by_vertex(cloth, cloth->nodes.scratch, data);
        break;
    case STRAIN:
        strain_by_vertex(cloth, data);
        break;
    default:
        export_by_vertex(cloth, kind == POSITIONS ? cloth->nodes.base : cloth->nodes.mean_velocity, data);
    }
}

void system_write_field(const struct particle_system *system, const struct field *field, void *data) {
    if (field->kind == PIN_FORCE)
        memcpy(data, system->pins[field->index]->force, sizeof(float[3]));
    else if (field->kind == COLLIDER_FORCE)
        memcpy(data, system->colliders[field->index]->force, sizeof(float[3]));
    else
        write_cloth_field(system->cloths[field->index], field->kind, data);
}
