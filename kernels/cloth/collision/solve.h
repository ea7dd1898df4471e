// The contact solver: Jacobi sweeps after each substep, with Coulomb friction.
//
// A sweep has three passes. Each contact measures its depth and claims a share of its nodes' mass in
// proportion (mass splitting: Tonge et al. 2012); it then pushes with that mass; and the nodes move. Claims
// and pushes are summed in fixed point, so they are the same in any order and need no colouring. Overlap that
// an interval starts with is removed beforehand, by sweeps that give no velocity.
//
// Most nodes that lie on a collider have one contact with it and nothing to split. Such a sole contact moves
// its node in the first pass.
#pragma once

#include "kernels/cloth/collision/contacts.h"

#define CORRECTION_UNITS 262144.0f // fixed-point units in a correction of 1 m/s
#define MOST_CORRECTION 2e8f       // in those units

// A contact counts as having at least this share of its lightest node's inverse mass, or a free node beside a
// held one would be flung to make room.
#define LEAST_FREE_SHARE 0.1f

// Of a contact's distance: more overlap than this asks for another sweep.
#define DEEP_OVERLAP_SHARE 0.2f

// Shares of a contact's distance. One that is deeper than the first asks for another sweep after the substep,
// in which those deeper than the second take part.
struct sweep_tolerance {
    float deep_share, loaded_share;
};

struct contact_sweep {
    struct contact_run run;
    struct quad *displacement;
    struct fixed_quad *corrections; // by node; w: the sum of the claims on it
    float units;                    // fixed-point units in 1 m of correction
    struct rigid_body *bodies;      // NULL if there are none, or the sweep is not to move them
};

INLINE bool has_fourth_corner(const struct contact_sweep *sweep, struct item item) {
    return any(load(contact_block_at(sweep->run, item.x)->weights[3] + LANE_OF(item)) != 0.0f);
}

// Calls the function with a constant count of corners, so that its loops over them are unrolled.
#define WITH_CORNER_COUNT(function, args, item)                          \
    ((args)->sweep.run.corners == 1            ? function(args, item, 1) \
     : has_fourth_corner(&(args)->sweep, item) ? function(args, item, 4) \
                                               : function(args, item, 3))

// The weighted sum of a contact's displacements, of which the `first` has been gathered.
INLINE lanes3 contact_place_from(lanes3 first, const struct contact_block *block,
                                 const struct quad *displacement, int32_t corners, int32_t lane) {
    lanes3 place = add_scaled(zero3(), first, load(block->weights[0] + lane)); // never -0
    EACH_CORNER (k, corners - 1)
        place = add_scaled(place, xyz(gather_quads(displacement, block->nodes[k + 1] + lane)),
                           load(block->weights[k + 1] + lane));
    return place;
}

INLINE lanes3 contact_place(const struct contact_block *block, const struct quad *displacement,
                            int32_t corners, int32_t lane) {
    return contact_place_from(xyz(gather_quads(displacement, block->nodes[0] + lane)), block, displacement,
                              corners, lane);
}

// A deeper contact claims more, so that one that barely touches does not weaken it. A preload or a limited
// force claims no more than this share of the distance: such contacts come in opposed pairs, and would
// overcorrect the node between them. For the same reason, those that a body clamps claim just that share.
#define EVEN_CLAIM_SHARE 0.05f

INLINE lanes claim_of(const struct contact_sweep *sweep, const struct contact_block *block, int32_t lane,
                      lanes depth) {
    const lanes most = maximum(
        choose(load(block->most_depth + lane) == INFINITY, depth - load(block->preload + lane), splat(0)),
        EVEN_CLAIM_SHARE * load(block->distance + lane));
    lanes claim = minimum(depth, most);
    if (sweep->bodies)
        claim =
            choose(load_indices(sweep->run.first_body_block[block - sweep->run.first].is_clamped, lane) != 0,
                   EVEN_CLAIM_SHARE * load(block->distance + lane), claim);
    return minimum(claim * sweep->units, splat(MOST_CORRECTION));
}

// How far the contacts' bodies have strayed there, with the sign that contact_place() has.
INLINE lanes3 stray_of_bodies(const struct contact_sweep *sweep, struct item item) {
    const struct body_contact_block *extra = body_block_at(sweep->run, item.x);
    const ints bodies = load_indices(extra->body, LANE_OF(item));
    lanes3 stray = zero3();
    EACH_BODY (body, these, sweep->bodies, bodies, bodies != 0)
        stray = choose3(these,
                        add(vec3_splat(body->stray.linear),
                            cross(vec3_splat(body->stray.angular), load_rows(extra->arm, LANE_OF(item)))),
                        stray);
    return scale(stray, load(extra->side + LANE_OF(item)));
}

