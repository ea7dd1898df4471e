// Finds the cloth that is trapped, and decides how much overlap each contact removes and what force it may
// have. Both kernels are over one list of contacts.
//
// Cloth is trapped where colliders press on it from opposite sides, directly or through other layers. It then
// rides on the surface that faces more upward. Once there is no room, the other yields: it sinks through the
// cloth, pressing with a limited force.
//
// The squeeze on trapped cloth is a preload: it grips, and the colliders feel it, but it moves no node. Real
// pushes from both sides would store energy, and fling the cloth when one of them ceased.
#pragma once

#include "kernels/cloth/collision/sharp_edges.h"

// These are shares of the distance that a pair keeps.
#define TOUCHING_SHARE 0.25f       // a contact with a smaller gap supports its node
#define YIELDING_SHARE 0.8f        // with more overlap than this, there is no room
#define SQUEEZED_DEPTH_SHARE 0.55f // the overlap that trapped cloth is left with
#define SQUEEZE_SHARE 0.3f         // the most overlap that presses on trapped cloth

// A load keeps a contact overlapped, and removing that overlap would only make the load put it back. So
// overlap is left up to this many times the node's load, and up to this share of the distance.
#define LOADED_DEPTH_FACTOR 2.0f
#define LOADED_DEPTH_SHARE 0.7f

// Of any further overlap, an interval removes at least this many times the load.
#define LOADED_RECOVERY_FACTOR 8.0f

// An edge of cloth that rocks on a collider rolls off its contact's plane, and starts the next interval
// overlapped. Lifting it out at once, against the cloth's tension, would feed the rocking until taut cloth
// chattered and lost its friction. So an interval leaves the first share of such overlap, up to the second of
// the distance.
#define ROCKING_RETENTION 0.96f
#define ROCKING_DEPTH_SHARE 0.3f

#define TRAPPED_WEIGHT 0.25f // the least that a node has in an opposed contact, to be trapped by it

// Of the pressure on trapped cloth. A collider that wedges cloth against another with more load yields, or it
// would stretch the cloth like a bow.
#define JAMMED_SHARE 0.5f

// Of the pressure on trapped cloth. A collider that sinks through cloth at a slant pushes it aside with no
// more than this. Even a few per cent of strain would throw the cloth into the air when the collider
// withdrew.
#define ASIDE_SHARE 0.1f

#define OPPOSED_COSINE (-0.7f)
// Between surfaces that are less opposed, cloth is wedged out. Two colliders pinch it as fingers do, but it
// should slip out of a crease in one, such as an armpit.
#define PINCH_COSINE (-0.8f)
#define CREASE_COSINE (-0.97f)
#define OVERHANG_COSINE (-0.05f) // a collider that is less opposed never yields
#define ALIGNED_COSINE 0.9f // with the ridden surface: a squeezed contact then removes its overlap at once

// The node that has the most weight among a contact's corners from `first` on, and that weight.
INLINE lanes heaviest_corner(const struct contact_block *block, int32_t lane, int32_t first, index_row node) {
    lanes weight = load(block->weights[first] + lane);
    ints heaviest = load_indices(block->nodes[first], lane);
    for (int32_t k = first + 1; k < 4; k++) {
        const mask is_heavier = magnitude(load(block->weights[k] + lane)) > magnitude(weight);
        weight = choose(is_heavier, load(block->weights[k] + lane), weight);
        heaviest = choose_ints(is_heavier, load_indices(block->nodes[k], lane), heaviest);
    }
    store_indices(node, 0, heaviest);
    return weight;
}

// A push that only `opposes` is never ridden on.
INLINE void offer_support(struct quad *supports, const uint32_t *nodes, mask where, mask opposes,
                          lanes3 direction, ints source) {
    const lanes upward = choose(opposes, splat(0), support_key(direction, upness(direction), source)),
                downward = support_key(direction, -upness(direction), source);
    EACH_BIT (k, bits_of(where)) {
        accumulate_max(&supports[nodes[k]].x, LANE(upward, k));
        accumulate_max(&supports[nodes[k]].y, LANE(downward, k));
    }
}

// Tells the nodes how many NODE_CONTACTS they have, and which way colliders push them. A push is passed on
// through one layer of cloth in each interval.
struct spread_support_args {
    struct contact_run run;
    struct contact_history history;
};

