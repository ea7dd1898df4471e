// Contact between a node and a triangle, or between two edges.
#include "daemon/cloth/contact/search.h"

#include "daemon/geometry/closest.h"

// Parts of one cloth keep at most this share of their distance at rest, so that its own shape, however
// fine or close, is never a collision; and none at all if that distance is under a share of its thickness.
#define REST_SHARE 0.6f
#define IGNORED_SHARE 0.1f
#define ROUNDING 1e-6f // m: surfaces this near have no sides
enum { BISECTIONS = 14 };

struct corners {
    point at[4];
};

// The pair's nearest points. The weights are positive on `a` and negative on `b`, so their sum is from b to
// a.
struct nearest {
    float weights[4];
    point apart;
};

static point weighted_sum(const float weights[4], const struct corners *corners) {
    return (corners->at[1] - corners->at[0]) * weights[1] + (corners->at[2] - corners->at[0]) * weights[2] +
           (corners->at[3] - corners->at[0]) * weights[3];
}

INLINE void read_corners(const struct feature_pair *pair, struct corners *from, struct corners *to) {
    for (int k = 0; k < 4; k++) {
        const struct body *body = k < pair->split ? pair->a->body : pair->b->body;
        from->at[k] = body->from[pair->nodes[k]];
        to->at[k] = body->to[pair->nodes[k]];
    }
}

static struct corners corners_between(const struct corners *from, const struct corners *to, float time) {
    struct corners between;
    for (int k = 0; k < 4; k++)
        between.at[k] = point_mix(from->at[k], to->at[k], time);
    return between;
}

// The triangle's plane, or the one that both edges are parallel to, is spanned by these two.
static point first_span(const struct corners *corners, int split) {
    return corners->at[3 - split] - corners->at[2 - split];
}

static point plane_normal(const struct corners *corners, int split) {
    return point_cross(first_span(corners, split), corners->at[3] - corners->at[2]);
}

static struct nearest nearest_of(const struct corners *corners, int split) {
    const point *at = corners->at;
    float along[3];
    struct nearest nearest;
    if (split == 1) {
        along[0] = 1, along[1] = along[2] = 0;
        closest_on_triangle(at[0], at + 1, along);
        nearest = (struct nearest){.weights = {1, -along[0], -along[1], -along[2]}};
    } else {
        closest_between_segments(at[0], at[1] - at[0], at[2], at[3] - at[2], along);
        nearest = (struct nearest){.weights = {1 - along[0], along[0], along[1] - 1, -along[1]}};
    }
    nearest.apart = weighted_sum(nearest.weights, corners);
    return nearest;
}

// Whether another pair has the same nearest points: the end of an edge is a node against a triangle,
// and the side of a triangle is left to the triangle that owns it.
static bool is_repeat(const struct feature_pair *pair, const float weights[4]) {
    if (pair->split == 2)
        return lesser(lesser(weights[0], weights[1]), -greater(weights[2], weights[3])) < 0.02f;
    const struct mesh *mesh = pair->b->body->mesh;
    bool on_side = false, owns_one = false;
    for (uint32_t k = 0; k < 3; k++)
        if (weights[k + 1] == 0) {
            on_side = true;
            owns_one |= mesh->edges[mesh->triangle_edges[pair->b_face][k]].sides[0] == 3 * pair->b_face + k;
        }
    return on_side && !owns_one;
}

// How far apart the pair is to stay; 0 if it is to be ignored.
static float distance_to_keep(const struct feature_pair *pair, const float weights[4]) {
    const float thickness = pair->a->radius + pair->b->radius;
    if (pair->a != pair->b)
        return thickness;
    point at_rest = {0};
    for (int k = 1; k < 4; k++)
        at_rest += sheet_span(&pair->a->cloth->sheet, pair->nodes[0], pair->nodes[k]) * weights[k];
    const float distance = point_length(at_rest);
    return distance < IGNORED_SHARE * thickness ? 0 : lesser(thickness, REST_SHARE * distance);
}

