// Takes back crossings that contact did not foresee, in the nodes' `host` arrays (Bridson et al. 2002).
#pragma once

#include "daemon/cloth/contact/batch.h"

struct zone {
    double travel[3], mass; // the travel is summed by mass
    bool is_zone;
};

// Nodes that cross each other again and again move as one. Zero to begin with.
struct zones {
    LIST(uint32_t) sets;
    LIST(struct zone) zones; // by the node that names a set
};

// Pushes each crossing that the search found back to its own side. `nodes` are the whole store's.
void undo_by_pushing(const struct search *search, const struct nodes *nodes, float seconds);

// Takes back out of obstacles the nodes that undoing has pushed into them, by the window's own contacts.
void undo_intrusions(const struct batch *batch, const struct nodes *nodes, float seconds);

// Forgets all zones, and makes room for `node_count` nodes. False when memory runs out.
bool zones_reset(struct zones *zones, uint32_t node_count);

// Joins the nodes of each crossing into a zone, and gives each zone's nodes one and the same way through
// the window, in which they cannot cross.
void undo_by_zones(struct zones *zones, const struct search *search, const struct nodes *nodes,
                   float seconds);

void zones_release(struct zones *zones);
