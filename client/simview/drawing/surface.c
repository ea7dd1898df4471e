#include "client/simview/drawing/surface.h"

#include "client/simview/drawing/strain.h"

#include <stdlib.h>

enum { MERIDIANS = 64, PARALLELS_PER_CAP = 16, PATTERN_REPEATS = 10 };

static const float SMOOTH_COSINE = 0.8f; // a face that leans further from its vertex's normal is at a crease

static bool add_quad(struct vector *vertices, const struct vertex corners[4]) {
    const struct vertex halves[6] = {corners[0], corners[1], corners[2], corners[0], corners[2], corners[3]};
    return vector_append(vertices, halves, sizeof *halves, 6);
}

static bool add_rectangle(struct vector *vertices, vec centre, vec u, vec v, vec normal) {
    return add_quad(vertices, (struct vertex[]){{.position = centre - u - v, .normal = normal},
                                                {.position = centre + u - v, .normal = normal},
                                                {.position = centre + u + v, .normal = normal},
                                                {.position = centre - u + v, .normal = normal}});
}

bool surface_add_box(struct vector *vertices, vec size) {
    static const vec axes[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    const vec half = size / 2;
    for (int face = 0; face < 6; face++) {
        const float sign = face < 3 ? 1 : -1;
        const vec normal = axes[face % 3] * sign, u = axes[(face + 1) % 3] * sign, v = axes[(face + 2) % 3];
        if (!add_rectangle(vertices, normal * half, u * half, v * half, normal))
            return false;
    }
    return true;
}

// The equator comes twice, once for each cap, and the band between the two is the cylinder.
static struct vertex capsule_vertex(int parallel, int meridian, float radius, float length) {
    const bool is_upper = parallel > PARALLELS_PER_CAP;
    const float latitude =
        (float)M_PI_2 * (float)(parallel - is_upper - PARALLELS_PER_CAP) / PARALLELS_PER_CAP;
    const float longitude = 2 * (float)M_PI * (float)(meridian % MERIDIANS) / MERIDIANS;
    const vec normal = {cosf(latitude) * sinf(longitude), sinf(latitude), cosf(latitude) * cosf(longitude)};
    return (struct vertex){.position = normal * radius + (vec){0, is_upper ? length / 2 : -length / 2, 0},
                           .normal = normal};
}

bool surface_add_capsule(struct vector *vertices, float radius, float length) {
    for (int parallel = 0; parallel <= 2 * PARALLELS_PER_CAP; parallel++)
        for (int meridian = 0; meridian < MERIDIANS; meridian++)
            if (!add_quad(vertices,
                          (struct vertex[]){capsule_vertex(parallel, meridian, radius, length),
                                            capsule_vertex(parallel, meridian + 1, radius, length),
                                            capsule_vertex(parallel + 1, meridian + 1, radius, length),
                                            capsule_vertex(parallel + 1, meridian, radius, length)}))
                return false;
    return true;
}

bool surface_add_square(struct vector *vertices, vec centre, vec normal, float half_side, vec uv_origin,
                        float uv_metres) {
    const vec u = vec_across(normal), v = vec_cross(normal, u);
    const size_t first = vertices->count;
    if (!add_rectangle(vertices, centre, u * half_side, v * half_side, normal))
        return false;
    for (size_t i = first; i < vertices->count; i++) {
        struct vertex *vertex = (struct vertex *)vertices->items + i;
        vertex->uv[0] = vec_dot(vertex->position - uv_origin, u) / uv_metres;
        vertex->uv[1] = vec_dot(vertex->position - uv_origin, v) / uv_metres;
    }
    return true;
}

static size_t rows_of_three(const struct simd_field *field) {
    return field->bytes / sizeof(float[3]);
}

// The triangle's vertices, or NULL if it names one that is not there. Fills the corners' positions.
static const uint32_t *fetch_triangle(const struct simd_field *positions, const struct simd_field *triangles,
                                      size_t index, struct vertex corners[3]) {
    const uint32_t *triangle = (const uint32_t *)triangles->data + 3 * index;
    for (int corner = 0; corner < 3; corner++) {
        if (triangle[corner] >= rows_of_three(positions))
            return NULL;
        corners[corner] = (struct vertex){
            .position = vec_load((const float *)positions->data + 3 * (size_t)triangle[corner])};
    }
    return triangle;
}

// Its length is twice the triangle's area.
static vec face_normal(const struct vertex corners[3]) {
    return vec_cross(corners[1].position - corners[0].position, corners[2].position - corners[0].position);
}

static void reverse_winding(struct vertex corners[3]) {
    const struct vertex second = corners[1];
    corners[1] = corners[2];
    corners[2] = second;
}

bool surface_add_mesh(struct vector *vertices, const struct simd_field *positions,
                      const struct simd_field *triangles) {
    vec *sums = calloc(rows_of_three(positions) + 1, sizeof *sums);
    bool ok = sums != NULL;
    struct vertex corners[3];
    for (size_t i = 0; ok && i < rows_of_three(triangles); i++) {
        const uint32_t *triangle = fetch_triangle(positions, triangles, i, corners);
        for (int corner = 0; triangle && corner < 3; corner++)
            sums[triangle[corner]] += vec_unit(face_normal(corners));
    }
    for (size_t i = 0; ok && i < rows_of_three(triangles); i++) {
        const uint32_t *triangle = fetch_triangle(positions, triangles, i, corners);
        if (!triangle)
            continue;
        const vec face = vec_unit(face_normal(corners));
        for (int corner = 0; corner < 3; corner++) {
            const vec smooth = vec_unit(sums[triangle[corner]]);
            corners[corner].normal = vec_dot(smooth, face) > SMOOTH_COSINE ? smooth : face;
        }
        ok = vector_append(vertices, corners, sizeof *corners, 3);
    }
    free(sums);
    return ok;
}

static float pattern_scale(const struct simd_field *uvs) {
    struct box range = EMPTY_BOX;
    const float *values = uvs->data;
    for (size_t i = 0; i < uvs->bytes / sizeof(float[2]); i++)
        box_include(&range, (vec){values[2 * i], values[2 * i + 1]});
    const float extent = fmaxf(range.high[0] - range.low[0], range.high[1] - range.low[1]);
    return extent > 0 ? PATTERN_REPEATS / extent : 0;
}

bool surface_add_cloth(struct vector *vertices, const struct cloth_surface *cloth) {
    const struct simd_field *positions = cloth->positions, *triangles = cloth->triangles;
    const struct simd_field *normals = cloth->normals, *uvs = cloth->uvs, *strain = cloth->strain;
    const uint32_t *sewn =
        cloth->sewn && 3 * cloth->sewn->bytes == positions->bytes ? cloth->sewn->data : NULL;
    const bool has_strain = strain && strain->bytes == positions->bytes;
    const bool has_normals = normals && normals->bytes == positions->bytes;
    const bool has_uvs = uvs && uvs->bytes == 2 * triangles->bytes;
    const float uv_scale = has_uvs ? pattern_scale(uvs) : 0;
    for (size_t i = 0; i < rows_of_three(triangles); i++) {
        struct vertex corners[3];
        const uint32_t *triangle = fetch_triangle(positions, triangles, i, corners);
        if (!triangle)
            continue;
        const vec face = vec_unit(face_normal(corners));
        for (size_t corner = 0; corner < 3; corner++) {
            const vec given =
                has_normals ? vec_load((const float *)normals->data + 3 * (size_t)triangle[corner]) : face;
            corners[corner].normal = vec_dot(given, given) > 0 ? given : face;
            corners[corner].seam = sewn && sewn[triangle[corner]] ? 1 : 0;
            if (has_strain)
                corners[corner].strain =
                    strain_shown((const float *)strain->data + 3 * (size_t)triangle[corner]);
            for (size_t axis = 0; has_uvs && axis < 2; axis++)
                corners[corner].uv[axis] = uv_scale * ((const float *)uvs->data)[6 * i + 2 * corner + axis];
        }
        if (vec_dot(face, corners[0].normal + corners[1].normal + corners[2].normal) < 0)
            reverse_winding(corners);
        if (!vector_append(vertices, corners, sizeof *corners, 3))
            return false;
    }
    return true;
}

static vec rotate(const float quaternion[4], vec vector) {
    const vec axis = vec_load(quaternion), twice = 2 * vec_cross(axis, vector);
    return vector + quaternion[3] * twice + vec_cross(axis, twice);
}

void surface_place(struct vertex *vertices, size_t count, const float pose[7]) {
    for (size_t i = 0; i < count; i++) {
        vertices[i].position = rotate(pose + 3, vertices[i].position) + vec_load(pose);
        vertices[i].normal = rotate(pose + 3, vertices[i].normal);
    }
}

void surface_turn_inwards(struct vertex *vertices, size_t count) {
    double volume = 0;
    for (size_t i = 0; i < count; i += 3)
        volume += vec_dot(vertices[i].position - vertices[0].position, face_normal(&vertices[i]));
    for (size_t i = 0; volume > 0 && i < count; i++) {
        vertices[i].normal = -vertices[i].normal;
        if (i % 3 == 2)
            reverse_winding(&vertices[i - 2]);
    }
}