// Whether the pair's cloth is in a solid mesh, and so on the wrong side of it. `normal` is from b to a.
static bool is_submerged(const struct feature_pair *pair, const struct corners *from, const float weights[4],
                         point normal) {
    const bool cloth_first = pair->a->cloth != NULL;
    const struct obstacle *obstacle = cloth_first ? pair->b->obstacle : pair->a->obstacle;
    if (!obstacle || !obstacle_is_solid_mesh(obstacle))
        return false;
    const point outward = obstacle_face_normal(obstacle, cloth_first ? pair->b_face : pair->a_face);
    if ((point_dot(outward, normal) > 0) == cloth_first)
        return false;
    point place = {0};
    for (int k = 0; k < 4; k++)
        place += from->at[k] * ((k < pair->split) == cloth_first ? fabsf(weights[k]) : 0);
    return obstacle_buries(obstacle, place);
}

// Cloth round a buried node is on its way out, and the mesh's surface must not stand in that way.
static bool has_buried_node(const struct feature_pair *pair) {
    const bool cloth_first = pair->a->cloth != NULL;
    const struct party *cloth = cloth_first ? pair->a : pair->b, *other = cloth_first ? pair->b : pair->a;
    for (int k = 0; other->obstacle && k < 4; k++)
        if ((k < pair->split) == cloth_first && cloth->cloth->buried[pair->nodes[k]] == other->index + 1)
            return true;
    return false;
}

static void keep_pair(struct finds *finds, const struct feature_pair *pair, const struct corners *from,
                      const struct corners *to, const float weights[4], point normal, float gap) {
    const float sign = pair->a->cloth ? 1 : -1; // an obstacle goes second
    struct touch touch = {.normal = normal * sign, .gap = gap};
    for (int k = 0; k < 4; k++) {
        const struct cloth *cloth = k < pair->split ? pair->a->cloth : pair->b->cloth;
        if (cloth)
            touch_add(&touch, cloth, pair->nodes[k], weights[k] * sign);
        else
            touch.travel += (to->at[k] - from->at[k]) * fabsf(weights[k]);
    }
    finds_keep(finds, &touch, sign > 0 ? pair->a : pair->b, sign > 0 ? pair->b : pair->a);
}

void pair_look_ahead(struct finds *finds, const struct feature_pair *pair) {
    struct corners from, to;
    read_corners(pair, &from, &to);
    const float thickness = pair->a->radius + pair->b->radius, reach = thickness + finds->search->margin;
    const point first_normal = plane_normal(&from, pair->split), last_normal = plane_normal(&to, pair->split);
    float first = point_dot(first_normal, from.at[0] - from.at[3]) / (point_length(first_normal) + TINY);
    float last = point_dot(last_normal, to.at[0] - to.at[3]) / (point_length(last_normal) + TINY);
    last = first < 0 ? -last : last;
    first = fabsf(first);
    if (lesser(first, last) > reach)
        return;

    // The pair is judged as it will stand when the planes come within the thickness.
    const float time =
        first > thickness && last < first ? lesser((first - thickness) / (first - last), 1) : 0;
    const struct corners then = corners_between(&from, &to, time);
    const struct nearest nearest = nearest_of(&then, pair->split);
    const float distance = point_length(nearest.apart);
    if (distance > 1.1f * reach)
        return;
    const point start_apart = weighted_sum(nearest.weights, &from);
    point normal = point_unit(plane_normal(&then, pair->split));
    normal = point_dot(normal, start_apart) < 0 ? -normal : normal;
    const float height = point_dot(normal, nearest.apart),
                aside = point_length(nearest.apart - normal * height);

    // A pair that is not face to face is kept apart only once it touches. Foreseeing that would make
    // cloth stumble over every edge of a smooth surface.
    const bool face_to_face = aside <= 0.5f * lesser(greater(height, 0.1f * thickness), thickness);
    if ((!face_to_face && (time > 0 || distance > thickness)) || is_repeat(pair, nearest.weights))
        return;
    normal = face_to_face ? normal : point_unit(nearest.apart);
    const float kept = distance_to_keep(pair, nearest.weights);
    float start_height = point_dot(normal, start_apart);
    if (kept == 0 || (!face_to_face && distance > kept) || has_buried_node(pair))
        return;
    if (is_submerged(pair, &from, nearest.weights, normal)) {
        if (start_height > thickness && time > 0)
            return;
        normal = -normal;
        start_height = 0; // it comes out by one thickness at a time
    } else if (start_height < ROUNDING && pair->a->cloth && pair->b->cloth) {
        return;
    }
    finds->least_distance = lesser(finds->least_distance, start_height);
    keep_pair(finds, pair, &from, &to, nearest.weights, normal, start_height - kept);
}

