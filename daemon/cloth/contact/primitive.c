// Contact between cloth and a shape with a formula: at nodes, and where the shape would slip between
// them, on edges and faces. Each contact is a plane that the whole shape lies behind. The work is done
// in the shape's own frame.
#include "daemon/cloth/contact/search.h"

#include "daemon/geometry/crossing.h"

// An edge needs no contact of its own if a shape bulges into it by less than the first share of the cloth's
// radius, and it is shorter than the second of the shape's. Without the second, nothing could be pinched.
#define SAG_SHARE 0.4f
#define FINE_SHARE 0.12f
enum { ADVANCES = 3, SUNK_RADII = 10 };

struct meeting {
    struct finds *finds;
    const struct party *cloth, *obstacle;
    const struct rigid *frames;
    const struct primitive *sizes;
    point half_size;
    float reach;
};

// A point of the cloth, and its way through the window.
struct sample {
    const uint32_t *nodes;
    uint32_t corners;
    uint32_t face; // a triangle that it is on
    float weights[3];
    point from, to;
    float reach; // how near it must come for a contact to be kept
};

static point inward(const struct rigid *frame, point place) {
    const point offset = place - point_of_floats(frame->origin);
    return (point){point_dot(offset, point_of_floats(frame->axes[0])),
                   point_dot(offset, point_of_floats(frame->axes[1])),
                   point_dot(offset, point_of_floats(frame->axes[2]))};
}

static point point_magnitudes(point value) {
    return point_max(value, -value);
}

// How far a convex shape reaches along a normal.
static float support(const struct primitive *shape, point normal) {
    return point_dot(point_of_floats(shape->half_size), point_magnitudes(normal)) + shape->radius;
}

static void keep_touch(const struct meeting *meeting, const struct sample *sample, struct touch *touch) {
    for (uint32_t k = 0; k < sample->corners; k++)
        touch_add(touch, meeting->cloth->cloth, sample->nodes[k], sample->weights[k]);
    finds_keep(meeting->finds, touch, meeting->cloth, meeting->obstacle);
}

// Keeps the sample above a plane, from which it starts at `first` and would end at `last`.
static void keep_sample(const struct meeting *meeting, const struct sample *sample, point normal, float first,
                        float last) {
    const float radius = meeting->cloth->radius;
    if (lesser(first, last) > sample->reach)
        return;
    struct touch touch = {.gap = first - radius};
    touch.normal = point_of_lanes(turn_outward(&meeting->frames[1], lanes_of(normal)));
    touch.gap = bearable_gap(meeting->cloth, sample->face, touch.normal, touch.gap);
    const float swelling = first + point_dot(normal, sample->to - sample->from) - last;
    touch.travel = point_of_lanes(subtract(place_outward(&meeting->frames[1], lanes_of(sample->from)),
                                           place_outward(&meeting->frames[0], lanes_of(sample->from)))) +
                   touch.normal * swelling;
    keep_touch(meeting, sample, &touch);
}

// Cloth that is sunk a little into a box leaves by the face that it lies along. By a nearer one at the
// rim, it would be stretched round the corner.
static point way_out_of_box(const struct meeting *meeting, const struct sample *sample, point nearest) {
    const point across = point_of_lanes(
        turn_inward(&meeting->frames[0], lanes_of(body_normal(meeting->cloth->body, sample->face))));
    const int axis = box_longest_axis((struct box){{0}, point_magnitudes(across)});
    point normal = {0};
    normal[axis] = copysignf(1, sample->from[axis]);
    const float depth = meeting->half_size[axis] - fabsf(sample->from[axis]);
    return depth > 0 && depth < SUNK_RADII * meeting->cloth->radius ? normal : nearest;
}

// Follows the sample's `way` to the plane where it would strike the shape, or to one that lets it pass.
static void meet_convex(const struct meeting *meeting, const struct sample *sample, point way) {
    const struct primitive *shape = &meeting->sizes[0];
    const float radius = meeting->cloth->radius;
    struct surface surface = primitive_surface(shape, lanes_of(sample->from));
    if (surface.distance - point_length(sample->to - sample->from) >
        sample->reach + meeting->obstacle->obstacle->swell)
        return;
    point normal = point_of_lanes(surface.normal);
    if (surface.distance < radius / 2 && shape->radius == 0)
        normal = way_out_of_box(meeting, sample, normal);
    float time = 0, slope = point_dot(normal, way);
    for (int k = 0; k < ADVANCES && slope < 0 && time < 1 && surface.distance > 1.05f * radius; k++) {
        time = lesser(time - (surface.distance - radius) / slope, 1);
        surface = primitive_surface(shape, lanes_of(sample->from + way * time));
        const point next = point_of_lanes(surface.normal);
        const float next_slope = point_dot(next, way);
        const point chosen = next_slope < 0 ? next : point_unit(normal * next_slope - next * slope);
        if (point_dot(chosen, sample->from) - support(shape, chosen) >= radius)
            normal = chosen;
        slope = next_slope;
    }
    keep_sample(meeting, sample, normal, point_dot(normal, sample->from) - support(shape, normal),
                point_dot(normal, sample->to) - support(&meeting->sizes[1], normal));
}

