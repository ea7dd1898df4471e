// Collision detection for one interval: from the nodes' paths to candidates, and from those to lists of
// contacts.
#pragma once

#include "daemon/cloth/collision/collidables.h"

// An island's share of the workspace's buffers.
struct detection {
    struct candidate_pool pool;
    struct contact_lists lists;
    uint32_t cloth_budget; // see struct candidate_search
    struct tangles tangles;
    uint32_t expected_contacts; // it only decides how threads share the work
};

struct detection detection_begin(const struct collidables *collidables);

// Searches the leaves that have strayed from their paths, or all of them in a period's first interval.
void detection_find_candidates(const struct detection *detection, const struct collidables *collidables,
                               struct collision_interval interval);

// Lists the candidates that may touch in the interval.
void detection_pick_contacts(const struct detection *detection, const struct collidables *collidables,
                             struct collision_interval interval);
