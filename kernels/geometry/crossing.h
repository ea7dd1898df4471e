// Whether a segment, or a ray along x, passes through a triangle.
#pragma once

#include "kernels/vector.h"

// Whether points at two heights are on opposite sides of a plane, and further than `tolerance` from it.
INLINE mask straddles(lanes first, lanes last, float tolerance) {
    return (minimum(first, last) < -tolerance) & (maximum(first, last) > tolerance);
}

// The segment must straddle the triangle's plane, so that a touch is no crossing. `normal` is the triangle's,
// of unit length.
INLINE mask segment_crosses_triangle(lanes3 from, lanes3 to, const lanes3 corners[3], lanes3 normal,
                                     float tolerance) {
    const lanes first = dot(subtract(from, corners[0]), normal), last = dot(subtract(to, corners[0]), normal);
    mask crosses = straddles(first, last, tolerance);
    if (!any(crosses))
        return crosses;
    const lanes3 hit = mix3(from, to, first / choose(crosses, first - last, splat(1)));
    for (int k = 0; k < 3; k++)
        crosses = crosses & (dot(cross(subtract(corners[k], hit), subtract(corners[(k + 1) % 3], hit)),
                                 normal) >= 0.0f);
    return crosses;
}

// The signed crossing of a triangle by the ray from `origin` along +x: 1 if the ray passes through along the
// normal, -1 if against it, and 0 for a miss. Two triangles break ties on their shared side consistently,
// even for a ray that hits it exactly, so the sum over a closed mesh is its winding number.
INLINE lanes ray_winding(lanes3 origin, const lanes3 corners[3]) {
    lanes turns = splat(0), depth = splat(0);
    for (int k = 0; k < 3; k++) {
        const lanes3 a = subtract(corners[(k + 1) % 3], origin), b = subtract(corners[(k + 2) % 3], origin);
        const lanes area = a.y * b.z - a.z * b.y;
        const lanes side = choose(area != 0.0f, area, choose(a.z != b.z, a.z - b.z, b.y - a.y));
        turns += choose(side > 0.0f, splat(1), choose(side < 0.0f, splat(-1), splat(0)));
        depth += area * (corners[k].x - origin.x);
    }
    return choose((magnitude(turns) == 3.0f) & (depth * turns > 0.0f), turns / 3.0f, splat(0));
}
