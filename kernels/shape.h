// Signed distances to the shapes that have a formula. Negative is inside the solid.
#pragma once

#include "kernels/vector.h"

// A sphere, a capsule and a box are each a box grown by a radius: of no size, of only a height, and
// with no radius. A plane is solid behind its normal.
struct primitive {
    float half_size[3];
    float radius;
    float normal[3]; // a plane's, of unit length; zero for the others
    float sign;      // -1 for a cavity, else 1
};

// A collider at one moment.
struct collider_frame {
    struct rigid pose;
    struct primitive size;
};

struct surface {
    lanes distance;
    lanes3 normal; // out of the solid
};

INLINE bool is_plane(const struct primitive *shape) {
    return shape->normal[0] != 0 || shape->normal[1] != 0 || shape->normal[2] != 0;
}

INLINE lanes sign_of(lanes value) {
    return choose(value < 0.0f, splat(-1), splat(1));
}

// How far a sphere, a capsule or a box reaches along a unit vector.
INLINE lanes primitive_support(const struct primitive *shape, lanes3 direction) {
    return dot(splat3(shape->half_size),
               vector(magnitude(direction.x), magnitude(direction.y), magnitude(direction.z))) +
           shape->radius;
}

// The nearest surface to a point in the shape's own frame.
INLINE struct surface primitive_surface(const struct primitive *shape, lanes3 place) {
    struct surface surface;
    if (is_plane(shape)) {
        surface.normal = scale(splat3(shape->normal), splat(shape->sign));
        surface.distance = dot(place, surface.normal);
        return surface;
    }
    const lanes zero = splat(0);
    lanes3 beyond = subtract(vector(magnitude(place.x), magnitude(place.y), magnitude(place.z)),
                             splat3(shape->half_size));
    lanes3 outside = vector(maximum(beyond.x, zero), maximum(beyond.y, zero), maximum(beyond.z, zero));
    lanes gap = length_of(outside), nearest_face = maximum(beyond.x, maximum(beyond.y, beyond.z));
    mask on_x = beyond.x == nearest_face, on_y = invert(on_x) & (beyond.y == nearest_face);
    lanes3 face = vector(choose(on_x, splat(1), zero), choose(on_y, splat(1), zero),
                         choose(on_x | on_y, zero, splat(1)));
    lanes3 away = choose3(gap > 0.0f, scale(outside, 1.0f / (gap + TINY)), face);
    surface.distance = (gap + minimum(nearest_face, zero) - shape->radius) * shape->sign;
    surface.normal =
        scale(vector(away.x * sign_of(place.x), away.y * sign_of(place.y), away.z * sign_of(place.z)),
              splat(shape->sign));
    return surface;
}
