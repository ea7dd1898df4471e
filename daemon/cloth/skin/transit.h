// Takes a skinned cloth through a teleport of its collider. Each node goes with its bound frame. Where the
// two poses differ, that would tear cloth that hangs between two limbs, so the motions are blended there.
#pragma once

#include "daemon/cloth/seams/seam.h"
#include "daemon/cloth/skin/skin.h"

struct transit {
    struct skin *skin;
    struct affine *motions; // by node, in the world; NULL unless it is under way
    struct affine root;     // the root's frame as it left
};

// These go round the collider's teleport. The first is false when memory runs out. `seam` holds the cloth's
// own stitches, or is NULL. Free `motions` afterwards.
bool transit_leave(struct transit *transit, struct skin *skin);
void transit_arrive(struct transit *transit, const struct seam *seam);

// Moves a node and its velocity, in the cloth's `host` arrays.
void node_transform(const struct cloth *cloth, uint32_t node, const struct affine *motion);