static void meet_box_walls(const struct meeting *meeting, const struct sample *sample) {
    for (int wall = 0; wall < 6; wall++) {
        point normal = {0};
        normal[wall / 2] = wall % 2 ? -1 : 1;
        keep_sample(meeting, sample, normal,
                    point_dot(normal, sample->from) + meeting->sizes[0].half_size[wall / 2],
                    point_dot(normal, sample->to) + meeting->sizes[1].half_size[wall / 2]);
    }
}

static struct sample sample_of(const struct meeting *meeting, uint32_t face, const uint32_t *nodes,
                               uint32_t corners, const float *weights) {
    const struct body *body = meeting->cloth->body;
    struct sample sample = {.nodes = nodes,
                            .corners = corners,
                            .face = face,
                            .reach = corners == 1
                                         ? meeting->cloth->radius + meeting->finds->search->node_margin
                                         : meeting->reach};
    for (uint32_t k = 0; k < corners; k++) {
        sample.weights[k] = weights[k];
        sample.from += body->from[nodes[k]] * weights[k];
        sample.to += body->to[nodes[k]] * weights[k];
    }
    sample.from = inward(&meeting->frames[0], sample.from);
    sample.to = inward(&meeting->frames[1], sample.to);
    return sample;
}

static void meet_node(const struct meeting *meeting, uint32_t place) {
    const struct body *body = meeting->cloth->body;
    const struct sample sample =
        sample_of(meeting, body->node_faces[place], &body->nodes[place], 1, (float[]){1});
    const struct shape_def *shape = &meeting->obstacle->obstacle->shape;
    if (shape->kind == SHAPE_BOX && shape->inside) {
        meet_box_walls(meeting, &sample);
    } else if (shape->kind == SHAPE_PLANE || shape->inside) {
        const struct surface last = primitive_surface(&meeting->sizes[1], lanes_of(sample.to));
        keep_sample(meeting, &sample, point_of_lanes(last.normal),
                    primitive_surface(&meeting->sizes[0], lanes_of(sample.from)).distance, last.distance);
    } else {
        meet_convex(meeting, &sample, sample.to - sample.from);
    }
}

// Of an edge, when it is cut into so many parts.
static bool is_too_short_to_sag(const struct meeting *meeting, uint32_t from, uint32_t to, float parts) {
    const point span = (meeting->cloth->body->from[to] - meeting->cloth->body->from[from]) / parts;
    const float radius = meeting->sizes[0].radius;
    return point_dot(span, span) <
           lesser(8 * radius * SAG_SHARE * meeting->cloth->radius, FINE_SHARE * FINE_SHARE * radius * radius);
}

// Looking back: keeps a point where a rib or its tip, the first `split` corners, has passed through the
// cloth.
static void check_crossing(const struct meeting *meeting, const point core[2], int split, uint32_t face,
                           const uint32_t *nodes) {
    const struct body *body = meeting->cloth->body;
    struct corners from, to;
    for (int k = 0; k < 4; k++) {
        from.at[k] = k < split ? core[k] : inward(&meeting->frames[0], body->from[nodes[k - split]]);
        to.at[k] = k < split ? core[k] : inward(&meeting->frames[1], body->to[nodes[k - split]]);
    }
    struct coplanar_moment moments[3];
    const int count = corners_coplanar(&from, &to, split, moments);
    for (const struct coplanar_moment *moment = moments; moment < moments + count; moment++) {
        const struct corners then = corners_between(&from, &to, moment->time);
        const struct nearest nearest = corners_nearest(&then, split);
        if (point_length(nearest.apart) > 0.02f * meeting->cloth->radius)
            continue;
        const point weights =
            -(point){nearest.weights[split], nearest.weights[split + 1], split == 1 ? nearest.weights[3] : 0};
        const struct sample sample = sample_of(meeting, face, nodes, (uint32_t)(4 - split),
                                               (float[]){weights[0], weights[1], weights[2]});
        const point normal = point_unit(corners_normal(&then, split)) * (moment->was_above ? -1.0f : 1.0f);
        const float height = -point_dot(normal, corners_sum(&to, nearest.weights)),
                    clearance = meeting->sizes[1].radius + meeting->cloth->radius / 2;
        if (height >= 0 || primitive_surface(&meeting->sizes[0], lanes_of(sample.from)).distance <
                               -meeting->sizes[0].radius / 2)
            return;
        struct touch touch = {.gap = height - clearance,
                              .normal = point_of_lanes(turn_outward(&meeting->frames[1], lanes_of(normal)))};
        touch.travel =
            point_of_floats(meeting->frames[1].origin) - point_of_floats(meeting->frames[0].origin);
        keep_touch(meeting, &sample, &touch);
        return;
    }
}