// The four corners are coplanar at the roots of a cubic, given here by its Bézier points from `start` to
// `end`. Keeps the first root at which the features really meet; returns whether there was one.
static bool find_crossing(struct finds *finds, const struct feature_pair *pair, const struct corners *from,
                          const struct corners *to, const float cubic[4], float start, float end, int depth) {
    const bool above = cubic[0] > 0;
    if ((cubic[1] > 0) == above && (cubic[2] > 0) == above && (cubic[3] > 0) == above)
        return false;
    const float middle = (start + end) / 2;
    if (depth < BISECTIONS) {
        const float left = (cubic[0] + cubic[1]) / 2, centre = (cubic[1] + cubic[2]) / 2,
                    right = (cubic[2] + cubic[3]) / 2;
        const float before = (left + centre) / 2, after = (centre + right) / 2, joint = (before + after) / 2;
        return find_crossing(finds, pair, from, to, (float[]){cubic[0], left, before, joint}, start, middle,
                             depth + 1) ||
               find_crossing(finds, pair, from, to, (float[]){joint, after, right, cubic[3]}, middle, end,
                             depth + 1);
    }
    const struct corners then = corners_between(from, to, middle);
    const struct nearest nearest = nearest_of(&then, pair->split);
    const float kept = distance_to_keep(pair, nearest.weights);
    if (kept == 0 || point_length(nearest.apart) > 0.01f * kept + ROUNDING)
        return false;
    const point normal = point_unit(plane_normal(&then, pair->split)) * (above ? 1.0f : -1.0f);
    const float end_height = point_dot(normal, weighted_sum(nearest.weights, to));
    if (point_dot(normal, normal) > 0.5f && end_height < 0.25f * kept &&
        point_length(weighted_sum(nearest.weights, from)) > ROUNDING && !has_buried_node(pair) &&
        !is_submerged(pair, from, nearest.weights, normal))
        keep_pair(finds, pair, from, to, nearest.weights, normal, end_height - 0.25f * kept);
    return true;
}

void pair_look_back(struct finds *finds, const struct feature_pair *pair) {
    struct corners from, to;
    read_corners(pair, &from, &to);
    const point first_offset = from.at[0] - from.at[3], last_offset = to.at[0] - to.at[3];
    const point first_normal = plane_normal(&from, pair->split), last_normal = plane_normal(&to, pair->split);
    const point mixed_normal = point_cross(first_span(&from, pair->split), to.at[3] - to.at[2]) +
                               point_cross(first_span(&to, pair->split), from.at[3] - from.at[2]);
    const float cubic[4] = {point_dot(first_normal, first_offset),
                            (point_dot(mixed_normal, first_offset) + point_dot(first_normal, last_offset)) /
                                3,
                            (point_dot(mixed_normal, last_offset) + point_dot(last_normal, first_offset)) / 3,
                            point_dot(last_normal, last_offset)};
    find_crossing(finds, pair, &from, &to, cubic, 0, 1, 0);
}

void buried_search(struct finds *finds, const struct party *cloth, uint32_t branch,
                   const struct party *obstacle) {
    const struct body *body = cloth->body, *solid = obstacle->body;
    uint32_t first, end;
    branch_nodes(body, branch, &first, &end);
    for (const uint32_t *node = body->nodes + first; node < body->nodes + end; node++) {
        if (cloth->cloth->buried[*node] != obstacle->index + 1)
            continue;
        const struct body_spot spot = body_nearest(solid, body->from[*node]);
        const point out = spot.place - body->from[*node];
        struct touch touch = {.gap = -cloth->radius};
        touch.normal = point_unit(point_length(out) > 10 * ROUNDING
                                      ? out
                                      : obstacle_face_normal(obstacle->obstacle, spot.triangle));
        for (int k = 0; k < 3; k++) {
            const uint32_t corner = solid->mesh->triangles[spot.triangle][k];
            touch.travel += (solid->to[corner] - solid->from[corner]) * spot.weights[k];
        }
        touch_add(&touch, cloth->cloth, *node, 1);
        finds_keep(finds, &touch, cloth, obstacle);
    }
}
