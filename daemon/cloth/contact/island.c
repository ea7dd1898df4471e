#include "daemon/cloth/contact/island.h"

#include "daemon/geometry/order.h"

// Of a cloth's size: how far its own tension might snap it in one step, beyond what else is foreseen.
#define RECOIL_SHARE 0.05f

static float pin_travel(const struct pin *pin) {
    float travel = 0;
    for (uint32_t k = 0; pin->targets_are_stale && k < pin->driven_count; k++)
        travel = greater(travel, point_length(pin_target(pin, k) -
                                              point_of_quad(pin->cloth->host.base[pin->driven_nodes[k]])));
    return travel;
}

// A box that the cloth stays in through the step.
static struct box reach_of(const struct cloth *cloth, const struct cast *cast, const struct scene *scene) {
    const float seconds = (float)(1 / scene->rate);
    struct box bounds = box_empty();
    float travel = 0;
    for (uint32_t node = 0; node < cloth->sheet.mesh.node_count; node++) {
        bounds = box_with(bounds, point_of_quad(cloth->host.base[node]));
        travel = greater(travel, point_length(point_of_quad(cloth->host.velocity[node])) * seconds);
    }
    for (uint32_t k = 0; k < cast->pin_count; k++)
        if (cast->pins[k]->cloth == cloth)
            travel = greater(travel, pin_travel(cast->pins[k]));
    const float slack =
        (float)cloth->fabric.thickness + RECOIL_SHARE * point_length(bounds.high - bounds.low) +
        (point_length(point_of(scene->gravity)) * seconds + point_length(point_of(scene->air.wind))) *
            seconds;
    const struct box unstruck = box_grown(bounds, travel + slack);
    struct box strike;
    for (uint32_t k = 0; k < cast->obstacle_count; k++)
        if (obstacle_nears(cast->obstacles[k], (double[3]){0}, unstruck, &strike))
            travel = greater(travel, point_length(point_max(strike.high, -strike.low)));
    return box_grown(bounds, 2 * travel + slack);
}

static bool join_neighbours(struct islands *islands, const struct cast *cast, const struct scene *scene,
                            struct error *error) {
    if (!cast_fetch(cast, error))
        return false;
    struct box *reaches = islands->reaches.items;
    for (uint32_t k = 0; k < cast->cloth_count; k++) {
        reaches[k] = reach_of(cast->cloths[k], cast, scene);
        for (uint32_t other = 0; other < k; other++)
            if (boxes_meet(reaches[k], reaches[other]))
                set_join(islands->sets.items, k, other);
    }
    return true;
}

bool islands_find(struct islands *islands, const struct cast *cast, const struct scene *scene,
                  struct error *error) {
    const uint32_t count = cast->cloth_count;
    if (!LIST_RESERVE(&islands->list, count) || !LIST_RESERVE(&islands->members, count) ||
        !LIST_RESERVE(&islands->reaches, count) || !LIST_RESERVE(&islands->sets, count))
        return FAIL_OUT_OF_MEMORY(error);
    uint32_t *sets = islands->sets.items;
    for (uint32_t k = 0; k < count; k++)
        sets[k] = k;
    if (count > 1 && !join_neighbours(islands, cast, scene, error))
        return false;
    struct cloth **next = islands->members.items;
    islands->list.count = 0;
    for (uint32_t first = 0; first < count; first++) {
        if (set_of(sets, first) != first)
            continue;
        struct island *island = &islands->list.items[islands->list.count++];
        *island = (struct island){next, 0};
        for (uint32_t k = first; k < count; k++)
            if (set_of(sets, k) == first)
                island->cloths[island->count++] = cast->cloths[k];
        next += island->count;
    }
    return true;
}

void islands_release(struct islands *islands) {
    free(islands->list.items);
    free(islands->members.items);
    free(islands->reaches.items);
    free(islands->sets.items);
}