// A rib is a sphere's centre, a capsule's axis or an edge of a box: a segment from `start` by `span`.
static void meet_edge(const struct meeting *meeting, const struct edge *of_mesh, point start, point span) {
    const uint32_t *nodes = of_mesh->nodes;
    const struct body *body = meeting->cloth->body;
    if (meeting->finds->search->looks_back) {
        if (point_dot(span, span) > 0)
            check_crossing(meeting, (point[]){start, start + span}, 2, of_mesh->sides[0] / 3, nodes);
        return;
    }
    if (is_too_short_to_sag(meeting, nodes[0], nodes[1], 1))
        return;
    // Its middle serves if it can. The nearest point moves only from window to window, and cloth rocks on it.
    if (is_too_short_to_sag(meeting, nodes[0], nodes[1], 2)) {
        const struct sample sample =
            sample_of(meeting, of_mesh->sides[0] / 3, nodes, 2, (float[]){0.5f, 0.5f});
        meet_convex(meeting, &sample, sample.to - sample.from);
        return;
    }
    for (int end = 0; end < 2; end++) {
        const point *places = end ? body->to : body->from;
        const point first = inward(&meeting->frames[end], places[nodes[0]]);
        const point edge = inward(&meeting->frames[end], places[nodes[1]]) - first;
        float along[2];
        closest_between_segments(first, edge, start, span, along);
        if (along[0] > 0.02f && along[0] < 0.98f) {
            const struct sample sample =
                sample_of(meeting, of_mesh->sides[0] / 3, nodes, 2, (float[]){1 - along[0], along[0]});
            const point way = sample.to - sample.from, direction = point_unit(edge);
            meet_convex(meeting, &sample, way - direction * point_dot(way, direction));
            return;
        }
    }
}

// A tip is an end of a rib.
static void meet_face(const struct meeting *meeting, uint32_t face, point tip) {
    const struct body *body = meeting->cloth->body;
    const uint32_t *nodes = body->mesh->triangles[face];
    if (meeting->finds->search->looks_back) {
        check_crossing(meeting, (point[]){tip, tip}, 1, face, nodes);
        return;
    }
    if (is_too_short_to_sag(meeting, nodes[0], nodes[1], 2) &&
        is_too_short_to_sag(meeting, nodes[1], nodes[2], 2) &&
        is_too_short_to_sag(meeting, nodes[2], nodes[0], 2))
        return;
    point corners[2][3];
    float weights[3];
    bool faces_tip = false;
    for (int end = 0; end < 2 && !faces_tip; end++) {
        for (int k = 0; k < 3; k++)
            corners[end][k] = inward(&meeting->frames[end], (end ? body->to : body->from)[nodes[k]]);
        faces_tip = project_on_triangle(tip, corners[end], weights);
    }
    if (!faces_tip)
        return;
    const struct sample sample = sample_of(meeting, face, nodes, 3, weights);
    point normal = point_unit(point_cross(corners[0][1] - corners[0][0], corners[0][2] - corners[0][0]));
    normal = point_dot(normal, sample.from) < 0 ? -normal : normal; // away from the shape's centre
    const float first = point_dot(normal, sample.from) - support(&meeting->sizes[0], normal);
    const bool tip_leads = point_dot(normal, tip) + meeting->sizes[0].radius + meeting->reach >=
                           support(&meeting->sizes[0], normal);
    const float below_tip = point_dot(normal, sample.from - tip) - meeting->sizes[0].radius;
    if (tip_leads &&
        (below_tip >= 0 || primitive_surface(&meeting->sizes[0], lanes_of(sample.from)).distance < 0))
        keep_sample(meeting, &sample, normal, below_tip,
                    below_tip - first + point_dot(normal, sample.to) - support(&meeting->sizes[1], normal));
}

