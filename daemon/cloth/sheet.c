#include "daemon/cloth/sheet.h"

#include "daemon/geometry/hull.h"
#include "daemon/geometry/pose.h"
#include "daemon/list.h"
#include "daemon/revision.h"

#include <string.h>

// A node in no triangle falls as a speck with this share of a typical node's area.
#define SPECK_SHARE 1e-4f

static bool allocate(struct sheet *sheet) {
    const struct mesh *mesh = &sheet->mesh;
    return NEW(sheet->rest, mesh->node_count) && NEW(sheet->area, mesh->node_count) &&
           NEW(sheet->shown, mesh->triangle_count) && NEW(sheet->uvs, mesh->triangle_count) &&
           (sheet->pieces = mesh_pieces(mesh)) && NEW(sheet->threads, mesh->triangle_count);
}

static bool read_grid(struct sheet *sheet, const struct grid_def *grid) {
    const uint32_t nu = sheet->grid[0] = grid->nodes[0], nv = sheet->grid[1] = grid->nodes[1];
    if (!mesh_grid(&sheet->mesh, nu, nv) || !allocate(sheet))
        return false;
    for (uint32_t node = 0; node < nu * nv; node++) {
        const uint32_t column = node % nu, row = node / nu;
        for (int axis = 0; axis < 3; axis++)
            sheet->rest[node][axis] =
                grid->origin[axis] + grid->u[axis] * column / (nu - 1) + grid->v[axis] * row / (nv - 1);
    }
    for (uint32_t triangle = 0; triangle < sheet->mesh.triangle_count; triangle++)
        for (int k = 0; k < 3; k++) {
            const uint32_t node = sheet->shown[triangle][k] = sheet->mesh.triangles[triangle][k],
                           row = node / nu;
            sheet->uvs[triangle][k][0] = (float)(node % nu) / (float)(nu - 1);
            sheet->uvs[triangle][k][1] = (float)row / (float)(nv - 1);
        }
    return true;
}

static bool read_mesh(struct sheet *sheet, const struct mesh_def *def) {
    const float(*uvs)[2] = def->uvs.data;
    const uint32_t(*triangles)[3] = def->triangles.data;
    struct mesh *mesh = &sheet->mesh;
    double(*vertices)[3] = mesh_def_vertices(def);
    const bool read = vertices &&
                      mesh_repair(mesh, vertices, def->positions.rows, triangles, def->triangles.rows) &&
                      allocate(sheet);
    for (uint32_t node = 0; read && node < mesh->node_count; node++)
        memcpy(sheet->rest[node], vertices[mesh->vertex_of_node[node]], sizeof *vertices);
    for (uint32_t triangle = 0; read && triangle < mesh->triangle_count; triangle++)
        for (int k = 0; k < 3; k++) {
            const uint32_t corner = mesh->given_corners[triangle][k];
            sheet->shown[triangle][k] = triangles[corner / 3][corner % 3];
            if (uvs)
                memcpy(sheet->uvs[triangle][k], uvs[corner], sizeof *uvs);
        }
    free(vertices);
    return read;
}

// The warp runs along u and the weft along v. Without usable uvs the warp is level, as round a garment
// that stands along y, and runs along x where the cloth itself is level.
static void find_threads(const struct sheet *sheet, uint32_t triangle, point threads[2]) {
    const uint32_t *nodes = sheet->mesh.triangles[triangle];
    const point first = sheet_span(sheet, nodes[0], nodes[1]), second = sheet_span(sheet, nodes[0], nodes[2]);
    float(*uv)[2] = sheet->uvs[triangle];
    const point first_uv = point_unit((point){uv[1][0] - uv[0][0], uv[2][0] - uv[0][0]});
    const point second_uv = point_unit((point){uv[1][1] - uv[0][1], uv[2][1] - uv[0][1]});
    if (fabsf(point_cross(first_uv, second_uv)[2]) > 1e-5f) {
        threads[0] = point_unit(first * second_uv[1] - second * second_uv[0]);
        threads[1] = point_unit(second * first_uv[0] - first * first_uv[1]);
        return;
    }
    const point normal = point_unit(point_cross(first, second));
    const point level = point_cross((point){0, 1, 0}, normal);
    threads[0] = point_unit(point_length(level) > 0.3f ? level : (point){1, 0, 0} - normal * normal[0]);
    threads[1] = point_cross(normal, threads[0]);
}