// A body's mass is split among its contacts as a node's is.
INLINE void claim_bodies(const struct contact_sweep *sweep, struct item item, lanes depth) {
    const ints bodies = load_indices(body_block_at(sweep->run, item.x)->body, LANE_OF(item));
    const lanes claim = claim_of(sweep, contact_block_at(sweep->run, item.x), LANE_OF(item), depth);
    EACH_BODY (body, these, sweep->bodies, bodies, depth > 0.0f)
        atomic_add_wide(&body->claims, fixed_sum(claim + 1.0f, bits_of(these)));
}

// The bodies' part of the contacts' inverse effective masses, times all claims on them.
INLINE lanes split_of_bodies(const struct contact_sweep *sweep, struct item item, mask is_active,
                             lanes3 correction) {
    const struct body_contact_block *extra = body_block_at(sweep->run, item.x);
    const ints bodies = load_indices(extra->body, LANE_OF(item));
    lanes split = splat(0);
    EACH_BODY (body, these, sweep->bodies, bodies, is_active)
        split = choose(
            these,
            body_inverse_mass_along(body, load_rows(extra->arm, LANE_OF(item)), direction_of(correction)) *
                (float)body->claims,
            split);
    return split;
}

// Held nodes stop a body, unless it has pins: they may be its own, and it would then push on itself.
INLINE mask is_stopped_by_pins(const struct contact_sweep *sweep, struct item item, mask is_active) {
    const ints bodies = load_indices(body_block_at(sweep->run, item.x)->body, LANE_OF(item));
    mask is_stopped = bits_set(0);
    EACH_BODY (body, these, sweep->bodies, bodies, is_active)
        if (!body->has_pins)
            is_stopped = is_stopped | these;
    return is_stopped;
}

INLINE void push_bodies(const struct contact_sweep *sweep, struct item item, mask is_active, lanes3 push) {
    const struct body_contact_block *extra = body_block_at(sweep->run, item.x);
    const ints bodies = load_indices(extra->body, LANE_OF(item));
    EACH_BODY (body, these, sweep->bodies, bodies, is_active) {
        body_add_push(body, load_rows(extra->arm, LANE_OF(item)),
                      scale(push, -load(extra->side + LANE_OF(item))), bits_of(these));
        if (any(these & (load_indices(extra->is_clamped, LANE_OF(item)) != 0)))
            atomic_max(&body->is_clamping, 1);
    }
}

// Over the NODE_CONTACTS, once they are built. A contact is sole if its node has no other among them, and its
// collider is not a body. Pair contacts do not count, since they have passes of their own.
struct find_sole_contacts_args {
    struct contact_sweep sweep;
    struct sweep_size *size;
    const int32_t *node_contacts;
};

KERNEL(find_sole_contacts) {
    struct contact_block *block = contact_block_at(args->sweep.run, item.x);
    const int32_t lane = LANE_OF(item);
    const mask is_used = counting_from(item.x) < (int32_t)args->size->contacts;
    mask is_sole = is_used & (look_up_ints(args->node_contacts, block->nodes[0] + lane, 1) == 1);
    if (args->sweep.bodies)
        is_sole = is_sole & (load_indices(body_block_at(args->sweep.run, item.x)->body, lane) == 0);
    store_indices(block->tags, lane,
                  load_indices(block->tags, lane) | choose_ints(is_sole, splat_int(TAG_SOLE), splat_int(0)));
    if (any(is_used & invert(is_sole))) {
        atomic_max(&args->size->pushes, args->size->contacts);
        atomic_max(&args->size->nodes, EVERY_NODE);
    }
}

// Those that are active and not sole.
INLINE mask splits_mass(const struct contact_block *block, int32_t lane, lanes depth) {
    return (depth > 0.0f) & invert(has_tag(load_indices(block->tags, lane), TAG_SOLE));
}

// `depth` is zero where the contact is idle.
INLINE void claim_mass(const struct contact_sweep *sweep, struct contact_block *block, int32_t corners,
                       int32_t lane, lanes depth) {
    const uint32_t active = bits_of(splits_mass(block, lane, depth));
    if (!active)
        return;
    const lanes claim = claim_of(sweep, block, lane, depth);
    ints parts[4];
    EACH_CORNER (k, corners) {
        const lanes weight = magnitude(load(block->weights[k] + lane));
        parts[k] = to_ints(choose(weight > 0.0f, weight * claim + 1.0f, splat(0)));
    }
    EACH_BIT (bit, active)
        EACH_CORNER (k, corners)
            accumulate(&sweep->corrections[block->nodes[k][lane + bit]].w, LANE(parts[k], bit));
}

