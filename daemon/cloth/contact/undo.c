#include "daemon/cloth/contact/undo.h"

#include "daemon/geometry/order.h"

#define IMMOVABLE_KG 1e12 // what a held node or an obstacle weighs in a zone

static void shift_node(const struct nodes *nodes, uint32_t node, point shift, float seconds) {
    quad_set(&nodes->moved[node], point_of_quad(nodes->moved[node]) + shift);
    quad_set(&nodes->velocity[node], point_of_quad(nodes->velocity[node]) + shift / seconds);
}

static void push_back(const struct touch *touch, const struct nodes *nodes, float seconds) {
    point place = -touch->anchor;
    float mobility = 0;
    for (uint32_t k = 0; k < touch->corners; k++) {
        place += point_of_quad(nodes->moved[touch->element.nodes[k]]) * touch->weights[k];
        mobility += touch->weights[k] * touch->weights[k] * nodes->moved[touch->element.nodes[k]].w;
    }
    const float depth = -(touch->gap + point_dot(touch->normal, place));
    for (uint32_t k = 0; depth > 0 && k < touch->corners; k++)
        shift_node(nodes, touch->element.nodes[k],
                   touch->normal *
                       (depth / mobility * touch->weights[k] * nodes->moved[touch->element.nodes[k]].w),
                   seconds);
}

void undo_by_pushing(const struct search *search, const struct nodes *nodes, float seconds) {
    enum { SWEEPS = 4 };
    for (int sweep = 0; sweep < SWEEPS; sweep++)
        for (const struct finds *finds = search->finds; finds < search->finds + SEARCH_SHARES; finds++)
            for (size_t k = 0; k < finds->touches.count; k++)
                push_back(&finds->touches.items[k], nodes, seconds);
}

void undo_intrusions(const struct batch *batch, const struct nodes *nodes, float seconds) {
    const struct touch_group *single = &batch->groups[0];
    for (size_t k = 0; k < single->colouring.slots.count; k++) {
        const uint32_t slot = single->colouring.slots.items[k], lane = slot % MAX_LANES;
        const struct contact_block *block = &batch->staging.items[single->first_block + slot / MAX_LANES];
        const point normal = point_of_lanes(load_rows(block->normal, (int32_t)lane));
        const point place = point_of_quad(nodes->moved[block->nodes[0][lane]]) -
                            point_of_lanes(load_rows(block->travel, (int32_t)lane));
        const float gap = block->offset[lane] + point_dot(normal, place);
        if (gap < 0)
            shift_node(nodes, block->nodes[0][lane], normal * -gap, seconds);
    }
}

bool zones_reset(struct zones *zones, uint32_t node_count) {
    if (!LIST_RESERVE(&zones->sets, node_count) || !LIST_RESERVE(&zones->zones, node_count))
        return false;
    for (uint32_t node = 0; node < node_count; node++) {
        zones->sets.items[node] = node;
        zones->zones.items[node] = (struct zone){0};
    }
    zones->zones.count = node_count;
    return true;
}

static void weigh_in(struct zones *zones, uint32_t node, point travel, double mass) {
    struct zone *zone = &zones->zones.items[set_of(zones->sets.items, node)];
    for (int axis = 0; axis < 3; axis++)
        zone->travel[axis] += travel[axis] * mass;
    zone->mass += mass;
}

static void gather_zones(struct zones *zones, const struct search *search) {
    for (size_t node = 0; node < zones->zones.count; node++)
        zones->zones.items[node] = (struct zone){.is_zone = zones->zones.items[node].is_zone};
    for (int joined = 0; joined < 2; joined++)
        for (const struct finds *finds = search->finds; finds < search->finds + SEARCH_SHARES; finds++)
            for (size_t index = 0; index < finds->touches.count; index++) {
                const struct touch *touch = &finds->touches.items[index];
                for (uint32_t k = 0; !joined && k < touch->corners; k++) {
                    set_join(zones->sets.items, touch->element.nodes[0], touch->element.nodes[k]);
                    zones->zones.items[touch->element.nodes[k]].is_zone = true;
                }
                if (joined && touch->obstacle != NO_INDEX)
                    weigh_in(zones, touch->element.nodes[0], touch->travel - search->drift, IMMOVABLE_KG);
            }
}

void undo_by_zones(struct zones *zones, const struct search *search, const struct nodes *nodes,
                   float seconds) {
    gather_zones(zones, search);
    for (int weighed = 0; weighed < 2; weighed++)
        for (const struct party *party = search->parties.items;
             party < search->parties.items + search->cloth_count; party++)
            for (uint32_t local = 0; local < party->body->mesh->node_count; local++) {
                const uint32_t node = party->cloth->first + local;
                if (!zones->zones.items[node].is_zone)
                    continue;
                const float inverse_mass = nodes->moved[node].w;
                const point travel = party->body->to[local] - party->body->from[local];
                const struct zone *zone = &zones->zones.items[set_of(zones->sets.items, node)];
                if (!weighed) {
                    weigh_in(zones, node, travel, inverse_mass > 0 ? 1 / inverse_mass : IMMOVABLE_KG);
                } else if (inverse_mass > 0) {
                    const point shared = point_of(zone->travel) / (float)zone->mass;
                    shift_node(nodes, node, shared - travel, seconds);
                    quad_set(&nodes->velocity[node], (shared + search->drift) / seconds);
                }
            }
}

void zones_release(struct zones *zones) {
    free(zones->sets.items);
    free(zones->zones.items);
}
