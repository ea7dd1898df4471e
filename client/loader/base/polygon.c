#include "client/loader/base/polygon.h"

#include "client/lib/failure.h"

#include <string.h>

enum { MAX_CONCAVE_CORNERS = 2000 }; // clipping ears takes time that grows faster than the polygon

struct polygon {
    const float (*positions)[3];
    struct corner *corners;
    size_t count;
    double normal[3];
};

static const float *point(const struct polygon *polygon, size_t index) {
    return polygon->positions[polygon->corners[index % polygon->count].vertex];
}

// One component of (b − a) × (c − a).
static double cross(const float a[3], const float b[3], const float c[3], int axis) {
    const int u = (axis + 1) % 3, v = (axis + 2) % 3;
    return ((double)b[u] - a[u]) * ((double)c[v] - a[v]) - ((double)b[v] - a[v]) * ((double)c[u] - a[u]);
}

// Positive if a, b, c go round the same way as the polygon.
static double turn(const struct polygon *polygon, const float a[3], const float b[3], const float c[3]) {
    double sum = 0;
    for (int axis = 0; axis < 3; axis++)
        sum += polygon->normal[axis] * cross(a, b, c, axis);
    return sum;
}

static bool is_convex_at(const struct polygon *polygon, size_t tip) {
    return turn(polygon, point(polygon, tip - 1), point(polygon, tip), point(polygon, tip + 1)) > 0;
}

static bool coincide(const float a[3], const float b[3]) {
    return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
}

// An ear is a convex corner whose triangle holds no other corner. Corners that repeat its own do not count:
// they are how a face with a hole is written.
static bool is_ear(const struct polygon *polygon, size_t tip) {
    if (!is_convex_at(polygon, tip))
        return false;
    const float *a = point(polygon, tip - 1), *b = point(polygon, tip), *c = point(polygon, tip + 1);
    for (size_t i = tip + 2; i < tip - 1 + polygon->count; i++) {
        const float *other = point(polygon, i);
        if (turn(polygon, c, a, other) >= 0 && turn(polygon, a, b, other) >= 0 &&
            turn(polygon, b, c, other) >= 0 && !coincide(other, a) && !coincide(other, b) &&
            !coincide(other, c))
            return false;
    }
    return true;
}

// Stops at a triangle, or where no ear is left because the polygon is flat or crosses itself.
static bool clip_ears(struct polygon *polygon, struct mesh *mesh, struct simd_error *error) {
    struct corner *corners = polygon->corners;
    for (size_t tip = 1, misses = 0; polygon->count > 3 && misses < polygon->count;) {
        const size_t count = polygon->count, at = tip % count;
        if (!is_ear(polygon, at + count)) {
            tip = at + 1;
            misses++;
            continue;
        }
        if (!mesh_add_triangle(mesh, &corners[(at + count - 1) % count], &corners[at],
                               &corners[(at + 1) % count], error))
            return false;
        memmove(&corners[at], &corners[at + 1], (count - at - 1) * sizeof *corners);
        polygon->count--;
        tip = at + 1;
        misses = 0;
    }
    return true;
}

static bool is_convex(struct polygon *polygon) {
    for (size_t i = 2; i < polygon->count; i++)
        for (int axis = 0; axis < 3; axis++)
            polygon->normal[axis] += cross(point(polygon, 0), point(polygon, i - 1), point(polygon, i), axis);
    for (size_t tip = 1; tip <= polygon->count; tip++)
        if (!is_convex_at(polygon, tip))
            return false;
    return true;
}

bool polygon_add(struct mesh *mesh, struct corner *corners, size_t count, struct simd_error *error) {
    struct polygon polygon = {.positions = mesh->positions.items, .corners = corners, .count = count};
    if (count > 3 && !is_convex(&polygon)) {
        if (count > MAX_CONCAVE_CORNERS)
            return FAILURE(error, ERROR_LIMIT, "a concave face has more than %d corners; export triangles",
                           MAX_CONCAVE_CORNERS);
        if (!clip_ears(&polygon, mesh, error))
            return false;
    }
    for (size_t i = 2; i < polygon.count; i++)
        if (!mesh_add_triangle(mesh, &corners[0], &corners[i - 1], &corners[i], error))
            return false;
    return true;
}