// What the collider feels of a push: along the normal, at least the whole preload.
INLINE lanes3 felt_push(const struct contact_block *block, int32_t lane, lanes3 push, lanes mass) {
    const lanes3 normal = load_rows(block->normal, lane);
    return add_scaled(push, normal,
                      maximum(load(block->preload + lane) * mass - dot(push, normal), splat(0)));
}

// Gives the node of each active sole contact its whole correction, unless it is held. The list's padding may
// read that node meanwhile, but makes no use of it.
INLINE void move_sole_nodes(const struct contact_sweep *sweep, struct contact_block *block, int32_t lane,
                            lanes4 node, mask is_active, lanes3 correction) {
    const mask moves = is_active & has_tag(load_indices(block->tags, lane), TAG_SOLE) & (node.w > 0.0f);
    if (!any(moves))
        return;
    scatter_some_quads(sweep->displacement, block->nodes[0] + lane, bits_of(moves),
                       with_w(add(xyz(node), correction), node.w));
    const lanes mass = 1.0f / (node.w + TINY);
    const lanes3 pushed = load_rows(block->pushed, lane);
    store_rows(block->pushed, lane,
               choose3(moves, add(pushed, felt_push(block, lane, scale(correction, mass), mass)), pushed));
}

// Over one list of contacts, as are anchor_contacts, measure_contacts and push_contacts.
struct measure_overlap_args {
    struct contact_sweep sweep;
    struct contact_ledger *ledger;
    uint32_t turn;
};

INLINE void measure_overlap_of(const struct measure_overlap_args *args, struct item item, int32_t corners) {
    struct contact_block *block = contact_block_at(args->sweep.run, item.x);
    const int32_t lane = LANE_OF(item);
    const lanes3 normal = load_rows(block->normal, lane);
    const lanes4 first = gather_quads(args->sweep.displacement, block->nodes[0] + lane);
    const lanes gap =
        load(block->offset + lane) +
        dot(normal, contact_place_from(xyz(first), block, args->sweep.displacement, corners, lane));
    const lanes excess = maximum(-gap - load(block->tolerated_depth + lane), splat(0));
    store_rows(block->correction, lane, scale(normal, excess));
    store(block->depth + lane, excess);
    claim_mass(&args->sweep, block, corners, lane, excess);
    if (corners == 1)
        move_sole_nodes(&args->sweep, block, lane, first, excess > 0.0f, scale(normal, excess));
    if (any(excess > DEEP_OVERLAP_SHARE * load(block->distance + lane)))
        ask_for_sweep(args->ledger->overlap_sweeps, args->ledger, args->turn + 1);
}

KERNEL(measure_overlap) {
    WITH_CORNER_COUNT(measure_overlap_of, args, item);
}

// Forgives the overlap that is left, so that it gives no velocity, and anchors friction.
struct anchor_contacts_args {
    struct contact_sweep sweep;
    struct contact_history history;
};

KERNEL(anchor_contacts) {
    struct contact_block *block = contact_block_at(args->sweep.run, item.x);
    const int32_t lane = LANE_OF(item);
    const lanes3 place = contact_place(block, args->sweep.displacement, args->sweep.run.corners, lane);
    const lanes least = -dot(load_rows(block->normal, lane), place) - load(block->elastic_depth + lane);
    store(block->offset + lane, maximum(load(block->offset + lane), least));
    // To go along with a collider is not to creep.
    const lanes3 travel = load_rows(block->travel, lane), normal = load_rows(block->normal, lane);
    const lanes3 sliding = subtract_scaled(travel, normal, dot(travel, normal));
    lanes3 creep = choose3(dot(sliding, sliding) < 1e-16f,
                           contact_place(block, args->history.hold, args->sweep.run.corners, lane), zero3());
    if (args->sweep.bodies)
        creep = choose3(load_indices(body_block_at(args->sweep.run, item.x)->body, lane) != 0,
                        contact_place(block, args->history.ballast, args->sweep.run.corners, lane), creep);
    store_rows(block->anchor, lane, subtract(place, creep));
    store_rows(block->pushed, lane, zero3());
    store(block->depth + lane, splat(0));
    store(block->depth_sum + lane, splat(0));
    const lanes gap = load(block->offset + lane) + dot(load_rows(block->normal, lane), place);
    store(block->due + lane,
          choose(load(block->preload + lane) > 0.0f, splat(0), gap) * load(block->per_closing + lane));
}

