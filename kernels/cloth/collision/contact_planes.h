// Builds each listed contact as a plane that its nodes must stay in front of, and that moves with the
// collider.
#pragma once

#include "kernels/cloth/collision/sharp_edges.h"

// How far cloth that is inside a collider comes out in one interval: the first share of the distance that it
// keeps, or the second of its depth if that is more. Where the way out runs along the cloth, and so stretches
// it, it goes only the third share of that.
#define SURFACING_SHARE 0.12f
#define SURFACING_RATE 0.03f
#define EDGEWISE_SHARE 0.1f

// Over one list.
struct build_contacts_args {
    struct collision_island island;
    struct collision_interval interval;
    const struct candidate_block *candidates;
    struct contact_run run;
    const uint32_t *count;
    const struct quad *displacement, *history;
    float untangling_step, unforeseen_closing; // m in one interval
    bool is_piled;
};

// The lanes in which the untangler parts cloth from cloth at its full speed. In a pile, a node under load has
// no room for that, and would be driven through the layers that press on it.
INLINE mask parts_freely(const struct build_contacts_args *args, const struct candidate_lanes *pair) {
    const mask parts_cloths = (pair->tags & (TAG_ESCAPE | TAG_COLLIDER)) == TAG_ESCAPE;
    if (!args->is_piled || !any(parts_cloths))
        return parts_cloths;
    index_row nodes;
    store_indices(nodes, 0,
                  choose_ints(parts_cloths, load_indices(pair->particles[0], pair->lane), splat_int(0)));
    return parts_cloths & (gather_quads(args->history, nodes).z == 0.0f);
}

// How much of its overlap a contact removes in this interval.
INLINE lanes recovery_of(const struct build_contacts_args *args, const struct candidate_lanes *pair,
                         const struct linear_contact *contact) {
    const lanes depth = -contact->gaps[0];
    const lanes surfacing = maximum(SURFACING_SHARE * pair->distance, SURFACING_RATE * depth);
    const lanes across = dot(contact->normal, pair->side),
                along = square_root(maximum(1.0f - across * across, splat(0)));
    const lanes from_shape =
        surfacing *
        choose(depth > pair->distance, EDGEWISE_SHARE / maximum(along, splat(EDGEWISE_SHARE)), splat(1));
    return choose(has_tag(pair->tags, TAG_SHAPE), from_shape,
                  choose(parts_freely(args, pair), maximum(surfacing, splat(args->untangling_step)),
                         choose(contact->is_crossed, depth, surfacing)));
}

// The acceleration of the colliders' surfaces, with the sign that they have in the gap. Centripetal
// acceleration counts only along the surface: a wheel that spins does not bulge.
INLINE lanes3 surface_acceleration_at(const struct build_contacts_args *args,
                                      const struct candidate_lanes *pair,
                                      const struct linear_contact *contact) {
    const lanes *weights = contact->weights;
    lanes3 sum = zero3();
    for (mask left = has_tag(pair->tags, TAG_COLLIDER); any(left);) {
        const int32_t index = first_where(left, pair->tags) & TAG_PARTNER;
        const mask these = left & ((pair->tags & TAG_PARTNER) == index);
        const struct collidable *collider = args->island.collidables + index;
        const struct surface_acceleration *acceleration = &collider->acceleration;
        const struct rigid *pose = &collider->frames[args->interval.index].pose;
        lanes3 arm = zero3(), local = zero3();
        lanes cloth_weight = splat(0);
        for (int k = 0; k < 4; k++) {
            const ints particle = load_indices(pair->particles[k], pair->lane);
            const mask is_node = particle < (int32_t)args->island.paths.node_count;
            const lanes weight = choose(is_node, weights[k], splat(0));
            arm = add_scaled(arm, subtract(pair->start.at[k], splat3(pose->origin)), weight);
            cloth_weight += weight;
            if (!acceleration->of_vertices)
                continue;
            index_row vertices;
            store_indices(vertices, 0,
                          choose_ints(these & invert(is_node), particle - (int32_t)collider->first_particle,
                                      splat_int(0)));
            local = add_scaled(local, xyz(gather_quads(acceleration->of_vertices, vertices)),
                               weight - weights[k]);
        }
        const lanes3 spin = splat3(acceleration->spin), centripetal = cross(spin, cross(spin, arm));
        const lanes3 turning =
            add(cross(splat3(acceleration->angular), arm),
                subtract_scaled(centripetal, contact->normal, dot(centripetal, contact->normal)));
        sum = choose3(
            these,
            add_scaled(add(turning, turn_outward(pose, local)), splat3(acceleration->linear), cloth_weight),
            sum);
        left = left & invert(these);
    }
    return sum;
}

