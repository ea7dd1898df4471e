#include "client/loader/pattern/triangulate.h"

#include "client/lib/failure.h"

#include <math.h>
#include <stdlib.h>

#define NO_EDGE UINT32_MAX
#define CLEARANCE 0.6 // in spacings, between the outline and an inner point
#define ROUNDING 1e-9 // as a share of a triangle's usual size

// Triangle t has the half-edges 3t, 3t + 1 and 3t + 2.
struct half_edge {
    uint32_t from, twin;
};

struct triangulation {
    struct vector *points;
    uint32_t outline_count;
    double side;       // 1 if the outline runs anticlockwise, and else -1
    double least_area; // doubled; anything smaller is rounding
    struct vector edges, unchecked;
};

static uint32_t next_edge(uint32_t edge) {
    return edge % 3 == 2 ? edge - 2 : edge + 1;
}

static struct half_edge *edge_at(const struct triangulation *mesh, uint32_t edge) {
    return (struct half_edge *)mesh->edges.items + edge;
}

static struct point point_at(const struct triangulation *mesh, uint32_t index) {
    return ((const struct point *)mesh->points->items)[index];
}

static struct point start_of(const struct triangulation *mesh, uint32_t edge) {
    return point_at(mesh, edge_at(mesh, edge)->from);
}

static double cross(struct point origin, struct point a, struct point b) {
    return (a.x - origin.x) * (b.y - origin.y) - (a.y - origin.y) * (b.x - origin.x);
}

static double dot(struct point origin, struct point a, struct point b) {
    return (a.x - origin.x) * (b.x - origin.x) + (a.y - origin.y) * (b.y - origin.y);
}

// Whether `point` is beyond the line from `a` to `b`, as seen from a triangle that has that side.
static bool is_beyond(const struct triangulation *mesh, struct point a, struct point b, struct point point) {
    return mesh->side * cross(a, b, point) < -mesh->least_area;
}

double outline_area(const struct point *outline, size_t count) {
    double doubled = 0;
    for (size_t k = 2; k < count; k++)
        doubled += cross(outline[0], outline[k - 1], outline[k]);
    return doubled / 2;
}

static void set_edge(const struct triangulation *mesh, uint32_t edge, struct half_edge value) {
    *edge_at(mesh, edge) = value;
    if (value.twin != NO_EDGE)
        edge_at(mesh, value.twin)->twin = edge;
}

// ---- Delaunay's condition ----

// True if the angles that face an edge add up to over 180°: the sine of their sum is then negative.
static bool wants_flip(const struct triangulation *mesh, uint32_t edge, uint32_t twin) {
    const struct point a = start_of(mesh, edge), b = start_of(mesh, twin);
    const struct point near = start_of(mesh, next_edge(next_edge(edge)));
    const struct point far = start_of(mesh, next_edge(next_edge(twin)));
    const double first = cross(near, a, b) * dot(far, b, a), second = dot(near, a, b) * cross(far, b, a);
    return mesh->side * (first + second) < -ROUNDING * dot(near, a, a) * dot(far, b, b);
}

// Lawson's flips. The outline's edges have no twins, so they stay.
static bool flip_unchecked(struct triangulation *mesh) {
    while (mesh->unchecked.count > 0) {
        const uint32_t edge = ((const uint32_t *)mesh->unchecked.items)[--mesh->unchecked.count];
        const uint32_t twin = edge_at(mesh, edge)->twin;
        if (twin == NO_EDGE || !wants_flip(mesh, edge, twin))
            continue;
        const uint32_t near = next_edge(next_edge(edge)), far = next_edge(next_edge(twin));
        const struct half_edge from_near = *edge_at(mesh, near), from_far = *edge_at(mesh, far);
        set_edge(mesh, edge, from_far);
        set_edge(mesh, twin, from_near);
        set_edge(mesh, near, (struct half_edge){from_near.from, far});
        const uint32_t around[] = {edge, next_edge(edge), twin, next_edge(twin)};
        if (!vector_append(&mesh->unchecked, around, sizeof *around, 4))
            return false;
    }
    return true;
}

