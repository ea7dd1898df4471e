// Builds the BVH of kernels/geometry/bvh.h. Its shape is fixed here, and only its bounds follow the mesh: on
// a device for contact, and on the host for blades and pins.
#pragma once

#include "daemon/geometry/mesh.h"
#include "kernels/geometry/bvh.h"

struct bvh {
    struct bvh_leaf *leaves;
    uint32_t *triangles;  // the mesh's, by leaf × MAX_LANES + lane, where the leaf owns a face
    struct bvh_view view; // on the host; it has no triangles or nodes until bvh_fit()
};

// Groups the triangles as they lie at the nodes' `positions`. A node that is in no triangle may get a lane
// too. False when memory runs out; release it either way.
bool bvh_create(struct bvh *bvh, const struct mesh *mesh, const double (*positions)[3],
                bool with_loose_nodes);

// The same for the core of a shape: 1 corner for a sphere, 2 for a capsule, 8 for a box, or none. A box's
// corner k is on the high side of axis a if bit a of k is set.
bool bvh_create_core(struct bvh *bvh, uint32_t corner_count);

// Fits `view` to nodes that go straight from one place to the other. False when memory runs out.
bool bvh_fit(struct bvh *bvh, const point *from, const point *to);

// Begins a walk over the leaves of a fitted BVH that meet a box at any time.
static inline void bvh_begin_in_box(struct bvh_walk *walk, const struct bvh *bvh, struct box box) {
    struct moving_aabb still;
    for (int k = 0; k < 6; k++) {
        still.low[k / 3][k % 3] = box.low[k % 3];
        still.high[k / 3][k % 3] = box.high[k % 3];
    }
    bvh_begin(walk, &bvh->view, &still, 0, 1);
}

void bvh_release(struct bvh *bvh);

// The levels of a tree with so many leaves, and no arrays.
struct bvh_view bvh_layout(uint32_t leaf_count);

static inline uint32_t bvh_node_count(const struct bvh_view *view) {
    return view->level_starts[view->level_count];
}

static inline uint32_t bvh_level_size(const struct bvh_view *view, uint32_t level) {
    return view->level_starts[level + 1] - view->level_starts[level];
}