// How far the surface of a sphere or a capsule rolls round its core in the interval, where it has this
// outward normal. The paths of the core's own corners leave that out.
INLINE lanes3 rolling_of_shapes(const struct build_contacts_args *args, const struct candidate_lanes *pair,
                                lanes3 normal) {
    const lanes radius = pair->radii[0] + pair->radii[3];
    lanes3 rolling = zero3();
    for (mask left = ((pair->tags & (TAG_COLLIDER | TAG_SHAPE)) == TAG_COLLIDER) & (radius > 0.0f);
         any(left);) {
        const int32_t index = first_where(left, pair->tags) & TAG_PARTNER;
        const mask these = left & ((pair->tags & TAG_PARTNER) == index);
        const struct collider_frame *first = args->island.collidables[index].frames + args->interval.index,
                                    *last = first + (args->interval.index < args->interval.count);
        const lanes3 local = turn_inward(&first->pose, scale(normal, radius));
        rolling = choose3(
            these, subtract(turn_outward(&last->pose, local), turn_outward(&first->pose, local)), rolling);
        left = left & invert(these);
    }
    return rolling;
}

INLINE void attach_to_bodies(const struct build_contacts_args *args, struct item item) {
    const struct collision_island *island = &args->island;
    const struct contact_block *block = contact_block_at(args->run, item.x);
    struct body_contact_block *extra = body_block_at(args->run, item.x);
    const int32_t lane = LANE_OF(item);
    const ints tags = load_indices(block->tags, lane),
               colliders = choose_ints(has_tag(tags, TAG_COLLIDER), tags & TAG_PARTNER, splat_int(0));
    const ints bodies = choose_ints(has_tag(tags, TAG_ESCAPE), splat_int(0), bodies_of(island, colliders));
    const lanes4 place = cloth_side_of(block, island->paths.start, args->run.corners, lane);
    lanes3 arm = zero3();
    EACH_BODY (body, these, island->bodies, bodies, bodies != 0) {
        const struct vec3 centre =
            vec3_add(vec3_at(island->collidables[first_where(these, colliders)].centre), body->shift);
        arm = choose3(these, subtract(xyz(place), vec3_splat(centre)), arm);
    }
    store_indices(extra->body, lane, bodies);
    store_rows(extra->arm, lane, arm);
    store(extra->side + lane, place.w);
}

// Where the first corner is a collider's vertex, the last takes its place. No contact with a collider then
// has a fourth node, and the solver skips that corner.
INLINE void put_nodes_first(struct contact_block *block, int32_t lane, mask where) {
    store_indices(
        block->nodes[0], lane,
        choose_ints(where, load_indices(block->nodes[3], lane), load_indices(block->nodes[0], lane)));
    float_row *rows[2] = {block->weights, block->inverse_masses};
    for (int k = 0; k < 2; k++) {
        const lanes last = load(rows[k][3] + lane);
        store(rows[k][0] + lane, choose(where, last, load(rows[k][0] + lane)));
        store(rows[k][3] + lane, choose(where, splat(0), last));
    }
}