struct measure_contacts_args {
    struct contact_sweep sweep;
    struct contact_ledger *ledger;
    uint32_t turn;  // among the substep's sweeps
    float progress; // through the interval, from 0 to 1
    struct sweep_tolerance tolerance;
};

// Between layers of trapped cloth, contacts claim so much of the nodes' mass that the colliders' friction
// falls short, and the cloth would creep out. So that friction acts again in the second sweep, without them.
INLINE mask grips(const struct contact_block *block, int32_t lane) {
    return (load(block->preload + lane) > 0.0f) & has_tag(load_indices(block->tags, lane), TAG_COLLIDER);
}

// The first sweep of a substep takes the contacts that are due. Later ones take those under more load than
// their preload, unless their force is limited.
INLINE mask takes_part(const struct measure_contacts_args *args, const struct contact_block *block,
                       int32_t lane, int32_t corners) {
    if (args->turn == 0)
        return load(block->due + lane) <= args->progress;
    const lanes least = corners == 1 ? splat(0) : args->tolerance.loaded_share * load(block->distance + lane);
    return (load(block->depth + lane) > least + load(block->preload + lane)) &
           (load(block->most_depth + lane) == INFINITY);
}

INLINE void measure_contact(const struct measure_contacts_args *args, struct item item, int32_t corners) {
    struct contact_block *block = contact_block_at(args->sweep.run, item.x);
    const int32_t lane = LANE_OF(item);
    const mask pushes = takes_part(args, block, lane, corners),
               is_taken = args->turn == 1 ? pushes | grips(block, lane) : pushes;
    if (!any(is_taken)) {
        if (args->turn > 0)
            store(block->depth + lane, splat(0));
        return;
    }
    const lanes3 normal = load_rows(block->normal, lane), anchor = load_rows(block->anchor, lane);
    const lanes3 mean_travel = subtract_scaled(load_rows(block->travel, lane), load_rows(block->lag, lane),
                                               splat(1 - args->progress));
    const lanes4 first = gather_quads(args->sweep.displacement, block->nodes[0] + lane);
    lanes3 place =
        subtract_scaled(contact_place_from(xyz(first), block, args->sweep.displacement, corners, lane),
                        mean_travel, splat(args->progress));
    if (args->sweep.bodies)
        place = subtract(place, stray_of_bodies(&args->sweep, item));
    const lanes gap = load(block->offset + lane) + dot(normal, place),
                most_depth = load(block->most_depth + lane);
    const lanes depth = choose(pushes, clamp(-gap, splat(0), most_depth), splat(0));
    const lanes pressure = maximum(depth, choose(is_taken, load(block->preload + lane), splat(0)));
    const mask is_active = pressure > 0.0f;
    lanes3 next_anchor = anchor;
    if (args->turn == 0) {
        store(block->due + lane,
              choose(is_taken,
                     args->progress + choose(is_active, splat(0), gap) * load(block->per_closing + lane),
                     load(block->due + lane)));
        store(block->depth_sum + lane, load(block->depth_sum + lane) + pressure);
        next_anchor = choose3(is_taken, place, anchor);
    }
    store(block->depth + lane, pressure);
    if (any(is_active)) {
        lanes3 slip = subtract(place, anchor);
        slip = subtract_scaled(slip, normal, dot(slip, normal));
        const lanes grip =
            minimum(load(block->friction + lane) * pressure / (length_of(slip) + 1e-20f), splat(1));
        const lanes3 correction = subtract_scaled(scale(normal, depth), slip, grip);
        next_anchor = choose3(is_active, add(place, correction), next_anchor);
        store_rows(block->correction, lane,
                   choose3(is_active, correction, load_rows(block->correction, lane)));
        claim_mass(&args->sweep, block, corners, lane, pressure);
        if (corners == 1)
            move_sole_nodes(&args->sweep, block, lane, first, is_active, correction);
        if (args->sweep.bodies)
            claim_bodies(&args->sweep, item, pressure);
        if (corners > 1 && (any((depth > args->tolerance.deep_share * load(block->distance + lane)) &
                                (most_depth == INFINITY)) ||
                            (args->turn == 0 && any(grips(block, lane)))))
            ask_for_sweep(args->ledger->sweeps, args->ledger, args->turn + 1);
    }
    store_rows(block->anchor, lane, next_anchor);
}

// A contact with no depth takes no part in a later sweep. One that grips always has depth.
INLINE bool has_depth(const struct contact_sweep *sweep, struct item item) {
    return any(load(contact_block_at(sweep->run, item.x)->depth + LANE_OF(item)) > 0.0f);
}