static void place(struct sheet *sheet, const struct pose *pose) {
    for (uint32_t node = 0; node < sheet->mesh.node_count; node++)
        pose_apply(pose, sheet->rest[node], sheet->rest[node]);
    for (uint32_t triangle = 0; triangle < sheet->mesh.triangle_count; triangle++)
        for (point *thread = sheet->threads[triangle]; thread < sheet->threads[triangle] + 2; thread++) {
            double turned[3] = {(*thread)[0], (*thread)[1], (*thread)[2]};
            pose_rotate(pose, turned, turned);
            *thread = point_of(turned);
        }
}

// Each side's two ends take a quarter of the triangle if the angle that faces it is right, and the
// corner at that angle takes the rest; acute triangles are shared by their circumcentre (Meyer et al. 2003).
static void share_area(struct sheet *sheet, uint32_t triangle) {
    const float area = point_length(sheet_normal(sheet, triangle)) / 2;
    const uint32_t *nodes = sheet->mesh.triangles[triangle];
    point sides[3];
    float facing[3]; // for each side: its length squared, times the dot product at the corner that faces it
    for (int k = 0; k < 3; k++)
        sides[k] = sheet_span(sheet, nodes[(k + 1) % 3], nodes[(k + 2) % 3]);
    for (int k = 0; k < 3; k++)
        facing[k] = -point_dot(sides[k], sides[k]) * point_dot(sides[(k + 1) % 3], sides[(k + 2) % 3]);
    const float total = facing[0] + facing[1] + facing[2];
    const bool acute = facing[0] > 0 && facing[1] > 0 && facing[2] > 0;
    for (int k = 0; k < 3; k++)
        sheet->area[nodes[k]] += area * (acute           ? (total - facing[k]) / (2 * total)
                                         : facing[k] > 0 ? 0.25f
                                                         : 0.5f);
}

static float typical_spacing(const struct sheet *sheet) {
    double log_sum = 0;
    for (uint32_t triangle = 0; triangle < sheet->mesh.triangle_count; triangle++)
        log_sum += logbf(point_length(sheet_normal(sheet, triangle))) + 0.5;
    return (float)exp2(log_sum / sheet->mesh.triangle_count / 2);
}

static void find_areas(struct sheet *sheet) {
    memset(sheet->area, 0, sheet->mesh.node_count * sizeof *sheet->area);
    for (uint32_t triangle = 0; triangle < sheet->mesh.triangle_count; triangle++)
        share_area(sheet, triangle);
    for (uint32_t node = 0; node < sheet->mesh.node_count; node++)
        sheet->area[node] = greater(sheet->area[node], SPECK_SHARE * sheet->spacing * sheet->spacing);
}

static bool has_area(const struct sheet *sheet) {
    const uint32_t *nodes = sheet->mesh.triangles[0];
    return sheet->mesh.triangle_count > 0 && point_length(sheet_normal(sheet, 0)) >
                                                 1e-6f * point_length(sheet_span(sheet, nodes[0], nodes[1])) *
                                                     point_length(sheet_span(sheet, nodes[0], nodes[2]));
}

bool sheet_create(struct sheet *sheet, const struct cloth_def *def, struct error *error) {
    *sheet = (struct sheet){.revision = revision_next()};
    const char *key = def->grid.nodes[0] ? "grid" : "mesh";
    if (!(def->grid.nodes[0] ? read_grid(sheet, &def->grid) : read_mesh(sheet, &def->mesh)))
        return FAIL_OUT_OF_MEMORY(error);
    if (!has_area(sheet))
        return FAIL(error, ERROR_INVALID, "the %s has no area: its points lie on one line", key) ||
               AT_KEY(error, "cloths.%s.%s", def->name, key);
    for (uint32_t triangle = 0; triangle < sheet->mesh.triangle_count; triangle++)
        find_threads(sheet, triangle, sheet->threads[triangle]);
    place(sheet, &def->pose);
    sheet->given_vertices = sheet->mesh.vertex_count;
    sheet->spacing = typical_spacing(sheet);
    find_areas(sheet);
    if (!(sheet->spacing >= 1e-6f && sheet->spacing <= 1e4f))
        return FAIL(error, ERROR_INVALID,
                    "its nodes are about %.2g m apart, and must be from 1e-6 to 1e4 m apart",
                    sheet->spacing) ||
               AT_KEY(error, "cloths.%s.%s", def->name, key);
    return true;
}