KERNEL(build_contacts) {
    const struct particle_paths *paths = &args->island.paths;
    struct contact_block *block = contact_block_at(args->run, item.x);
    const int32_t lane = LANE_OF(item);
    const mask is_used = counting_from(item.x) < (int32_t)*args->count;
    const ints places = choose_ints(is_used, load_indices(block->tags, lane), splat_int(0));
    const ints words = (places >> 4) * (int32_t)(sizeof(struct candidate_block) / sizeof(int32_t)) +
                       (places & (MAX_LANES - 1));
    struct candidate_lanes pair;
    pair.particles = block->nodes;
    pair.lane = lane;
    EACH_CORNER (k, 4)
        store_indices(block->nodes[k], lane,
                      gather_ints((const int32_t *)args->candidates->particles[k], words));
    pair.tags = gather_ints((const int32_t *)args->candidates->tags, words);
    pair.packed_side = gather_ints((const int32_t *)args->candidates->normals, words);
    pair.distance = gather(args->candidates->distances, words);
    gather_paths(paths, &pair);
    lanes3 shape_travel = zero3();
    struct linear_contact contact = linearise(&args->island, &args->interval, &pair, &shape_travel);
    const lanes recovery = recovery_of(args, &pair, &contact);
    const lanes slide = choose(has_tag(pair.tags, TAG_SLIDE), contact.gaps[0] + recovery, splat(0));
    const lanes first_gap = choose(is_used, contact.gaps[0] - slide, splat(1e30f)),
                closing = contact.gaps[0] - contact.gaps[1];
    const lanes friction = gather_quads(paths->previous, block->nodes[0] + lane).w *
                           gather_quads(paths->previous, block->nodes[3] + lane).w *
                           ease_over_edge(&args->island, &pair, &contact);
    store_rows(block->lag, lane,
               scale(surface_acceleration_at(args, &pair, &contact),
                     splat(0.5f * args->interval.seconds * args->interval.seconds)));

    // A collider's corners are replaced by a node, with no weight.
    const ints first = load_indices(block->nodes[0], lane);
    const ints a_node =
        choose_ints(first < (int32_t)paths->node_count, first, load_indices(block->nodes[1], lane));
    lanes3 displaced = zero3(), predicted = zero3(),
           travel = add(shape_travel, rolling_of_shapes(args, &pair, contact.normal));
    EACH_CORNER (k, 4) {
        const ints particle = load_indices(block->nodes[k], lane);
        const mask is_node = particle < (int32_t)paths->node_count;
        const lanes weight = choose(is_node, contact.weights[k], splat(0));
        const lanes3 way = subtract(pair.end.at[k], pair.start.at[k]);
        store_indices(block->nodes[k], lane, choose_ints(is_node, particle, a_node));
        store(block->weights[k] + lane, weight);
        const lanes4 node = gather_quads(args->displacement, block->nodes[k] + lane);
        store(block->inverse_masses[k] + lane, choose(weight != 0.0f, node.w, splat(0)));
        displaced = add_scaled(displaced, xyz(node), weight);
        predicted = add_scaled(predicted, way, weight);
        travel = add_scaled(travel, way, weight - contact.weights[k]);
    }
    if (args->run.corners > 1)
        put_nodes_first(block, lane, first >= (int32_t)paths->node_count);
    // Along the normal, the travel is whatever gives the predicted paths their predicted gap.
    travel = add_scaled(travel, contact.normal, dot(contact.normal, subtract(predicted, travel)) + closing);
    store_rows(block->normal, lane, contact.normal);
    store_rows(block->travel, lane, travel);
    store(block->offset + lane, first_gap - dot(contact.normal, displaced));
    store(block->friction + lane, choose(has_tag(pair.tags, TAG_ESCAPE), splat(0), friction));
    store(block->recovery + lane, recovery);
    store(block->first_gap + lane, first_gap);
    store(block->distance + lane, pair.distance);
    store(block->per_closing + lane, 1.0f / (maximum(closing, splat(0)) + args->unforeseen_closing));
    store_indices(block->tags, lane, choose_ints(is_used, pair.tags, splat_int(0)));
    if (args->island.bodies)
        attach_to_bodies(args, item);
}
