#include "client/simview/drawing/fallen.h"

// Distances are sorted into octaves, from 2^LOWEST_OCTAVE metres up. The subject ends at the first
// GAP_OCTAVES empty ones, once it holds 1 / LEAST_SUBJECT of the triangles.
enum { LOWEST_OCTAVE = -16, OCTAVES = 48, GAP_OCTAVES = 3, LEAST_SUBJECT = 10 };

static int octave_of(float distance) {
    return (int)fminf(fmaxf(log2f(distance) - LOWEST_OCTAVE, 0), OCTAVES - 1);
}

static vec nearest_to(const struct vertex *vertices, size_t count, vec anchor) {
    vec nearest = vertices[0].position;
    for (size_t k = 1; k < count; k++)
        if (vec_length(vertices[k].position - anchor) < vec_length(nearest - anchor))
            nearest = vertices[k].position;
    return nearest;
}

float fallen_height(const struct vertex *vertices, size_t count, vec anchor, vec up) {
    if (count == 0)
        return -INFINITY;
    const vec centre = nearest_to(vertices, count, anchor);
    size_t triangles[OCTAVES] = {0}; // by their furthest corner
    for (size_t first = 0; first < count; first += 3) {
        float furthest = 0;
        for (size_t k = first; k < first + 3; k++)
            furthest = fmaxf(furthest, vec_length(vertices[k].position - centre));
        triangles[octave_of(furthest)]++;
    }
    size_t within = 0;
    for (int octave = 0, gap = 0; octave < OCTAVES && within < count / 3; octave++) {
        within += triangles[octave];
        gap = triangles[octave] ? 0 : gap + 1;
        if (gap >= GAP_OCTAVES && within * LEAST_SUBJECT >= count / 3)
            return vec_dot(centre, up) - ldexpf(1, LOWEST_OCTAVE + octave);
    }
    return -INFINITY;
}
