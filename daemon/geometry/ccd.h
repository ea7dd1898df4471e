// Continuous collision detection, for blades: when a moving point passes through a moving triangle, or one
// moving segment through another.
#pragma once

#include "daemon/geometry/closest.h"

// A point and a triangle, where `split` is 1, or two segments, where it is 2.
struct corners {
    point at[4];
};

// Their nearest points. The weights are positive before the split and negative from it on, so their
// sum leads from the second feature to the first.
struct nearest {
    float weights[4];
    point apart;
};

static inline point corners_sum(const struct corners *corners, const float weights[4]) {
    return (corners->at[1] - corners->at[0]) * weights[1] + (corners->at[2] - corners->at[0]) * weights[2] +
           (corners->at[3] - corners->at[0]) * weights[3];
}

static inline struct corners corners_between(const struct corners *from, const struct corners *to,
                                             float time) {
    struct corners between;
    for (int k = 0; k < 4; k++)
        between.at[k] = point_mix(from->at[k], to->at[k], time);
    return between;
}

// With at[3] - at[2], it spans the triangle's plane, or the one that both segments are parallel to.
static inline point corners_span(const struct corners *corners, int split) {
    return corners->at[3 - split] - corners->at[2 - split];
}

// Of that plane; not of unit length.
static inline point corners_normal(const struct corners *corners, int split) {
    return point_cross(corners_span(corners, split), corners->at[3] - corners->at[2]);
}

struct nearest corners_nearest(const struct corners *corners, int split);

// A moment at which the four corners lie in one plane. Only then can the features meet.
struct coplanar_moment {
    float time;
    bool was_above; // the first feature, along corners_normal()
};

// Finds those moments, in order, as the corners go straight from `from` to `to`. Returns how many.
int corners_coplanar(const struct corners *from, const struct corners *to, int split,
                     struct coplanar_moment moments[3]);