KERNEL(spread_support) {
    const struct contact_block *block = contact_block_at(args->run, item.x);
    const int32_t lane = LANE_OF(item);
    const ints tags = load_indices(block->tags, lane);
    const lanes3 normal = load_rows(block->normal, lane);
    const mask touches = (load(block->first_gap + lane) < TOUCHING_SHARE * load(block->distance + lane)) &
                         invert(has_tag(tags, TAG_SLIDE));
    const mask escapes = has_tag(tags, TAG_ESCAPE);
    EACH_BIT (k, bits_of(has_tag(tags, TAG_NODE)))
        accumulate(args->history.node_contacts + block->nodes[0][lane + k], 1);
    index_row node;
    const lanes weight = heaviest_corner(block, lane, 0, node);
    offer_support(args->history.now, node, touches & has_tag(tags, TAG_COLLIDER), escapes,
                  negate_where(weight < 0.0f, normal), source_bits(tags));

    const lanes sunk = -load(block->first_gap + lane) / (load(block->distance + lane) + TINY);
    EACH_BIT (k, bits_of(has_tag(tags, TAG_COLLIDER) & invert(escapes) & (sunk > YIELDING_SHARE) &
                         (upness(normal) * weight > 0.0f)))
        accumulate_max(&args->history.now[node[k]].w, 1);

    const mask lies_on_cloth = touches & invert(has_tag(tags, TAG_COLLIDER | TAG_EDGES | TAG_ESCAPE));
    if (!any(lies_on_cloth))
        return;
    heaviest_corner(block, lane, 1, node);
    const lanes4 below = gather_quads(args->history.last, node);
    const lanes3 upward = support_direction(below.x), downward = support_direction(below.y);
    const mask is_upward = dot(upward, normal) > dot(downward, normal);
    const lanes3 nearer = choose3(is_upward, upward, downward);
    offer_support(args->history.now, block->nodes[0] + lane,
                  lies_on_cloth & (dot(nearer, normal) > -OPPOSED_COSINE), escapes, nearer,
                  support_source(choose(is_upward, below.x, below.y)));
}

// Decides how much overlap each contact removes or keeps, and what force it may have.
struct limit_contacts_args {
    struct contact_run run;
    struct contact_ledger *ledger;
    struct contact_history history;
    struct collision_island island;
    // Overlap that is left as it is, since a load holds it there: with a collider, between cloths, and under
    // a body.
    float collider_elastic_depth, cloth_elastic_depth, clamped_elastic_depth;
    float squeeze_depth; // whose force is the limit for trapped cloth
};

// The other surface's friction is cut to this share, so that one of two equals wins.
#define RIDDEN_FRICTION_LEAD 0.8f

// The lanes in which a body presses cloth against something else. That is no trap, since the body gives way.
INLINE mask find_clamped(const struct limit_contacts_args *args, struct item item, lanes3 push,
                         lanes4 supports) {
    const struct collision_island *island = &args->island;
    if (!island->bodies)
        return bits_set(0);
    struct body_contact_block *extra = body_block_at(args->run, item.x);
    const ints tags = load_indices(contact_block_at(args->run, item.x)->tags, LANE_OF(item)),
               own = load_indices(extra->body, LANE_OF(item));
    const ints upper = bodies_of(island, support_source(supports.x)),
               lower = bodies_of(island, support_source(supports.y));
    const lanes3 upward = support_direction(supports.x), downward = support_direction(supports.y);
    const mask is_direct =
        has_tag(tags, TAG_COLLIDER) & (((own != upper) & (dot(push, upward) < OPPOSED_COSINE)) |
                                       ((own != lower) & (dot(push, downward) < OPPOSED_COSINE)));
    const mask is_clamped = (is_direct | ((upper != lower) & (dot(upward, downward) < OPPOSED_COSINE))) &
                            invert(has_tag(tags, TAG_ESCAPE));
    store_indices(extra->is_clamped, LANE_OF(item), choose_ints(is_clamped, splat_int(1), splat_int(0)));
    return is_clamped;
}

// Clamped nodes all keep the same distance, or the roughest one would bear the whole load.
INLINE void smooth_clamped(const struct collision_island *island, struct contact_block *block, int32_t lane,
                           mask is_clamped) {
    const ints node = load_indices(block->nodes[0], lane);
    lanes roughness = splat(0);
    for (const struct collidable *cloth = island->collidables;
         cloth < island->collidables + island->cloth_count; cloth++)
        roughness = choose(node >= (int32_t)cloth->first_particle,
                           load(block->distance + lane) - cloth->radius, roughness);
    roughness = choose(is_clamped, roughness, splat(0));
    store(block->offset + lane, load(block->offset + lane) + roughness);
    store(block->first_gap + lane, load(block->first_gap + lane) + roughness);
}

// The lanes in which a node is inside a shape, and is pushed out at a slant to its cloth.
INLINE mask is_buried_edgewise(const struct collision_island *island, ints tags, const index_row node,
                               lanes3 push, mask is_inside) {
    const mask is_buried = is_inside & has_tag(tags, TAG_SHAPE);
    if (!any(is_buried))
        return is_buried;
    const lanes3 across = unpack_direction(look_up_ints(island->paths.normals, node, 1), DIRECTION_BITS);
    return is_buried & (magnitude(dot(across, push)) < ALIGNED_COSINE);
}