// The corner of the shape's core with the signs in `bits`; false if that repeats another.
static bool tip_of(const struct meeting *meeting, int bits, point *tip) {
    *tip = meeting->half_size;
    for (int axis = 0; axis < 3; axis++) {
        if (bits >> axis & 1 && (*tip)[axis] == 0)
            return false;
        (*tip)[axis] *= bits >> axis & 1 ? -1 : 1;
    }
    return true;
}

// The middle of a branch's bounds in the shape's frame, and how far its cloth can be from there.
static float surround(const struct party *cloth, uint32_t branch, const struct obstacle *obstacle,
                      point *centre) {
    const struct moving_box bounds = cloth->body->branches[branch].bounds;
    const point first = inward(&obstacle->frames[0], (bounds.from.low + bounds.from.high) / 2);
    const point last = inward(&obstacle->frames[1], (bounds.to.low + bounds.to.high) / 2);
    const point size = point_max(bounds.from.high - bounds.from.low, bounds.to.high - bounds.to.low);
    *centre = (first + last) / 2;
    return (point_length(size) + point_length(last - first)) / 2 + obstacle->swell;
}

bool primitive_nears(const struct search *search, const struct party *cloth, uint32_t branch,
                     const struct party *obstacle) {
    point centre;
    const float radius = surround(cloth, branch, obstacle->obstacle, &centre) + cloth->radius +
                         (search->looks_back ? 0 : search->node_margin);
    return primitive_surface(&obstacle->obstacle->sizes[1], lanes_of(centre)).distance <= radius;
}

static void meet_ribs(const struct meeting *meeting, uint32_t branch) {
    const struct body *body = meeting->cloth->body;
    const struct leaf_start *start = &body->starts[branch - body->leaf_count];
    point centre, tip;
    const float near = surround(meeting->cloth, branch, meeting->obstacle->obstacle, &centre) +
                       meeting->sizes[0].radius + meeting->reach;
    for (int bits = 0; bits < 8; bits++) {
        if (!tip_of(meeting, bits, &tip))
            continue;
        for (uint32_t k = start[0].triangle; k < start[1].triangle && point_length(tip - centre) <= near; k++)
            meet_face(meeting, body->triangles[k], tip);
        for (int axis = 0; axis < 3; axis++) {
            point span = {0};
            span[axis] = -2 * tip[axis];
            const bool is_rib = span[axis] < 0 || (axis == 0 && point_dot(tip, tip) == 0);
            if (is_rib && point_length(tip + span * closest_on_segment(centre, tip, span) - centre) <= near)
                for (uint32_t k = start[0].edge; k < start[1].edge; k++)
                    meet_edge(meeting, &body->mesh->edges[body->edges[k]], tip, span);
        }
    }
}

static void meet_branch(const struct meeting *meeting, uint32_t branch) {
    const struct body *body = meeting->cloth->body;
    if (!body_is_leaf(body, branch)) {
        for (uint32_t child = 2 * branch; child <= 2 * branch + 1; child++)
            if (primitive_nears(meeting->finds->search, meeting->cloth, child, meeting->obstacle))
                meet_branch(meeting, child);
        return;
    }
    uint32_t first, end;
    branch_nodes(body, branch, &first, &end);
    for (uint32_t k = first; k < end && !meeting->finds->search->looks_back; k++)
        meet_node(meeting, k);
    if (!is_plane(meeting->sizes) && meeting->sizes->sign > 0)
        meet_ribs(meeting, branch);
}

void primitive_search(struct finds *finds, const struct party *cloth, uint32_t branch,
                      const struct party *obstacle) {
    const struct primitive *sizes = obstacle->obstacle->sizes;
    const struct meeting meeting = {finds,
                                    cloth,
                                    obstacle,
                                    obstacle->obstacle->frames,
                                    sizes,
                                    point_of_floats(sizes->half_size),
                                    cloth->radius + finds->search->margin};
    const struct body *body = cloth->body;
    if (branch)
        meet_branch(&meeting, branch);
    else
        for (uint32_t k = body->starts[body->leaf_count].node; k < body->mesh->node_count; k++)
            meet_node(&meeting, k);
}