static bool add_triangle(struct triangulation *mesh, const struct half_edge sides[3]) {
    const uint32_t first = (uint32_t)mesh->edges.count;
    if (!vector_extend(&mesh->edges, sizeof *sides, 3) ||
        !vector_append(&mesh->unchecked, (uint32_t[]){first, first + 1, first + 2}, sizeof first, 3))
        return false;
    for (uint32_t k = 0; k < 3; k++)
        set_edge(mesh, first + k, sides[k]);
    return true;
}

// ---- The outline ----

static bool crosses_itself(const struct triangulation *mesh) {
    const uint32_t count = mesh->outline_count;
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t j = 0; j < i; j++) {
            const struct point a = point_at(mesh, i), b = point_at(mesh, (i + 1) % count);
            const struct point c = point_at(mesh, j), d = point_at(mesh, j + 1);
            if (((is_beyond(mesh, a, b, c) && is_beyond(mesh, b, a, d)) ||
                 (is_beyond(mesh, a, b, d) && is_beyond(mesh, b, a, c))) &&
                cross(c, d, a) * cross(c, d, b) < 0)
                return true;
        }
    return false;
}

// A point of the outline that is not yet clipped off.
struct link {
    uint32_t next;
    uint32_t twin; // of the side that leads to the next
};

static bool is_ear(const struct triangulation *mesh, const struct link *links, uint32_t first) {
    const uint32_t tip = links[first].next, last = links[tip].next;
    const struct point a = point_at(mesh, first), b = point_at(mesh, tip), c = point_at(mesh, last);
    if (!is_beyond(mesh, b, a, c))
        return false;
    for (uint32_t other = links[last].next; other != first; other = links[other].next) {
        const struct point point = point_at(mesh, other);
        const bool is_across_slit = dot(point, a, a) < mesh->least_area ||
                                    dot(point, b, b) < mesh->least_area ||
                                    dot(point, c, c) < mesh->least_area;
        if (!is_across_slit && !is_beyond(mesh, a, b, point) && !is_beyond(mesh, b, c, point) &&
            !is_beyond(mesh, c, a, point))
            return false;
    }
    return true;
}

static bool clip_ears(struct triangulation *mesh, struct link *links, struct simd_error *error) {
    for (uint32_t k = 0; k < mesh->outline_count; k++)
        links[k] = (struct link){(k + 1) % mesh->outline_count, NO_EDGE};
    for (uint32_t left = mesh->outline_count, first = 0, misses = 0; left > 2; first = links[first].next) {
        if (!is_ear(mesh, links, first)) {
            if (++misses > left)
                return FAILURE(error, ERROR_INVALID, "its outline touches itself, or has no area");
            continue;
        }
        const uint32_t tip = links[first].next, last = links[tip].next;
        const struct half_edge sides[3] = {{first, links[first].twin},
                                           {tip, links[tip].twin},
                                           {last, left == 3 ? links[last].twin : NO_EDGE}};
        if (!add_triangle(mesh, sides))
            return FAILURE_OUT_OF_MEMORY(error);
        links[first] = (struct link){last, (uint32_t)mesh->edges.count - 1};
        left--;
        misses = 0;
    }
    return true;
}

// ---- The lattice ----

// The side of a triangle that a point is beyond, or NO_EDGE if it is inside.
static uint32_t side_toward(const struct triangulation *mesh, uint32_t first, struct point point) {
    for (uint32_t edge = first; edge < first + 3; edge++)
        if (is_beyond(mesh, start_of(mesh, edge), start_of(mesh, next_edge(edge)), point))
            return edge;
    return NO_EDGE;
}

// The first edge of the triangle round a point. A walk from the newest triangle finds it, unless the outline
// is in the way.
static uint32_t locate(const struct triangulation *mesh, struct point point) {
    const uint32_t count = (uint32_t)mesh->edges.count;
    for (uint32_t edge = count - 1, steps = 0; edge != NO_EDGE && steps < count; steps++) {
        const uint32_t first = edge - edge % 3, side = side_toward(mesh, first, point);
        if (side == NO_EDGE)
            return first;
        edge = edge_at(mesh, side)->twin;
    }
    for (uint32_t first = count; first > 0; first -= 3)
        if (side_toward(mesh, first - 3, point) == NO_EDGE)
            return first - 3;
    return NO_EDGE;
}

