// What a body contains, and its nearest point.
#include "daemon/geometry/body.h"

#include "daemon/geometry/closest.h"

// Along no axis or diagonal, so that the ray misses the edges of meshes that people make.
static const point ray = {1, 0.0137931f, 0.0071307f};

static void corners_of(const struct body *body, uint32_t triangle, point corners[3]) {
    for (int k = 0; k < 3; k++)
        corners[k] = body->from[body->mesh->triangles[triangle][k]];
}

// How many more times the ray leaves the branch's surface than it enters.
static int count_exits(const struct body *body, uint32_t branch, point place) {
    const struct box bounds = body->branches[branch].bounds.from;
    const float last = bounds.high[0] - place[0], first = greater(bounds.low[0] - place[0], 0);
    if (last < 0 ||
        !boxes_meet(box_grown(bounds, 1e-5f * last), (struct box){place + ray * first, place + ray * last}))
        return 0;
    if (!body_is_leaf(body, branch))
        return count_exits(body, 2 * branch, place) + count_exits(body, 2 * branch + 1, place);
    const struct leaf_start *start = &body->starts[branch - body->leaf_count];
    int exits = 0;
    for (uint32_t k = start[0].triangle; k < start[1].triangle; k++) {
        point corners[3];
        float weights[3];
        corners_of(body, body->triangles[k], corners);
        if (line_meets_triangle(place, ray, corners, weights) > 0)
            exits +=
                point_dot(point_cross(corners[1] - corners[0], corners[2] - corners[0]), ray) > 0 ? 1 : -1;
    }
    return exits;
}

bool body_contains(const struct body *body, point place) {
    return body->mesh->closed && boxes_meet(body->branches[1].bounds.from, (struct box){place, place}) &&
           count_exits(body, 1, place) != 0;
}

static float squared_distance(struct box box, point place) {
    const point apart = point_max(box.low, point_min(place, box.high)) - place;
    return point_dot(apart, apart);
}

static void search_nearest(const struct body *body, uint32_t branch, point place, struct body_spot *best,
                           float *best_squared) {
    if (squared_distance(body->branches[branch].bounds.from, place) >= *best_squared)
        return;
    if (!body_is_leaf(body, branch)) {
        const struct branch *children = &body->branches[2 * branch];
        const uint32_t nearer = 2 * branch + (squared_distance(children[1].bounds.from, place) <
                                              squared_distance(children[0].bounds.from, place));
        search_nearest(body, nearer, place, best, best_squared);
        search_nearest(body, nearer ^ 1, place, best, best_squared);
        return;
    }
    const struct leaf_start *start = &body->starts[branch - body->leaf_count];
    for (uint32_t k = start[0].triangle; k < start[1].triangle; k++) {
        struct body_spot spot = {.triangle = body->triangles[k]};
        point corners[3];
        corners_of(body, spot.triangle, corners);
        closest_on_triangle(place, corners, spot.weights);
        spot.place =
            corners[0] * spot.weights[0] + corners[1] * spot.weights[1] + corners[2] * spot.weights[2];
        if (point_dot(spot.place - place, spot.place - place) < *best_squared) {
            *best_squared = point_dot(spot.place - place, spot.place - place);
            *best = spot;
        }
    }
}

struct body_spot body_nearest(const struct body *body, point place) {
    struct body_spot best = {.place = place};
    search_nearest(body, 1, place, &best, &(float){INFINITY});
    return best;
}
