// Collision response for one interval: builds the listed contacts, and solves them after each substep.
#pragma once

#include "daemon/cloth/collision/detection.h"

struct response {
    const struct collidables *collidables;
    const struct detection *detection;
    struct quad *displacement; // of all the world's nodes
    float substep_seconds;
    float typical_inverse_mass; // of a node
    float squeeze_depth;        // see limit_contacts
    float untangling_step;      // see build_contacts
    bool is_piled;
    float clamped_depth; // the overlap at which nodes with ballast bear their load
};

struct response response_begin(const struct collidables *collidables, const struct detection *detection,
                               float substep_seconds);

// Builds the contacts, and removes the overlap that they start with.
void response_begin_interval(const struct response *response, struct collision_interval interval);

// `progress` is through the interval, from 0 to 1.
void response_solve(const struct response *response, float progress);

// Adds the contacts' impulses to the workspace's, in units of response_impulse_unit() N·s.
void response_end_interval(const struct response *response, uint32_t interval, uint32_t substeps);
double response_impulse_unit(const struct response *response);
