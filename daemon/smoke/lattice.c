#include "daemon/smoke/lattice.h"

#include "daemon/geometry/pose.h"
#include "daemon/smoke/chord.h"
#include "kernels/smoke/ghosts.h"

#include <stdlib.h>
#include <string.h>

// Twice the area between a line and the edge from `a` to `b`, seen along that line. The two triangles
// of an edge get exactly opposite values, so no line slips between them.
static double edge_area(const coords a, const coords b, const coords line, int u, int v) {
    return (a[u] - line[u]) * (b[v] - line[v]) - (a[v] - line[v]) * (b[u] - line[u]);
}

static bool pierce_triangle(const double *const corners[3], struct crossing *crossing) {
    const int axis = crossing->axis, u = first_across(axis), v = second_across(axis);
    double areas[3];
    for (int k = 0; k < 3; k++)
        areas[k] = edge_area(corners[(k + 1) % 3], corners[(k + 2) % 3], crossing->at, u, v);
    int agreement = 0; // counted, since a branch on each sign would be a toss-up
    for (int k = 0; k < 3; k++)
        agreement += (areas[k] > 0) - (areas[k] < 0);
    if (abs(agreement) < 3)
        return false;
    crossing->at[axis] = 0;
    for (int k = 0; k < 3; k++) {
        crossing->weights[k] = areas[k] / (areas[0] + areas[1] + areas[2]);
        crossing->at[axis] += crossing->weights[k] * corners[k][axis];
    }
    coords_normal(corners[0], corners[1], corners[2], crossing->normal);
    return true;
}

static void cross_triangle(const struct smoke_grid *grid, const struct outline *mesh, uint32_t triangle,
                           int axes, crossing_visitor *visit, void *context) {
    const double *corners[3];
    EMPTY_BOX(low, high);
    for (int k = 0; k < 3; k++)
        coords_enclose(corners[k] = mesh->vertices[mesh->triangles[triangle][k]], low, high);
    const struct span span = lattice_span(grid, low, high);
    struct crossing crossing;
    crossing.triangle = triangle;
    UNROLLED_FOR (int axis = 0; axis < 3; axis++) {
        const int u = first_across(axis), v = second_across(axis);
        crossing.axis = axis;
        for (int32_t second = span.first[v]; axis < axes && second < span.end[v]; second++)
            for (int32_t first = span.first[u]; first < span.end[u]; first++) {
                crossing.at[u] = first;
                crossing.at[v] = second;
                if (pierce_triangle(corners, &crossing))
                    visit(context, &crossing);
            }
    }
}

// The stretch of the line along `axis`, through the other two coordinates of `at`, within a primitive.
static bool clip_line(const struct outline *outline, const coords at, int axis, double ends[2]) {
    const struct pose inverse = pose_inverse(&outline->pose);
    coords start = {at[0], at[1], at[2]}, direction = {0};
    start[axis] = 0;
    direction[axis] = 1;
    pose_apply(&inverse, start, start);
    pose_rotate(&inverse, direction, direction);
    return chord_find(&outline->primitive, start, direction, ends);
}

static struct span span_of(const struct smoke_grid *grid, const struct outline *outline, double margin) {
    coords low, high;
    outline_bounds(outline, low, high);
    for (int axis = 0; axis < 3; axis++) {
        low[axis] -= margin;
        high[axis] += margin;
    }
    return lattice_span(grid, low, high);
}

static void cross_primitive(const struct smoke_grid *grid, const struct outline *outline, int axis,
                            crossing_visitor *visit, void *context) {
    const struct span span = span_of(grid, outline, 0);
    const int u = first_across(axis), v = second_across(axis);
    for (int32_t second = span.first[v]; second < span.end[v]; second++)
        for (int32_t first = span.first[u]; first < span.end[u]; first++) {
            struct crossing crossing = {.axis = axis};
            crossing.at[u] = first;
            crossing.at[v] = second;
            double ends[2];
            if (!clip_line(outline, crossing.at, axis, ends))
                continue;
            for (int end = 0; end < 2; end++)
                if (isfinite(crossing.at[axis] = ends[end])) {
                    outline_distance(outline, crossing.at, crossing.normal);
                    visit(context, &crossing);
                }
        }
}

void lattice_cross(const struct smoke_grid *grid, const struct outline *outline, int axes,
                   crossing_visitor *visit, void *context) {
    for (uint32_t triangle = 0; triangle < outline->triangle_count; triangle++)
        cross_triangle(grid, outline, triangle, axes, visit, context);
    for (int axis = 0; !outline->is_mesh && axis < axes; axis++)
        cross_primitive(grid, outline, axis, visit, context);
}

