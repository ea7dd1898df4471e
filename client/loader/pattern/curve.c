#include "client/loader/pattern/curve.h"

#include "client/lib/failure.h"
#include "client/loader/base/json_numbers.h"

#include <math.h>
#include <string.h>

static struct point between(struct point a, struct point b, double share) {
    return (struct point){a.x + share * (b.x - a.x), a.y + share * (b.y - a.y)};
}

// Curves are given in the edge's own frame, where it runs from (0, 0) to (1, 0).
static void trace_bezier(struct curve *curve, double (*controls)[2], int count) {
    for (int k = 0; k <= CURVE_SEGMENTS; k++) {
        struct point points[4] = {{0, 0}};
        for (int i = 0; i < count; i++)
            points[i + 1] = (struct point){controls[i][0], controls[i][1]};
        points[count + 1] = (struct point){1, 0};
        for (int left = count + 1; left > 0; left--)
            for (int i = 0; i < left; i++)
                points[i] = between(points[i], points[i + 1], (double)k / CURVE_SEGMENTS);
        curve->points[k] = points[0];
    }
}

static bool is_set(const json_t *flag) {
    return json_is_true(flag) || json_number_value(flag) != 0;
}

// The parameters are those of an arc in SVG: a radius, whether it is the long way round, and whether it runs
// anticlockwise. As there, a radius that is too small gives a half circle.
static bool trace_arc(struct curve *curve, const json_t *parameters, double chord) {
    const double radius = fmax(json_number_value(json_array_get(parameters, 0)) / chord, 0.5);
    const double short_way = asin(0.5 / radius);
    const double half = is_set(json_array_get(parameters, 1)) ? M_PI - short_way : short_way;
    const double side = is_set(json_array_get(parameters, 2)) ? -1 : 1;
    for (int k = 0; k <= CURVE_SEGMENTS; k++) {
        const double angle = half * (2.0 * k / CURVE_SEGMENTS - 1);
        curve->points[k] =
            (struct point){0.5 + radius * sin(angle), side * radius * (cos(angle) - cos(half))};
    }
    return json_array_size(parameters) == 3 && json_number_value(json_array_get(parameters, 0)) > 0;
}

static bool trace(struct curve *curve, const json_t *curvature, double chord) {
    const char *type = json_string_value(json_object_get(curvature, "type")) ?: "";
    const json_t *parameters = json_object_get(curvature, "params");
    if (strcmp(type, "circle") == 0)
        return trace_arc(curve, parameters, chord);
    double controls[2][2] = {{0}};
    const int count = curve->is_straight ? 0 : strcmp(type, "cubic") == 0 ? 2 : 1;
    bool ok = curve->is_straight || json_numbers(curvature, controls[0], 2);
    if (strcmp(type, "quadratic") == 0 || strcmp(type, "cubic") == 0) {
        ok = json_array_size(parameters) == (size_t)count;
        for (int k = 0; ok && k < count; k++)
            ok = json_numbers(json_array_get(parameters, (size_t)k), controls[k], 2);
    }
    trace_bezier(curve, controls, count);
    return ok;
}

bool curve_read(struct curve *curve, struct point start, struct point end, const json_t *curvature,
                struct simd_error *error) {
    const struct point chord = {end.x - start.x, end.y - start.y};
    curve->is_straight = !curvature || json_is_null(curvature);
    if (chord.x == 0 && chord.y == 0)
        return FAILURE(error, ERROR_INVALID, "both of its ends are at one point");
    if (!trace(curve, curvature, hypot(chord.x, chord.y)))
        return FAILURE(error, ERROR_INVALID,
                       "its `curvature` must be [x, y], or have the `type` quadratic, cubic or circle with "
                       "that type's `params`");
    curve->lengths[0] = 0;
    for (int k = 0; k <= CURVE_SEGMENTS; k++) {
        struct point *point = &curve->points[k];
        *point = (struct point){start.x + point->x * chord.x - point->y * chord.y,
                                start.y + point->x * chord.y + point->y * chord.x};
        if (k > 0)
            curve->lengths[k] = curve->lengths[k - 1] + hypot(point->x - point[-1].x, point->y - point[-1].y);
    }
    return true;
}

struct point curve_at(const struct curve *curve, double share) {
    const double length = share * curve->lengths[CURVE_SEGMENTS];
    int k = 0;
    while (k + 1 < CURVE_SEGMENTS && curve->lengths[k + 1] <= length)
        k++;
    return between(curve->points[k], curve->points[k + 1],
                   (length - curve->lengths[k]) / (curve->lengths[k + 1] - curve->lengths[k]));
}