// Splits its triangle in three. One of those is flat if the point is on an edge, and the flips remove it.
static bool insert(struct triangulation *mesh, struct point point) {
    const uint32_t first = locate(mesh, point), added = (uint32_t)mesh->edges.count;
    const uint32_t centre = (uint32_t)mesh->points->count;
    if (first == NO_EDGE)
        return true;
    const struct half_edge a = *edge_at(mesh, first), b = *edge_at(mesh, first + 1),
                           c = *edge_at(mesh, first + 2);
    edge_at(mesh, first + 2)->from = centre;
    return vector_append(mesh->points, &point, sizeof point, 1) &&
           VECTOR_PUSH(&mesh->unchecked, uint32_t, first) &&
           add_triangle(mesh, (struct half_edge[]){b, {c.from, NO_EDGE}, {centre, first + 1}}) &&
           add_triangle(mesh, (struct half_edge[]){c, {a.from, first + 2}, {centre, added + 1}}) &&
           flip_unchecked(mesh);
}

static bool is_well_inside(const struct triangulation *mesh, struct point point, double clearance) {
    bool is_inside = false;
    for (uint32_t k = 0; k < mesh->outline_count; k++) {
        const struct point a = point_at(mesh, k), b = point_at(mesh, (k + 1) % mesh->outline_count);
        if (point.y < fmin(a.y, b.y) - clearance || point.y > fmax(a.y, b.y) + clearance)
            continue;
        const double along = fmin(fmax(dot(a, b, point) / dot(a, b, b), 0), 1);
        if (hypot(a.x + along * (b.x - a.x) - point.x, a.y + along * (b.y - a.y) - point.y) < clearance)
            return false;
        is_inside ^= (a.y > point.y) != (b.y > point.y) && (cross(a, b, point) > 0) == (b.y > a.y);
    }
    return is_inside;
}

// The lattice is centred on the outline's box, so that mirrored panels get mirrored points.
static bool insert_lattice(struct triangulation *mesh, double spacing) {
    struct point low = point_at(mesh, 0), high = low;
    for (uint32_t k = 1; k < mesh->outline_count; k++) {
        const struct point point = point_at(mesh, k);
        low = (struct point){fmin(low.x, point.x), fmin(low.y, point.y)};
        high = (struct point){fmax(high.x, point.x), fmax(high.y, point.y)};
    }
    const double row_height = spacing * sqrt(3) / 2;
    const int rows = (int)((high.y - low.y) / row_height / 2),
              columns = (int)((high.x - low.x) / spacing / 2) + 1;
    for (int row = -rows; row <= rows; row++)
        for (int column = -columns; column <= columns; column++) {
            const double across = row % 2 ? 0.5 - column : column; // to and fro, for short walks
            const struct point point = {(low.x + high.x) / 2 + across * spacing,
                                        (low.y + high.y) / 2 + row * row_height};
            if (is_well_inside(mesh, point, CLEARANCE * spacing) && !insert(mesh, point))
                return false;
        }
    return true;
}

static bool fill(struct triangulation *mesh, struct link *links, double spacing, struct vector *triangles,
                 struct simd_error *error) {
    if (mesh->outline_count < 3)
        return FAILURE(error, ERROR_INVALID, "its outline has no area");
    if (crosses_itself(mesh))
        return FAILURE(error, ERROR_INVALID, "its outline crosses itself");
    if (!clip_ears(mesh, links, error))
        return false;
    uint32_t *corners = flip_unchecked(mesh) && insert_lattice(mesh, spacing)
                            ? vector_extend(triangles, sizeof(uint32_t[3]), mesh->edges.count / 3)
                            : NULL;
    for (uint32_t edge = 0; corners && edge < mesh->edges.count; edge++)
        corners[edge] = edge_at(mesh, edge)->from;
    return corners || FAILURE_OUT_OF_MEMORY(error);
}

bool triangulate(struct vector *points, double spacing, struct vector *triangles, struct simd_error *error) {
    const double area = outline_area(points->items, points->count);
    struct triangulation mesh = {points, (uint32_t)points->count, area < 0 ? -1 : 1,
                                 .least_area = ROUNDING * fmin(spacing * spacing, fabs(area))};
    struct link *links = calloc(points->count + 1, sizeof *links);
    const bool ok = links ? fill(&mesh, links, spacing, triangles, error) : FAILURE_OUT_OF_MEMORY(error);
    free(links);
    free(mesh.edges.items);
    free(mesh.unchecked.items);
    return ok;
}