// A byte for each cell of a span.
struct marks {
    struct span span;
    uint8_t *bytes;
};

static bool marks_create(struct marks *marks, struct span span, struct batch *scratch) {
    const size_t count = lattice_span_cells(&span);
    if (count == 0 || !batch_reserve(scratch, count, 1))
        return false;
    *marks = (struct marks){span, memset(scratch->items, 0, count)};
    return true;
}

// NULL outside the span.
static uint8_t *mark_at(const struct marks *marks, const int32_t at[3]) {
    size_t index = 0;
    for (int axis = 2; axis >= 0; axis--) {
        const int32_t first = marks->span.first[axis], end = marks->span.end[axis];
        if (at[axis] < first || at[axis] >= end)
            return NULL;
        index = index * (size_t)(end - first) + (size_t)(at[axis] - first);
    }
    return marks->bytes + index;
}

// Marks the first centre past a crossing with the change of winding number there.
static void mark_winding(void *context, const struct crossing *crossing) {
    const struct marks *marks = context;
    const int32_t past = lattice_count_below(crossing->at[0], marks->span.end[0]);
    uint8_t *mark = mark_at(marks, (int32_t[]){past, (int32_t)crossing->at[1], (int32_t)crossing->at[2]});
    if (mark)
        *mark += crossing->normal[0] < 0 ? 1 : -1;
}

// Visits the runs of marks that are not zero.
static void visit_marked(const struct smoke_grid *grid, const struct marks *marks, run_visitor *visit,
                         void *context) {
    const struct span *span = &marks->span;
    const uint8_t *mark = marks->bytes;
    for (int32_t z = span->first[2]; z < span->end[2]; z++)
        for (int32_t y = span->first[1]; y < span->end[1]; y++)
            for (int32_t x = span->first[0]; x < span->end[0];) {
                const int32_t start = x;
                const bool marked = *mark;
                for (; x < span->end[0] && (bool)*mark == marked; x++)
                    mark++;
                if (marked)
                    visit(context, grid_index(grid, (int32_t[]){start, y, z}), x - start);
            }
}

static void fill_mesh(const struct smoke_grid *grid, const struct outline *mesh, struct batch *scratch,
                      run_visitor *visit, void *context) {
    struct marks marks;
    if (!marks_create(&marks, span_of(grid, mesh, mesh->is_cavity ? INFINITY : 0), scratch))
        return;
    lattice_cross(grid, mesh, 1, mark_winding, &marks);
    const struct span *span = &marks.span;
    const uint8_t telling_bits = mesh->closure == CLOSURE_ORIENTED ? UINT8_MAX : 1;
    uint8_t *mark = marks.bytes;
    for (int32_t rows = (span->end[1] - span->first[1]) * (span->end[2] - span->first[2]); rows > 0; rows--) {
        uint8_t winding = 0;
        for (int32_t x = span->first[0]; x < span->end[0]; x++, mark++) {
            winding += *mark;
            *mark = ((winding & telling_bits) != 0) != mesh->is_cavity;
        }
    }
    visit_marked(grid, &marks, visit, context);
}

static void fill_primitive(const struct smoke_grid *grid, const struct outline *outline, run_visitor *visit,
                           void *context) {
    const struct span span = span_of(grid, outline, outline->is_cavity ? INFINITY : 0);
    for (int32_t z = span.first[2]; z < span.end[2]; z++)
        for (int32_t y = span.first[1]; y < span.end[1]; y++) {
            int32_t cuts[4] = {0, 0, 0, grid->cells[0]}; // the shape lies between the middle two
            double ends[2];
            if (clip_line(outline, (coords){0, y, z}, 0, ends))
                for (int end = 0; end < 2; end++)
                    cuts[1 + end] = lattice_count_below(ends[end], grid->cells[0]);
            for (int part = !outline->is_cavity; part < 3; part += 2)
                if (cuts[part + 1] > cuts[part])
                    visit(context, grid_index(grid, (int32_t[]){cuts[part], y, z}),
                          cuts[part + 1] - cuts[part]);
        }
}

void lattice_fill(const struct smoke_grid *grid, const struct outline *outline, struct batch *scratch,
                  run_visitor *visit, void *context) {
    if (!outline->is_mesh)
        fill_primitive(grid, outline, visit, context);
    else if (outline->closure != CLOSURE_OPEN)
        fill_mesh(grid, outline, scratch, visit, context);
}