static bool add_vertices(struct sheet *sheet, uint32_t vertex_count) {
    struct mesh *mesh = &sheet->mesh;
    if (!RESIZE(mesh->node_of_vertex, vertex_count) || !RESIZE(mesh->vertex_of_node, vertex_count) ||
        !RESIZE(sheet->rest, vertex_count) || !RESIZE(sheet->area, vertex_count))
        return false;
    for (; mesh->vertex_count < vertex_count; mesh->vertex_count++) {
        const struct added_vertex *added = sheet_added(sheet, mesh->vertex_count);
        mesh->node_of_vertex[mesh->vertex_count] = added->node;
        if (added->node < mesh->node_count)
            continue;
        mesh->vertex_of_node[mesh->node_count++] = mesh->vertex_count;
        for (int axis = 0; axis < 3; axis++) {
            const double first = sheet->rest[added->node][axis] =
                sheet->rest[mesh->node_of_vertex[added->parents[0]]][axis];
            for (int k = 1; k < 3; k++)
                sheet->rest[added->node][axis] +=
                    (sheet->rest[mesh->node_of_vertex[added->parents[k]]][axis] - first) * added->weights[k];
        }
    }
    return true;
}

bool sheet_recut(struct sheet *sheet, struct pattern *pattern) {
    struct mesh *mesh = &sheet->mesh;
    SWAP(sheet->shown, pattern->shown);
    SWAP(sheet->uvs, pattern->uvs);
    SWAP(sheet->threads, pattern->threads);
    SWAP(sheet->added, pattern->added);
    SWAP(mesh->severed, pattern->severed);
    sheet->grid[0] = sheet->grid[1] = 0;
    sheet->revision = revision_next();
    free(sheet->on_cut);
    if (!NEW(sheet->on_cut, sheet->given_vertices + pattern->added_count) ||
        !add_vertices(sheet, sheet->given_vertices + pattern->added_count) ||
        !RESIZE(mesh->triangles, pattern->triangle_count))
        return false;
    mesh->triangle_count = pattern->triangle_count;
    for (uint32_t triangle = 0; triangle < mesh->triangle_count; triangle++)
        for (int k = 0; k < 3; k++) {
            const uint32_t node = mesh->triangles[triangle][k] =
                mesh->node_of_vertex[sheet->shown[triangle][k]];
            sheet->on_cut[node] |= (mesh->severed[triangle] & ~(1u << k)) != 0;
        }
    find_areas(sheet);
    free(sheet->pieces);
    sheet->pieces = mesh_link(mesh) ? mesh_pieces(mesh) : NULL;
    return sheet->pieces != NULL;
}

void sheet_release(struct sheet *sheet) {
    mesh_release(&sheet->mesh);
    free(sheet->rest);
    free(sheet->area);
    free(sheet->added);
    free(sheet->on_cut);
    free(sheet->pieces);
    free(sheet->shown);
    free(sheet->uvs);
    free(sheet->threads);
    *sheet = (struct sheet){0};
}

void sheet_thread_weights(const struct sheet *sheet, uint32_t triangle, float weights[2][2]) {
    const uint32_t *nodes = sheet->mesh.triangles[triangle];
    const point first = sheet_span(sheet, nodes[0], nodes[1]), second = sheet_span(sheet, nodes[0], nodes[2]);
    const point normal = point_cross(first, second), warp = sheet->threads[triangle][0];
    const point weft = point_cross(point_unit(normal), warp);
    const float twice_area = point_length(normal);
    weights[0][0] = point_dot(second, weft) / twice_area;
    weights[0][1] = -point_dot(first, weft) / twice_area;
    weights[1][0] = -point_dot(second, warp) / twice_area;
    weights[1][1] = point_dot(first, warp) / twice_area;
}
