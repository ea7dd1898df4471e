// Contact between a node and a triangle, or between two edges.
#include "daemon/cloth/contact/search.h"

#include "daemon/geometry/crossing.h"

// Parts of one cloth keep at most this share of their distance at rest, so that its own shape, however
// fine or close, is never a collision; and none at all if that distance is under a share of its thickness.
#define REST_SHARE 0.6f
#define IGNORED_SHARE 0.1f
#define PARTED_SHARE 0.3f     // of the thickness: what parted lips are eased back to
#define SLOW_SHARE 0.25f      // of the thickness, in one window
#define CLEARANCE_SHARE 0.25f // of the distance to keep: how far a crossing is pushed back
#define ROUNDING 1e-6f        // m: surfaces this near have no sides

INLINE void read_corners(const struct feature_pair *pair, struct corners *from, struct corners *to) {
    for (int k = 0; k < 4; k++) {
        const struct body *body = k < pair->split ? pair->a->body : pair->b->body;
        from->at[k] = body->from[pair->nodes[k]];
        to->at[k] = body->to[pair->nodes[k]];
    }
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
static float distance_to_keep(const struct feature_pair *pair, const struct corners *from,
                              const float weights[4]) {
    const float thickness = pair->a->radius + pair->b->radius;
    if (pair->a != pair->b)
        return thickness;
    const struct sheet *sheet = &pair->a->cloth->sheet;
    point at_rest = {0};
    bool on_cut = false;
    for (int k = 0; k < 4; k++) {
        at_rest += sheet_span(sheet, pair->nodes[0], pair->nodes[k]) * weights[k];
        on_cut |= sheet_is_on_cut(sheet, pair->nodes[k]);
    }
    // The lips of a cut touch at rest. Once they have parted, they meet as any cloth does.
    const float now = on_cut ? point_length(corners_sum(from, weights)) : 0, rest = point_length(at_rest);
    const float kept = rest < IGNORED_SHARE * thickness ? 0 : REST_SHARE * rest;
    const bool has_parted = now > rest + IGNORED_SHARE * thickness;
    return lesser(thickness, has_parted ? greater(now, lesser(1.5f * now, PARTED_SHARE * thickness)) : kept);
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

// A pair as it will stand when its planes come within the thickness.
struct meeting {
    float time; // as a share of the window
    struct corners corners;
    struct nearest nearest;
    float distance;
};

// False if the pair stays out of reach.
INLINE bool foresee(const struct feature_pair *pair, const struct corners *from, const struct corners *to,
                    float margin, struct meeting *meeting) {
    const float thickness = pair->a->radius + pair->b->radius, reach = thickness + margin;
    const point first_normal = corners_normal(from, pair->split),
                last_normal = corners_normal(to, pair->split);
    float first = point_dot(first_normal, from->at[0] - from->at[3]) / (point_length(first_normal) + TINY);
    float last = point_dot(last_normal, to->at[0] - to->at[3]) / (point_length(last_normal) + TINY);
    last = first < 0 ? -last : last;
    first = fabsf(first);
    if (lesser(first, last) > reach)
        return false;
    meeting->time = first > thickness && last < first ? lesser((first - thickness) / (first - last), 1) : 0;
    meeting->corners = corners_between(from, to, meeting->time);
    meeting->nearest = corners_nearest(&meeting->corners, pair->split);
    meeting->distance = point_length(meeting->nearest.apart);
    return meeting->distance <= 1.1f * reach;
}

// The direction in which to keep the pair apart, and the distance; 0 if it is to be left alone. A pair that
// is not face to face is kept apart only once it touches, or if it hardly moves. Foreseeing more would make
// sliding cloth stumble over every edge of a smooth surface.
INLINE float choose_parting(const struct feature_pair *pair, const struct corners *from,
                            const struct corners *to, const struct meeting *meeting, float margin,
                            point *direction) {
    const float thickness = pair->a->radius + pair->b->radius, *weights = meeting->nearest.weights;
    const point apart = meeting->nearest.apart, start_apart = corners_sum(from, weights);
    point normal = point_unit(corners_normal(&meeting->corners, pair->split));
    normal = point_dot(normal, start_apart) < 0 ? -normal : normal;
    const float height = point_dot(normal, apart), aside = point_length(apart - normal * height);

    const bool face_to_face = aside <= 0.5f * lesser(greater(height, 0.1f * thickness), thickness);
    const bool is_slow = point_length(corners_sum(to, weights) - start_apart) < SLOW_SHARE * thickness;
    const float slack = is_slow ? lesser(margin, 0.5f * thickness) : 0;
    const bool is_premature = (meeting->time > 0 && !is_slow) || meeting->distance > thickness + slack;
    if ((!face_to_face && is_premature) || is_repeat(pair, weights))
        return 0;
    *direction = face_to_face ? normal : point_unit(apart);
    const float kept = distance_to_keep(pair, from, weights);
    return face_to_face || meeting->distance <= kept * (1 + slack / thickness) ? kept : 0;
}

void pair_look_ahead(struct finds *finds, const struct feature_pair *pair) {
    struct corners from, to;
    struct meeting meeting;
    point normal;
    read_corners(pair, &from, &to);
    if (!foresee(pair, &from, &to, finds->search->margin, &meeting))
        return;
    const float kept = choose_parting(pair, &from, &to, &meeting, finds->search->margin, &normal);
    if (kept == 0 || has_buried_node(pair))
        return;
    const float *weights = meeting.nearest.weights;
    float start_height = point_dot(normal, corners_sum(&from, weights));
    if (is_submerged(pair, &from, weights, normal)) {
        if (start_height > pair->a->radius + pair->b->radius && meeting.time > 0)
            return;
        normal = -normal;
        start_height = 0; // it comes out by one thickness at a time
    } else if (start_height < ROUNDING && pair->a->cloth && pair->b->cloth) {
        return;
    }
    finds->least_distance = lesser(finds->least_distance, start_height);
    float gap = start_height - kept;
    if (!pair->a->cloth || !pair->b->cloth)
        gap = pair->a->cloth ? bearable_gap(pair->a, pair->a_face, normal, gap)
                             : bearable_gap(pair->b, pair->b_face, normal, gap);
    keep_pair(finds, pair, &from, &to, weights, normal, gap);
}

void pair_look_back(struct finds *finds, const struct feature_pair *pair) {
    struct corners from, to;
    struct coplanar_moment moments[3];
    read_corners(pair, &from, &to);
    const int count = corners_coplanar(&from, &to, pair->split, moments);
    for (const struct coplanar_moment *moment = moments; moment < moments + count; moment++) {
        const struct corners then = corners_between(&from, &to, moment->time);
        const struct nearest nearest = corners_nearest(&then, pair->split);
        const float kept = distance_to_keep(pair, &from, nearest.weights);
        if (kept == 0 || point_length(nearest.apart) > 0.01f * kept + ROUNDING)
            continue;
        const point normal =
            point_unit(corners_normal(&then, pair->split)) * (moment->was_above ? 1.0f : -1.0f);
        const float gap = point_dot(normal, corners_sum(&to, nearest.weights)) - CLEARANCE_SHARE * kept;
        if (gap < 0 && point_dot(normal, normal) > 0.5f &&
            point_length(corners_sum(&from, nearest.weights)) > ROUNDING && !has_buried_node(pair) &&
            !is_submerged(pair, &from, nearest.weights, normal))
            keep_pair(finds, pair, &from, &to, nearest.weights, normal, gap);
        return;
    }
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
        struct touch touch = {0};
        touch.normal = point_unit(point_length(out) > 10 * ROUNDING
                                      ? out
                                      : obstacle_face_normal(obstacle->obstacle, spot.triangle));
        touch.gap = bearable_gap(cloth, body->node_faces[node - body->nodes], touch.normal, -cloth->radius);
        for (int k = 0; k < 3; k++) {
            const uint32_t corner = solid->mesh->triangles[spot.triangle][k];
            touch.travel += (solid->to[corner] - solid->from[corner]) * spot.weights[k];
        }
        touch_add(&touch, cloth->cloth, *node, 1);
        finds_keep(finds, &touch, cloth, obstacle);
    }
}
