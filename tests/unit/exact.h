// Geometry by brute force in double precision, which shares no code with the kernels that it checks.
#pragma once

#include "tests/unit/random.h"

#include <math.h>
#include <stdbool.h>

typedef struct {
    double x, y, z;
} exact;

static inline exact exact_add(exact a, exact b, double factor) {
    return (exact){a.x + b.x * factor, a.y + b.y * factor, a.z + b.z * factor};
}

static inline exact exact_between(exact from, exact to) {
    return exact_add(to, from, -1);
}

static inline exact exact_mix(exact from, exact to, double fraction) {
    return exact_add(from, exact_between(from, to), fraction);
}

static inline double exact_dot(exact a, exact b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline exact exact_cross(exact a, exact b) {
    return (exact){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline double exact_length(exact a) {
    return sqrt(exact_dot(a, a));
}

static inline double exact_distance(exact a, exact b) {
    return exact_length(exact_between(a, b));
}

static inline exact exact_unit(exact a) {
    return exact_add((exact){0, 0, 0}, a, 1 / exact_length(a));
}

// Twice as long as the triangle's area.
static inline exact exact_normal(const exact corners[3]) {
    return exact_cross(exact_between(corners[0], corners[1]), exact_between(corners[0], corners[2]));
}

// Six times the signed volume of a tetrahedron.
static inline double exact_volume(exact a, exact b, exact c, exact d) {
    return exact_dot(exact_normal((exact[]){a, b, c}), exact_between(a, d));
}

// The nearest point that floats can hold, so that a kernel and its reference get the same input.
static inline exact exact_rounded(exact a) {
    return (exact){(float)a.x, (float)a.y, (float)a.z};
}

static inline exact random_point(double reach) {
    const double x = random_between(-reach, reach), y = random_between(-reach, reach);
    return exact_rounded((exact){x, y, random_between(-reach, reach)});
}

static inline double distance_to_segment(exact place, exact from, exact to) {
    const exact span = exact_between(from, to);
    const double squared = exact_dot(span, span);
    const double along = squared > 0 ? exact_dot(exact_between(from, place), span) / squared : 0;
    return exact_distance(place, exact_mix(from, to, fmin(fmax(along, 0), 1)));
}

// To its plane if the point lies over it, and else to the nearest side.
static inline double distance_to_triangle(exact place, const exact corners[3]) {
    const exact normal = exact_normal(corners);
    double to_sides = INFINITY;
    bool is_over = true;
    for (int k = 0; k < 3; k++) {
        const exact from = corners[k], to = corners[(k + 1) % 3];
        to_sides = fmin(to_sides, distance_to_segment(place, from, to));
        is_over &= exact_dot(exact_normal((exact[]){from, to, place}), normal) > 0;
    }
    return is_over ? fabs(exact_dot(exact_between(corners[0], place), exact_unit(normal))) : to_sides;
}

// The distance to one segment is convex along the other, so a ternary search finds the least.
static inline double distance_between_segments(const exact ends[4]) {
    exact low = ends[0], high = ends[1];
    for (int round = 0; round < 80; round++) {
        const exact first = exact_mix(low, high, 1.0 / 3), second = exact_mix(low, high, 2.0 / 3);
        if (distance_to_segment(first, ends[2], ends[3]) < distance_to_segment(second, ends[2], ends[3]))
            high = second;
        else
            low = first;
    }
    return distance_to_segment(low, ends[2], ends[3]);
}

// Signed, and positive from behind the triangle (Van Oosterom and Strackee 1983).
static inline double solid_angle(exact place, const exact corners[3]) {
    const exact a = exact_unit(exact_between(place, corners[0])),
                b = exact_unit(exact_between(place, corners[1])),
                c = exact_unit(exact_between(place, corners[2]));
    return 2 *
           atan2(exact_dot(a, exact_cross(b, c)), 1 + exact_dot(a, b) + exact_dot(b, c) + exact_dot(c, a));
}
