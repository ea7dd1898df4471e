// Edits a copy of a rest mesh's triangles: adds nodes, severs edges, and at last parts the two lips.
// Places are given at rest, where triangles are flat and never move.
#pragma once

#include "daemon/cloth/particles/rest_mesh.h"
#include "daemon/list.h"

struct face {
    uint32_t nodes[3], vertices[3];
    uint32_t twins[3];  // for each side, the same edge's side in the face beyond it; or NO_INDEX
    uint32_t origin;    // the rest mesh's triangle that it is a part of
    uint32_t next_part; // of that triangle; or NO_INDEX
    uint32_t severed;   // a bit for each side
    float uvs[3][2];
};

// Zero to begin with. It keeps its memory for the next cut.
struct cutter {
    const struct rest_mesh *rest;
    float snap_share, least_height; // see cutter_begin()
    uint32_t most_added;            // vertices; once there are more, nothing else is done
    bool is_open, has_changed, out_of_memory;

    LIST(struct face) faces; // the first are the rest mesh's own, in its order
    LIST(struct added_vertex) added;
    LIST(point) places;     // by node, about the rest mesh's first
    LIST(uint32_t) corners; // by node: one corner that it has, as 3·face + k; or NO_INDEX
    LIST(uint32_t) lips;    // nodes at the ends of newly severed edges
    LIST(uint32_t) fan;     // see cutter_fan()
};

// Nothing is copied until cutter_open(). A new node is not made within `snap_share` of the rest mesh's
// spacing from an old one, nor so as to leave a face lower than a tenth of that.
void cutter_begin(struct cutter *cutter, const struct rest_mesh *rest, float snap_share, uint32_t most_added);

// How near a node a place must be to count as that node. A cut that passes close to an earlier one joins
// it, or a circle drawn on moving cloth would never quite close.
float cutter_snap_distance(const struct cutter *cutter, uint32_t node);

// False when memory runs out. After that, as after any later failure, the other calls do nothing.
bool cutter_open(struct cutter *cutter);

// The node at a place in one of the rest mesh's triangles, given by its corners' weights; made if need be.
uint32_t cutter_node_at(struct cutter *cutter, uint32_t triangle, const float weights[3]);

// Severs the edges that lead most nearly straight from one node to the place of another near by.
void cutter_sever_between(struct cutter *cutter, uint32_t from, uint32_t to);
void cutter_sever(struct cutter *cutter, uint32_t side);

// Lists in `fan` the corners round a corner's node that no border parts from it, nor a newly severed
// edge unless `across_cuts`.
void cutter_fan(struct cutter *cutter, uint32_t corner, bool across_cuts);

// Gives each fan round a node on a cut a node of its own.
void cutter_part_lips(struct cutter *cutter);

// Describes the result, for rest_mesh_recut(). False when memory runs out; release the pattern either way.
bool cutter_pattern(const struct cutter *cutter, struct pattern *pattern);

void cutter_release(struct cutter *cutter);

// The node at corner k + turn, for side or corner 3·face + k.
static inline uint32_t cutter_node(const struct cutter *cutter, uint32_t side, uint32_t turn) {
    return cutter->faces.items[side / 3].nodes[(side + turn) % 3];
}