KERNEL(limit_contacts) {
    struct contact_block *block = contact_block_at(args->run, item.x);
    const int32_t lane = LANE_OF(item);
    index_row node;
    const lanes3 push =
        negate_where(heaviest_corner(block, lane, 0, node) < 0.0f, load_rows(block->normal, lane));
    lanes4 supports = gather_quads(args->history.now, node);
    const lanes3 ridden = support_direction(supports.x);
    const ints tags = load_indices(block->tags, lane);
    const mask is_unclamped = invert(find_clamped(args, item, push, supports));
    if (args->island.bodies && args->run.corners == 1)
        smooth_clamped(&args->island, block, lane, invert(is_unclamped));
    const lanes depth = maximum(-load(block->first_gap + lane), splat(0));
    const mask opposes = has_tag(tags, TAG_COLLIDER) & (dot(push, ridden) < OPPOSED_COSINE) & is_unclamped;
    const mask is_sunk = depth > YIELDING_SHARE * load(block->distance + lane);
    const mask is_jammed = (supports.z > JAMMED_SHARE * args->squeeze_depth);
    const mask overhangs = has_tag(tags, TAG_COLLIDER) & (dot(push, ridden) < OVERHANG_COSINE) &
                           (supports.x > 0.0f) & (source_bits(tags) != support_source(supports.x));
    const mask yields = (opposes & (supports.w > 0.0f)) | (overhangs & (is_sunk | is_jammed) & is_unclamped);
    const mask is_pinch = support_source(supports.x) != support_source(supports.y);
    const mask is_opposed =
        yields | (is_unclamped & (dot(ridden, support_direction(supports.y)) <
                                  choose(is_pinch, splat(PINCH_COSINE), splat(CREASE_COSINE))));
    const mask is_trapped = is_opposed | (is_unclamped & (gather_quads(args->history.last, node).w > 0.0f));
    for (int k = 0; k < args->run.corners && any(is_opposed & is_pinch); k++)
        EACH_BIT (bit, bits_of(is_opposed & is_pinch & (depth > 0.0f) &
                               (magnitude(load(block->weights[k] + lane)) > TRAPPED_WEIGHT)))
            atomic_max_positive(&args->history.hold[block->nodes[k][lane + bit]].w, TRAPPED_INTERVALS);

    const lanes distance = load(block->distance + lane),
                load_of_node = choose(has_tag(tags, TAG_ESCAPE), splat(0), supports.z);
    const lanes squeeze = minimum(SQUEEZE_SHARE * distance, splat(args->squeeze_depth));
    const lanes loaded = maximum(minimum(LOADED_DEPTH_FACTOR * load_of_node, LOADED_DEPTH_SHARE * distance),
                                 choose(is_unclamped, splat(0), splat(args->clamped_elastic_depth)));
    const lanes elastic =
        maximum(loaded, choose(has_tag(tags, TAG_COLLIDER), splat(args->collider_elastic_depth),
                               splat(args->cloth_elastic_depth)));
    const mask is_squeezed = yields | (is_trapped & invert(has_tag(tags, TAG_ESCAPE)));
    const lanes kept = SQUEEZED_DEPTH_SHARE * distance;
    const mask recovers = invert(yields) & (depth > choose(is_squeezed, kept, elastic));
    const lanes recovery = maximum(load(block->recovery + lane),
                                   choose(is_squeezed & (magnitude(dot(push, ridden)) > ALIGNED_COSINE),
                                          distance, LOADED_RECOVERY_FACTOR * load_of_node));
    const mask rocks = is_on_collider_edge(tags) & invert(is_squeezed);
    const lanes lingering =
        choose(rocks, minimum(ROCKING_RETENTION * depth, ROCKING_DEPTH_SHARE * distance), splat(0));
    const lanes left =
        maximum(maximum(depth - recovery, lingering), choose(is_squeezed, kept, 0.5f * loaded));
    store(block->tolerated_depth + lane, choose(yields, splat(INFINITY), choose(recovers, left, depth)));
    store(block->elastic_depth + lane, choose(is_trapped, splat(0), choose(recovers, loaded, elastic)));
    store(block->preload + lane,
          choose(is_squeezed,
                 minimum(depth / (SQUEEZE_SHARE * distance + TINY), splat(1)) * args->squeeze_depth,
                 splat(0)));
    const mask pushes_aside =
        is_unclamped & ((overhangs & is_trapped & (dot(push, ridden) > PINCH_COSINE)) |
                        is_buried_edgewise(&args->island, tags, node, push, depth > distance));
    store(block->most_depth + lane,
          choose(has_tag(tags, TAG_ESCAPE), squeeze,
                 choose(pushes_aside, ASIDE_SHARE * squeeze, choose(yields, squeeze, splat(INFINITY)))));
    store(block->friction + lane,
          load(block->friction + lane) * choose(opposes, splat(RIDDEN_FRICTION_LEAD), splat(1)));
    if (any(recovers))
        ask_for_sweep(args->ledger->overlap_sweeps, args->ledger, 0);
    if (any(yields))
        atomic_max(&args->island.tally->has_yielded, 1);
}
