// What there is to draw in a frame. It needs no graphics context, and keeps its memory from frame to frame.
#pragma once

#include "client/simview/surface.h"
#include "client/simview/volume.h"

enum body_kind {
    BODY_CLOTH,
    BODY_SOLID,
    BODY_CAVITY, // only its far wall is drawn, and it casts no shadow, so that one sees inside
    BODY_PLANE,  // seen only from its free side
    BODY_GROUND, // not in the world: catches shadows where the scene has no plane or cavity to do so
};

struct body {
    enum body_kind kind;
    size_t first, count; // of the stage's vertices
    struct box box;
    bool is_framed;
};

// All zero is empty.
struct stage {
    struct vector vertices; // struct vertex
    struct vector bodies;   // struct body
    struct volume smoke;
    vec up;
    vec centre; // of a sphere around all that is framed, in metres
    float radius;
    float reach; // from the centre to the furthest thing that casts a shadow
};

// `up` is a unit axis; for `opacity` see volume_fill(). False if memory ran out.
bool stage_set(struct stage *stage, const struct simd_frame *frame, vec up, float opacity);
void stage_destroy(struct stage *stage);