KERNEL(measure_contacts) {
    if (args->turn == 0 || has_depth(&args->sweep, item))
        WITH_CORNER_COUNT(measure_contact, args, item);
}

struct push_contacts_args {
    struct contact_sweep sweep;
    float held_inverse_mass; // stands in for that of a held node, whose pin takes the impulse
};

INLINE void push_contact(const struct push_contacts_args *args, struct item item, int32_t corners) {
    struct contact_block *block = contact_block_at(args->sweep.run, item.x);
    const int32_t lane = LANE_OF(item);
    const mask is_active = splits_mass(block, lane, load(block->depth + lane));
    const lanes claim = claim_of(&args->sweep, block, lane, load(block->depth + lane));
    lanes split = splat(0), lightest = splat(0); // the first is the inverse effective mass × the claim
    EACH_CORNER (k, corners) {
        const lanes weight = magnitude(load(block->weights[k] + lane)),
                    inverse_mass = load(block->inverse_masses[k] + lane);
        const lanes claims = to_lanes(look_up_ints(&args->sweep.corrections->w, block->nodes[k] + lane, 4));
        split += weight * maximum(claims, weight * claim) * inverse_mass;
        lightest = maximum(lightest, inverse_mass);
    }
    mask can_move = lightest > 0.0f;
    if (args->sweep.bodies) {
        split += split_of_bodies(&args->sweep, item, is_active, load_rows(block->correction, lane));
        can_move = can_move | is_stopped_by_pins(&args->sweep, item, is_active & invert(can_move));
    }
    const lanes mass =
        choose(can_move, claim / (maximum(split, LEAST_FREE_SHARE * lightest * claim) + TINY), splat(0));
    const lanes3 push = scale(load_rows(block->correction, lane), mass),
                 pushed = load_rows(block->pushed, lane);
    lanes3 felt = felt_push(block, lane, push, mass);
    if (args->sweep.bodies) // a body feels just what moves it
        felt = choose3(load_indices(body_block_at(args->sweep.run, item.x)->body, lane) != 0, push, felt);
    store_rows(block->pushed, lane, choose3(is_active, add(pushed, felt), pushed));
    if (args->sweep.bodies)
        push_bodies(&args->sweep, item, is_active, push);
    const lanes most = splat(MOST_CORRECTION);
    EACH_CORNER (k, corners) {
        const lanes weight = load(block->weights[k] + lane), own = load(block->inverse_masses[k] + lane);
        const lanes3 move =
            scale(push, weight * choose(own > 0.0f, own, splat(args->held_inverse_mass)) * args->sweep.units);
        const lanes4 bounded = {clamp(move.x, -most, most), clamp(move.y, -most, most),
                                clamp(move.z, -most, most), splat(0)};
        accumulate_quads(args->sweep.corrections, block->nodes[k] + lane,
                         bits_of(is_active & (weight != 0.0f)), bounded);
    }
}

KERNEL(push_contacts) {
    const struct contact_block *block = contact_block_at(args->sweep.run, item.x);
    if (any(splits_mass(block, LANE_OF(item), load(block->depth + LANE_OF(item)))))
        WITH_CORNER_COUNT(push_contact, args, item);
}

// Over the nodes of one cloth. The arrays start at its first node.
struct apply_corrections_args {
    struct fixed_quad *corrections;
    struct quad *displacement, *reaction;
    float metres;  // for each unit of a free node's correction
    float impulse; // N·s for each of a held node's; 0 for overlap
};

KERNEL(apply_corrections) {
    struct fixed_quad *sums = args->corrections + item.x;
    if (!any_fixed_quads(sums))
        return;
    const lanes4 sum = load_packed_fixed(sums), old = load_packed(args->displacement + item.x),
                 inverse_mass = packed_w(old);
    const lanes4 moved = packed_add_scaled(old, sum, args->metres), none = splat_packed(0, 0, 0, 0);
    store_packed((struct quad *)sums, none);
    const lanes4 is_claimed = packed_w(sum), is_moved = packed_multiply(is_claimed, inverse_mass);
    store_packed(args->displacement + item.x, packed_choose(is_moved, moved, old));
    if (args->impulse == 0 || !packed_any(packed_choose(inverse_mass, none, is_claimed)))
        return;
    const lanes4 reaction = load_packed(args->reaction + item.x);
    store_packed(args->reaction + item.x,
                 packed_choose(packed_choose(inverse_mass, none, is_claimed),
                               packed_add_scaled(reaction, sum, args->impulse), reaction));
}
